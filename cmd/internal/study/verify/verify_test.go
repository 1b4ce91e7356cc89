package verify_test

import (
	"slices"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/study/verify"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func TestAlteredVectors(t *testing.T) {
	d, err := dataset.Load(t.Context(), "../../../../testdata/toy", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	e, err := local.Open(t.Context(), local.Options{Model: "../../../../testdata/models/tiny-mpnet", Pooling: local.InnerLayers})
	if err != nil {
		t.Fatal(err)
	}
	scale := func(v *vector.Vector, by float32) {
		for i := range v.Weights {
			v.Weights[i] *= by
		}
	}
	for want, alter := range map[string]func(*vector.Vector){
		"":          func(v *vector.Vector) { scale(v, 1.0005) },
		"weights":   func(v *vector.Vector) { scale(v, 1.002) },
		"relevance": func(v *vector.Vector) { v.Flag.Relevance = slices.Repeat([]float32{1}, len(v.Weights)) },
		"intercept": func(v *vector.Vector) { v.Intercept = 0.1 },
		"threshold": func(v *vector.Vector) { v.Flag.Threshold = nil },
		"alpha":     func(v *vector.Vector) { v.Alpha *= 2 },
		"metric":    func(v *vector.Vector) { v.Validation.Spearman.Value += 0.02 },
		"trait":     func(v *vector.Vector) { v.Trait.Version = "2" },
	} {
		v, _, err := trainer.Train(t.Context(), d, e, trainer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		alter(v)
		r, err := verify.Run(t.Context(), d, v, verify.Options{
			Open: func(*vector.Vector) (embed.Embedder, error) { return e, nil }, Tolerance: verify.DefaultTolerance,
		})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, difference := range r.Differences {
			got += difference.What
		}
		if got != want || r.Verified != (want == "") || r.Identical {
			t.Errorf("got %+v, want other bytes and the difference %q", r, want)
		}
	}
}
