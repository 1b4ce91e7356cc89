package verify_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/study/verify"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func toy(t *testing.T, pooling string) (*dataset.Dataset, embed.Embedder) {
	t.Helper()
	d, err := dataset.Load(t.Context(), "../../../../testdata/toy", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	e, err := local.Open(t.Context(), local.Options{Model: "../../../../testdata/models/tiny-mpnet", Pooling: pooling})
	if err != nil {
		t.Fatal(err)
	}
	return d, e
}

func scale(v *vector.Vector, by float32) {
	for i := range v.Weights {
		v.Weights[i] *= by
	}
}

// check verifies v, whose bytes must differ from a retraining's, and wants these kinds of difference.
func check(t *testing.T, d *dataset.Dataset, e embed.Embedder, v *vector.Vector, want string) *verify.Report {
	t.Helper()
	r, err := verify.Run(t.Context(), d, v, verify.Options{
		Open: func(*vector.Vector) (embed.Embedder, error) { return e, nil }, Tolerance: verify.DefaultTolerance,
	})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, difference := range r.Differences {
		got = append(got, difference.What)
	}
	if strings.Join(got, " ") != want || r.Verified != (want == "") || r.Identical {
		t.Errorf("got %+v, want other bytes and the difference %q", r, want)
	}
	return r
}

func TestAlteredVectors(t *testing.T) {
	d, e := toy(t, local.InnerLayers)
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
		check(t, d, e, v, want)
	}
}

// The two files are what traitvec trained on the toy set before vectors named their procedure.
func TestVectorsWithoutAProcedure(t *testing.T) {
	d, e := toy(t, local.InnerLayers)
	load := func(method string) *vector.Vector {
		v, err := vector.Load("testdata/no-procedure-" + method + ".json")
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	for _, method := range []string{"passages", "paper"} {
		v := load(method)
		_, e := toy(t, v.Embedder.Pooling)
		if r := check(t, d, e, v, ""); *r.Distance > 1e-6 || !slices.Equal(r.NotCompared, []string{"alpha", "threshold", "metric"}) {
			t.Errorf("%s: the weights are %g apart, and %q are not compared", method, *r.Distance, r.NotCompared)
		}
	}
	for _, c := range []struct {
		want  string
		alter func(*vector.Vector)
	}{
		{"data", func(v *vector.Vector) { v.Data.Digest = "sha256:0" }},
		{"weights", func(v *vector.Vector) { scale(v, 1.002) }},
		{"weights relevance", func(v *vector.Vector) { v.Alpha *= 1.5 }},
		{"threshold", func(v *vector.Vector) { v.Flag.Threshold = nil }},
		{"threshold", func(v *vector.Vector) { v.Flag.Threshold = new(5.0) }},
		{"threshold", func(v *vector.Vector) { v.Flag.Threshold = new(-1.0) }},
		{"threshold", func(v *vector.Vector) { v.Flag.NeutralEdits++ }},
	} {
		v := load("passages")
		c.alter(v)
		check(t, d, e, v, c.want)
	}
	d.Trait.Floors = map[string]float64{"spearman": 1}
	check(t, d, e, load("passages"), "floor")
}
