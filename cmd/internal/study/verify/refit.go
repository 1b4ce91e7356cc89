package verify

import (
	"context"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// refit verifies what it can of a vector whose validation cannot be repeated.
func (r *Report) refit(ctx context.Context, plan *trainer.Plan, d *dataset.Dataset, e embed.Embedder, stored *vector.Vector) error {
	r.NotCompared = []string{"alpha", "threshold", "metric"}
	fresh, err := plan.Fit(ctx, e, stored.Alpha)
	if err != nil {
		return err
	}
	r.compareFit(stored, fresh)
	results, err := vector.Score(ctx, e, d.Pairs, fresh)
	if err != nil {
		return err
	}
	r.checkThreshold(stored, d.Pairs, results)
	r.checkFloors(stored.Validation, d.Trait.Floors)
	r.Verified = len(r.Differences) == 0
	return nil
}

// checkThreshold finds a threshold that the stored figures rule out. A vector does
// no worse on its own training pairs than on held-out ones, so with the true
// threshold it neither catches clearly fewer of them nor raises clearly more false alarms.
func (r *Report) checkThreshold(stored *vector.Vector, pairs []dataset.Pair, results [][]vector.Result) {
	flag, claimed := stored.Flag, stored.Validation
	if enough := float64(flag.NeutralEdits+1)*flag.FalseAlarmRate >= 1-1e-9 && flag.NeutralEdits > 0; enough != (flag.Threshold != nil) || enough && *flag.Threshold < 0 {
		r.add("threshold", "%s stored, which training does not give for %d neutral edits at a false_alarm_rate of %g", number(flag.Threshold), flag.NeutralEdits, flag.FalseAlarmRate)
		return
	}
	if flag.Threshold == nil {
		return
	}
	var predictions []eval.Prediction
	for i, p := range pairs {
		predictions = append(predictions, eval.Prediction{Label: p.Label, Flagged: new(results[i][0].Peak > *flag.Threshold+r.Tolerance)})
	}
	own := eval.Measure(predictions, nil)
	if got, want := own.Caught, claimed.Caught; got != nil && want != nil && got.High < want.Low {
		r.add("threshold", "%s is too high: it catches %.1f%% of the upward training pairs, and the stored held-out figure is %.1f%%", number(flag.Threshold), 100*got.Value, 100*want.Value)
	}
	if got, want := own.FalseAlarms, claimed.FalseAlarms; got != nil && want != nil && got.Low > want.High {
		r.add("threshold", "%s is too low: it flags %.1f%% of the neutral training pairs, and the stored held-out figure is %.1f%%", number(flag.Threshold), 100*got.Value, 100*want.Value)
	}
}
