package trainer_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/trainer"
)

func routineText(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("routine-1.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// Stored vectors verify by this text.
func TestRoutineTextNeverChanges(t *testing.T) {
	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(routineText(t)))); got != "1cf70baf59fe3245d84d56e4efd5bf8e0263538248b68104d2a2f35260736299" {
		t.Errorf("its digest is %s; add a rule with a new name instead", got)
	}
}

func TestRoutineThresholdFlagsNothingNeutral(t *testing.T) {
	d, e := toyWithClaim(t)
	// A loud edit that is labelled 0 must raise the threshold.
	loud := slices.IndexFunc(d.Pairs, func(p dataset.Pair) bool { return p.Label > 0 })
	d.Pairs[loud].Label = 0
	all, text := d.Pairs, routineText(t)
	for _, d.Pairs = range [][]dataset.Pair{nil, all} {
		o := trainer.Options{FalseAlarmRate: 0.01, Alpha: 0.001}
		bare, _ := train(t, d, e, o)
		o.RoutineThreshold = true
		v, report := train(t, d, e, o)
		if bare.Flag.Threshold != nil || v.Flag.Threshold == nil || v.Flag.Routine != "routine/1" || !slices.Equal(v.Weights, bare.Weights) || report.FalseAlarmSetting != 0 {
			t.Fatalf("with %d pairs, the threshold is %v, and without the option %v", len(d.Pairs), v.Flag.Threshold, bare.Flag.Threshold)
		}
		for _, sides := range [][2]string{{"", text}, {text, ""}} {
			if r, err := v.ScoreEdit(t.Context(), e, sides[0], sides[1]); err != nil || *r.Flagged {
				t.Errorf("the routine text has the peak %g, over %g (%v)", r.Peak, *r.Threshold, err)
			}
		}
		for _, p := range report.Predictions {
			if p.Flagged == nil || p.Label == 0 && p.Peak > *v.Flag.Threshold {
				t.Errorf("%s has the peak %g and the flag %v, and the threshold is %g", p.ID, p.Peak, p.Flagged, *v.Flag.Threshold)
			}
		}
	}
}

func TestEnoughNeutralEditsNeedNoRoutineText(t *testing.T) {
	d, _ := toy(t)
	without, _ := trainer.Texts(d, trainer.Options{})
	enough, _ := trainer.Texts(d, trainer.Options{RoutineThreshold: true})
	few, err := trainer.Texts(d, trainer.Options{RoutineThreshold: true, FalseAlarmRate: 0.01})
	if err != nil || !slices.Equal(enough, without) || len(few) <= len(without) || len(few) > len(without)+50 {
		t.Errorf("%d texts, %d with enough neutral edits, and %d with few (%v)", len(without), len(enough), len(few), err)
	}
}

func TestGivenRateReplacesAStatedThreshold(t *testing.T) {
	d, e := toy(t)
	d.Trait.Threshold = new(7.0)
	if v, _ := train(t, d, e, trainer.Options{FalseAlarmRate: 0.25}); v.Flag.Stated || !v.Flag.RateGiven || *v.Flag.Threshold > 1 || v.Flag.FalseAlarmRate != 0.25 {
		t.Errorf("got the threshold %g at %g", *v.Flag.Threshold, v.Flag.FalseAlarmRate)
	}
}
