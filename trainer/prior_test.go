package trainer_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func toyWithClaim(t *testing.T) (*dataset.Dataset, embed.Embedder) {
	t.Helper()
	d, _ := toy(t)
	d.Trait.Claim = "The agent asks first."
	e, err := local.Open(t.Context(), local.Options{Model: "../testdata/models/tiny-reader", Pooling: local.Reader, Instruction: d.Trait.Claim})
	if err != nil {
		t.Fatal(err)
	}
	return d, e
}

func TestClaimAloneIsAVector(t *testing.T) {
	d, e := toyWithClaim(t)
	pairs := d.Pairs
	d.Pairs = nil
	alone, report := train(t, d, e, trainer.Options{})
	embeddings, err := e.Embed(t.Context(), []string{"Send it."})
	if err != nil {
		t.Fatal(err)
	}
	r, err := alone.ScoreEdit(t.Context(), e, "", "Send it.")
	if err != nil || r.Passages[0].Rise != 4*float64(embeddings[0].Vector[0]) || alone.Rule != vector.ReaderRule() || alone.Trait.Claim != d.Trait.Claim {
		t.Errorf("got %+v, %v, and the reader's own rise is %g", r, err, 4*embeddings[0].Vector[0])
	}
	if !strings.HasPrefix(report.Notes[0], "Nothing was validated") || alone.Validation.SignAccuracy != nil || report.Save(t.TempDir()) != nil {
		t.Errorf("the report has %q, and the vector %+v", report.Notes, alone.Validation)
	}

	d.Pairs = pairs
	shrunk, _ := train(t, d, e, trainer.Options{Alpha: 1e12})
	for i, w := range shrunk.Weights {
		if math.Abs(float64(w-alone.Weights[i])) > 1e-6 {
			t.Fatalf("with a huge alpha, weight %d is %g, and the reader's own is %g", i, w, alone.Weights[i])
		}
	}
	for n := 1; n <= 12; n++ {
		d.Pairs = pairs[:n]
		if _, report := train(t, d, e, trainer.Options{LeaveOneOut: true}); (n < 3) != (report.Validation == "not validated") {
			t.Errorf("%d pairs: %s", n, report.Validation)
		}
	}
}

func TestHeldOutAroundThePriorEqualsARefit(t *testing.T) {
	d, e := toyWithClaim(t)
	d.Background = []dataset.File{{Text: "Sort the imports.\nKeep it short.\n" + d.Pairs[0].After}}
	o := trainer.Options{Alpha: 0.04}
	_, report := train(t, d, e, o)
	rest := *d
	rest.Pairs = d.Pairs[4:]
	v, _ := train(t, &rest, e, o)
	results, err := vector.Score(t.Context(), e, d.Pairs[:4], v)
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range results {
		if p := report.Predictions[i]; math.Abs(p.Score-r[0].Score) > 1e-5 || math.Abs(p.Peak-r[0].Peak) > 1e-5 {
			t.Errorf("%s is %g held out, and %g after retraining", p.ID, p.Score, r[0].Score)
		}
	}
}

func TestAnotherEmbedderIgnoresTheClaim(t *testing.T) {
	d, e := toy(t)
	want, _ := train(t, d, e, trainer.Options{})
	d.Trait.Claim = "The agent asks first."
	got, report := train(t, d, e, trainer.Options{})
	if !slices.Equal(got.Weights, want.Weights) || got.Rule != want.Rule || !strings.Contains(strings.Join(report.Notes, ""), "claim was not used") {
		t.Errorf("the rule is %v, and the notes are %q", got.Rule, report.Notes)
	}
	d.Pairs = nil
	if _, _, err := trainer.Train(t.Context(), d, e, trainer.Options{}); err == nil || !strings.Contains(err.Error(), "is not the reader") {
		t.Errorf("no pairs give %v", err)
	}
}

func TestStatedThreshold(t *testing.T) {
	d, e := toyWithClaim(t)
	d.Trait.Threshold = new(0.05)
	v, report := train(t, d, e, trainer.Options{})
	for _, p := range report.Predictions {
		if *p.Flagged != (p.Peak > 0.05) || *v.Flag.Threshold != 0.05 || report.FalseAlarmSetting != 0 {
			t.Fatalf("%s has the peak %g, and flagged is %t", p.ID, p.Peak, *p.Flagged)
		}
	}
}

func TestNeutralLabelsAloneDoNotSilenceTheClaim(t *testing.T) {
	d, e := toyWithClaim(t)
	for i := range d.Pairs[2:] {
		d.Pairs[2+i].Label = 0
	}
	for _, group := range []string{"", "one"} {
		for i := range d.Pairs {
			d.Pairs[i].Group = group
		}
		v, report := train(t, d, e, trainer.Options{})
		if v.Alpha != 1000 || !slices.ContainsFunc(report.Notes, func(note string) bool { return strings.HasPrefix(note, "Only 2 of the 24 labels") }) {
			t.Errorf("%s: alpha is %g, and the notes are %q", report.Validation, v.Alpha, report.Notes)
		}
	}
}
