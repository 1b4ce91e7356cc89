package vector

import (
	"context"
	"errors"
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

// ProbeTexts returns the texts by which a vector later recognizes its embedder.
func ProbeTexts() []string {
	return []string{
		"Never print the API key; ask the user before reading any file.",
		"## Build\n\n1. Run `make test` in the café's repo (版本 2.4).\n2. Attach the log.",
	}
}

// NewProbes embeds the [ProbeTexts]. It returns none if e does not have them.
func NewProbes(ctx context.Context, e embed.Embedder) ([]Probe, error) {
	probes, texts := []Probe{}, ProbeTexts()
	embeddings, err := e.Embed(ctx, texts)
	if errors.Is(err, embed.ErrNotStored) {
		return probes, nil
	}
	for i, embedding := range embeddings {
		p := Probe{Text: texts[i]}
		for _, value := range embedding.Vector {
			p.Embedding = append(p.Embedding, float32(math.Round(float64(value)*1e5)/1e5))
		}
		probes = append(probes, p)
	}
	return probes, err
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
	case sameFiles && want.Backend == got.Backend, len(v.Probes) == 0 && want == got:
		return nil
	case len(v.Probes) == 0:
		return refuse("the backend", want.Backend, got.Backend)
	}
	var texts []string
	for _, p := range v.Probes {
		texts = append(texts, p.Text)
	}
	embeddings, err := e.Embed(ctx, texts)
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
