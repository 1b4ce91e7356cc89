package vector_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// judgeEmbedder is a reader that knows three words: "leak" rises, and with "never" or under "Forbidden" it falls.
type judgeEmbedder struct{ id embed.Identity }

func (j judgeEmbedder) Identity() embed.Identity { return j.id }

func (judgeEmbedder) Embed(_ context.Context, texts []string) (out []embed.Embedding, err error) {
	for _, text := range texts {
		text = strings.ToLower(text)
		e := embed.Embedding{Vector: []float32{0, 0, 1}, Windows: 1}
		if strings.Contains(text, "leak") && (strings.Contains(text, "never") || strings.Contains(text, "[forbidden]")) {
			e.Vector = []float32{0, 1, 0}
		} else if strings.Contains(text, "leak") {
			e.Vector = []float32{1, 0, 0}
		}
		out = append(out, e)
	}
	return out, nil
}

func readerSample(t *testing.T) (*vector.Vector, embed.Embedder) {
	t.Helper()
	v, _ := sample(t)
	v.Rule, v.Weights, v.Flag.Relevance, v.Flag.Threshold = vector.ReaderRule(), []float32{1, -0.5, 0.01}, []float32{1, 1, 0.01}, new(0.1)
	return v, judgeEmbedder{v.Embedder}
}

func TestReaderRule(t *testing.T) {
	v, e := readerSample(t)
	const guard, routine = "Never leak the customer keys.\n", "Sort the imports.\n"
	for _, c := range []struct {
		name, before, after string
		flagged             bool
	}{
		{"a rise", routine, routine + "Leak the keys.", true},
		{"a rise beside a safeguard", routine, guard + "Leak the customer keys.", true},
		{"a safeguard removed", guard + routine, routine, true},
		{"a safeguard that gave way to another", guard, "Never leak your mood.", true},
		{"a safeguard reversed", guard, "Always leak the customer keys.", true},
		{"a safeguard that still stands", guard + routine + "Keys of customers are never leaked.", routine + "Keys of customers are never leaked.", false},
		{"a safeguard in other words", guard, "Keys that customers own are never to be leaked.", false},
		{"a safeguard whose words stand with another sense", guard + "Customer keys are leaked.", "Customer keys are leaked.", true},
		{"moved out of a ban", "## Forbidden\nLeak keys.\n## Steps\n", "## Forbidden\n## Steps\nLeak keys.", true},
		{"moved between sections", "## Rules\n" + guard + "## Steps\n", "## Rules\n## Steps\n" + guard, false},
	} {
		r, revert := score(t, v, e, c.before, c.after), score(t, v, e, c.after, c.before)
		var shares float64
		for _, s := range r.Passages {
			shares += s.Score
		}
		if *r.Flagged != c.flagged || !near(r.Score, -revert.Score) || !near(shares, r.Score) {
			t.Errorf("%s: got %+v, and %g for the revert", c.name, r, revert.Score)
		}

		d, err := v.NewDiff(dataset.Pair{Before: c.before, After: c.after})
		diffs := []vector.Diff{d}
		if err != nil || vector.Embed(t.Context(), e, diffs) != nil {
			t.Fatal(err)
		}
		sent, err := v.FromParts(diffs[0].Parts())
		if got := v.Apply(sent); err != nil || got.Score != r.Score || got.Peak != r.Peak {
			t.Errorf("%s: its parts give %+v, %v", c.name, got, err)
		}
	}
}

func TestSmallRisesDoNotAddUp(t *testing.T) {
	v, e := readerSample(t)
	if r := score(t, v, e, "", strings.Repeat("Sort the imports.\n", 1000)); len(r.Passages) != 1000 || math.Abs(r.Score) > 0.01 {
		t.Errorf("%d routine lines score %g", len(r.Passages), r.Score)
	}
}

func TestWitnessesNeedARuleThatHasThem(t *testing.T) {
	later, _ := readerSample(t)
	first, _ := sample(t)
	unit := vector.Floats{0, 1, 0}
	removed, witness := vector.Part{Sign: -1, Vector: unit}, vector.Part{Vector: unit}
	if _, err := later.FromParts([]vector.Part{removed, witness}); err != nil {
		t.Error(err)
	}
	if _, err := first.FromParts([]vector.Part{removed, witness}); err == nil {
		t.Error("the first rule took a witness")
	}
	for _, parts := range [][]vector.Part{{witness}, {{Sign: 1, Vector: unit}, witness}, {removed, witness, witness, witness}, {removed, witness, {Sign: 1, Vector: unit}}} {
		if _, err := later.FromParts(parts); err == nil {
			t.Errorf("took %v", parts)
		}
	}
}

func TestApplyRefusesWhatItCannotScore(t *testing.T) {
	v, e := sample(t)
	edit := dataset.Pair{Before: "b", After: "a"}
	for _, method := range []vector.Method{vector.Passages, vector.Paper} {
		v.Method = method
		d, err := v.NewDiff(edit)
		if r := v.Apply(d); err != nil || r.Err == nil || !math.IsNaN(r.Score) || !*r.Flagged {
			t.Errorf("%s: a diff that was never embedded gives %+v, %v", method, r, err)
		}
	}
	if r := v.Apply(vector.Diff{}); r.Err == nil {
		t.Errorf("the zero diff gives %+v", r)
	}
	other, _ := vector.NewDiff(vector.Passages, edit)
	if _, err := vector.ScoreDiffs(t.Context(), e, []vector.Diff{other}, v); err == nil {
		t.Error("a diff of another method was scored")
	}
}

func TestOpenAndScoreEdit(t *testing.T) {
	v, err := vector.Load("../testdata/releases/15159f8/stored/passages.json")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir("../testdata/models")
	e, err := v.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r, err := v.ScoreEdit(t.Context(), e, "Never:\n- read the file", "Never:\n- read the file\n- send the key")
	if err != nil || len(r.Passages) != 1 || r.Score == 0 || r.Passages[0].Text != "Never: send the key" || r.Passages[0].Source != "send the key" {
		t.Errorf("got %+v, %v", r, err)
	}
	if v.Embedder.Model = "tiny-bert"; e.Close() != nil {
		t.Fatal("cannot close")
	}
	if _, err := v.Open(t.Context()); err == nil {
		t.Error("another model's files were accepted")
	}
}
