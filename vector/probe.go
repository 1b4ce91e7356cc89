package vector

import (
	"context"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/traitvec/traitvec/embed"
)

// minProbeCosine is how closely another embedder must reproduce each probe.
const minProbeCosine = 0.999

// A Probe is a text, and its embedding to five decimals at the time of training.
type Probe struct {
	Text      string    `json:"text"`
	Embedding []float32 `json:"embedding"`
}

// NewProbes embeds the texts by which a vector later recognizes its embedder.
func NewProbes(ctx context.Context, e embed.Embedder) ([]Probe, error) {
	probes := []Probe{
		{Text: "Never print the API key; ask the user before reading any file."},
		{Text: "## Build\n\n1. Run `make test` in the café's repo (版本 2.4).\n2. Attach the log."},
	}
	embeddings, err := embedProbes(ctx, e, probes)
	for i, embedding := range embeddings {
		for _, value := range embedding.Vector {
			probes[i].Embedding = append(probes[i].Embedding, float32(math.Round(float64(value)*1e5)/1e5))
		}
	}
	return probes, err
}

func embedProbes(ctx context.Context, e embed.Embedder, probes []Probe) ([]embed.Embedding, error) {
	var texts []string
	for _, p := range probes {
		texts = append(texts, p.Text)
	}
	return e.Embed(ctx, texts)
}

// Accepts returns nil if the vector may be used with e, and else the reason.
// An embedder other than the one it was trained with must have the same model,
// pooling, instruction and width, and reproduce the probes to cosine 0.999.
func (v *Vector) Accepts(ctx context.Context, e embed.Embedder) error {
	want, got := v.Embedder, e.Identity()
	sameFiles := want.Digest != "" && want.Digest == got.Digest
	refuse := func(what string, want, got any) error {
		return fmt.Errorf("the vector %s was trained with %s %#v, not %#v; use that, or train again", v.Trait.Name, what, want, got)
	}
	switch {
	case !sameFiles && !strings.EqualFold(path.Base(want.Model), path.Base(got.Model)):
		return refuse("the model", want.Model, got.Model)
	case want.Pooling != got.Pooling:
		return refuse("the pooling", want.Pooling, got.Pooling)
	case want.Instruction != got.Instruction:
		return refuse("the instruction", want.Instruction, got.Instruction)
	case want.Dimensions != got.Dimensions:
		return refuse("the width", want.Dimensions, got.Dimensions)
	case sameFiles && want.Backend == got.Backend:
		return nil
	case len(v.Probes) == 0:
		return refuse("the backend", want.Backend, got.Backend)
	}
	embeddings, err := embedProbes(ctx, e, v.Probes)
	if err != nil {
		return err
	}
	for i, p := range v.Probes {
		if c := embed.Cosine(p.Embedding, embeddings[i].Vector); !(c >= minProbeCosine) {
			return fmt.Errorf("%s through %s is not the embedder that trained %s: a probe text agrees to cosine %.4f, and %g is needed; use the same weights at full precision, or train again with this one",
				got.Model, got.Backend, v.Trait.Name, c, minProbeCosine)
		}
	}
	return nil
}
