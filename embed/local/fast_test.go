package local_test

import (
	"slices"
	"testing"

	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/kernel"
)

// staysClose checks fast precision, which is exact where the processor lacks it.
func staysClose(t *testing.T, o local.Options, cases string, available bool) {
	t.Helper()
	_, texts := golden(t, cases)
	model, warned, exact := o.Model, false, run(t, o, texts...)
	o.Fast, o.Warn = true, func(error) { warned = true }
	fast := run(t, o, texts...)
	var distances []float64
	for i, text := range texts {
		distances = append(distances, distance(exact[i].Vector, fast[i].Vector))
		if !slices.Equal(run(t, o, text)[0].Vector, fast[i].Vector) {
			t.Errorf("%s: the bits of text %d depend on its batch", model, i)
		}
	}
	slices.Sort(distances)
	same := slices.Equal(exact[0].Vector, fast[0].Vector)
	if median := distances[len(distances)/2]; median > 1e-3 || same == available || warned == available {
		t.Errorf("%s: median 1 − cosine %g, same bits %v, warned %v", model, median, same, warned)
	}
}

func TestFastDecoderStaysClose(t *testing.T) {
	staysClose(t, local.Options{Model: models + "tiny-qwen3"}, "tiny-qwen3", kernel.HasBF16())
}

func TestPrecisionIsPartOfTheIdentity(t *testing.T) {
	exact, err := local.Open(t.Context(), local.Options{Model: models + "tiny-mpnet"})
	fast, errFast := local.Open(t.Context(), local.Options{Model: models + "tiny-mpnet", Fast: true})
	if err != nil || errFast != nil || (exact.Identity() != fast.Identity()) != kernel.HasInt8() {
		t.Errorf("got %v and %v (%v, %v)", exact, fast, err, errFast)
	}
}
