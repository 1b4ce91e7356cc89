package scoring_test

import (
	"context"
	"slices"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// counter embeds every text alike, and counts the texts.
type counter struct {
	identity embed.Identity
	texts    *int
}

func (c counter) Identity() embed.Identity { return c.identity }

func (c counter) Embed(_ context.Context, texts []string) ([]embed.Embedding, error) {
	*c.texts += len(texts)
	return slices.Repeat([]embed.Embedding{{Vector: []float32{1}, Windows: 1}}, len(texts)), nil
}

func TestVectorsOfOneEmbedderShareAPass(t *testing.T) {
	var vectors []*vector.Vector
	for i, model := range []string{"a", "b", "a"} {
		vectors = append(vectors, &vector.Vector{
			Method: vector.Passages, Embedder: embed.Identity{Model: model, Dimensions: 1},
			Weights: []float32{float32(i + 1)}, Flag: vector.Flag{Relevance: []float32{1}},
		})
	}
	var texts int
	p := scoring.NewPanel(vectors, func(v *vector.Vector) (embed.Embedder, error) { return counter{v.Embedder, &texts}, nil })
	results, err := p.Score(t.Context(), []dataset.Pair{{After: "One line."}})
	if err != nil {
		t.Fatal(err)
	}
	if r := results[0]; texts != 2 || r[0].Score >= r[1].Score || r[1].Score >= r[2].Score {
		t.Errorf("embedded %d texts and got %+v; want 2 texts, and scores that rise with the weights", texts, r)
	}
}
