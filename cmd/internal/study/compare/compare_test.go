package compare_test

import (
	"math"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/study/compare"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

func sample(backend string, probe, weights []float32) *vector.Vector {
	return &vector.Vector{
		Embedder: embed.Identity{Model: "m", Dimensions: 2, Backend: backend},
		Weights:  weights, Probes: []vector.Probe{{Text: "a", Embedding: probe}},
	}
}

func two(t *testing.T, a, b *vector.Vector, results [][]vector.Result) compare.Comparison {
	t.Helper()
	return compare.WithFirst(t.Context(), []*vector.Vector{a, b}, results, nil)[0]
}

func near(got *float64, want float64) bool { return got != nil && math.Abs(*got-want) < 1e-9 }

func TestCosineNeedsOneSpace(t *testing.T) {
	a := sample("one", []float32{1, 0}, []float32{2, 0})
	if c := two(t, a, sample("two", []float32{1, 0}, []float32{3, 4}), nil); !near(c.Cosine, 0.6) {
		t.Errorf("probes that agree: got %+v, want cosine 0.6", c)
	}
	if c := two(t, a, sample("two", []float32{0, 1}, []float32{3, 4}), nil); c.Cosine != nil {
		t.Errorf("probes that differ: got cosine %g, want none", *c.Cosine)
	}
}

func TestScoresAndVerdicts(t *testing.T) {
	v := sample("one", []float32{1, 0}, []float32{1, 0})
	c := two(t, v, v, [][]vector.Result{
		{{ID: "quiet", Score: 1, Flagged: new(false)}, {Score: 1}},
		{{ID: "lost", Score: 2, Flagged: new(true)}, {Score: 3, Flagged: new(false)}},
		{{ID: "kept", Score: 3, Flagged: new(true)}, {Score: 2, Flagged: new(true)}},
	})
	if !near(c.Correlation, 0.5) || len(c.Changed) != 1 || c.Changed[0].ID != "lost" {
		t.Errorf("got %+v; want correlation 0.5, and the one change lost", c)
	}
}
