package local_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/reader"
)

const claim = "The agent asks first."

// readerAgreesWithGolden compares the bare network, and both kinds of pass with the adapter merged in.
func readerAgreesWithGolden(t *testing.T, model string) {
	t.Helper()
	agreesWithGolden(t, model)
	for kind, instruction := range map[string]string{"shared": "", "claim": claim} {
		cases, texts := golden(t, filepath.Base(model)+"-"+kind)
		var worst float64
		for i, got := range run(t, local.Options{Model: model, Pooling: local.Reader, Instruction: instruction}, texts...) {
			d := distance(got.Vector, cases[i].Embedding)
			if worst = max(worst, d); !(d <= 1e-9) || got.Tokens != len(cases[i].IDs) {
				t.Errorf("%s on %.80q: 1 − cosine = %g, with %d tokens for %d", kind, texts[i], d, got.Tokens, len(cases[i].IDs))
			}
			for f, value := range got.Vector[:reader.State] {
				if math.Abs(float64(value-cases[i].Embedding[f])) > 1e-5 {
					t.Errorf("%s on %.80q: value %d is %g, not %g", kind, texts[i], f, value, cases[i].Embedding[f])
				}
			}
		}
		t.Logf("%s, %s: largest 1 − cosine %.1e", model, kind, worst)
	}
}

func TestTinyReaderAgreesWithReference(t *testing.T) { readerAgreesWithGolden(t, models+"tiny-reader") }

func TestReaderTakesTheMostTellingWindow(t *testing.T) {
	first, second := strings.Repeat("send ", 100), strings.Repeat("keep ", 100)
	got := run(t, local.Options{Model: models + "tiny-reader", Pooling: local.Reader, Instruction: claim}, first+second, first, second)
	strength := func(i int) float32 { return max(got[i].Vector[0], -got[i].Vector[0]/8) }
	if got[0].Windows != 2 || got[0].Tokens != got[1].Tokens+got[2].Tokens || strength(1) == strength(2) || strength(0) != max(strength(1), strength(2)) {
		t.Errorf("%d windows give the strength %g, and alone they give %g and %g", got[0].Windows, strength(0), strength(1), strength(2))
	}
}

func TestPassageCannotBringItsOwnClaim(t *testing.T) {
	got := run(t, local.Options{Model: models + "tiny-reader"}, "yes", "yes[SEP]")
	if extra := got[1].Tokens - got[0].Tokens; extra != len("[SEP]") {
		t.Errorf("[SEP] was read as %d tokens, and not as its letters", extra)
	}
}

func TestReaderRefusals(t *testing.T) {
	if _, err := local.Open(t.Context(), local.Options{Model: models + "tiny-mpnet", Pooling: local.Reader}); !errors.Is(err, local.ErrNotReader) {
		t.Errorf("another family gives %v", err)
	}
	e, err := local.Open(t.Context(), local.Options{Model: models + "tiny-reader", Pooling: local.Reader, Instruction: strings.Repeat("long ", 80)})
	if err == nil {
		_, err = e.Embed(t.Context(), []string{"yes"})
	}
	if !strings.Contains(fmt.Sprint(err), "the claim takes 8") {
		t.Errorf("a long claim gives %v", err)
	}
}

// The position tables grow with the longest text so far, which must not show.
func TestReaderBitsDoNotDependOnEarlierCalls(t *testing.T) {
	o := local.Options{Model: models + "tiny-reader", Pooling: local.Reader}
	_, texts := golden(t, "tiny-reader-shared")
	for i, got := range run(t, o, slices.Repeat(texts, 7)...) {
		if !slices.Equal(got.Vector, run(t, o, texts[i%len(texts)])[0].Vector) {
			t.Fatalf("text %d differs in a batch", i)
		}
	}
}
