// Package verify checks that a stored vector is what its dataset trains.
package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/study/calibrate"
	"github.com/traitvec/traitvec/cmd/internal/study/compare"
	"github.com/traitvec/traitvec/cmd/internal/study/memory"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// DefaultTolerance leaves room for another processor's rounding.
const DefaultTolerance = 1e-3

// metricSlack is how many tolerances a metric may move: it counts and ranks
// edits, and so moves in steps.
const metricSlack = 10

// Options adjusts [Run].
type Options struct {
	// Open opens the embedder. It is not called if the data differ.
	Open func(*vector.Vector) (embed.Embedder, error)
	// Tolerance bounds ‖stored − retrained‖ / ‖retrained‖ for the weights, and
	// the absolute difference for the threshold and the intercept.
	Tolerance float64
	// History, if set, returns a repository's commits, within some paths. A calibration is then repeated on them.
	History func(paths []string) ([]*calibrate.Commit, error)
	// Progress is passed to the trainer.
	Progress func(done, total int)
}

// A Report says whether a vector regenerates.
type Report struct {
	Trait    string `json:"trait"`
	Verified bool   `json:"verified"`
	// Identical says that retraining gives the same bytes, but for any calibration.
	Identical bool    `json:"identical"`
	Tolerance float64 `json:"tolerance"`
	// Distance is that of the weights. It is nil if nothing was retrained.
	Distance    *float64     `json:"distance"`
	Differences []Difference `json:"differences"`
	// Version and Model are the stored vector's. Precision is that of the
	// retraining, or the stored vector's if no model was opened.
	Version   string `json:"version"`
	Model     string `json:"model"`
	Precision string `json:"precision"`
	// NotCompared lists what was not trained again, because another procedure validated the stored vector.
	NotCompared []string `json:"not_compared"`
	// Calibration is "recorded" if a calibrated threshold was held to its own record, and "repeated" if to the history too.
	Calibration string `json:"calibration,omitempty"`
}

// A Difference is one reason why a vector is not verified.
type Difference struct {
	// What is data, model, trait, alpha, weights, relevance, intercept, threshold, calibration, metric or floor.
	What   string `json:"what"`
	Detail string `json:"detail"`
}

// Run retrains on d as stored was trained, and compares the two. It stops at a
// difference in the data or the model, which would change all the rest.
// A vector that another procedure validated is only refitted at its own alpha.
func Run(ctx context.Context, d *dataset.Dataset, stored *vector.Vector, o Options) (*Report, error) {
	r := &Report{
		Trait: stored.Trait.Name, Version: stored.Trait.Version, Model: stored.Embedder.Model, Precision: stored.Embedder.Precision(),
		Tolerance: o.Tolerance, Differences: []Difference{}, NotCompared: []string{},
	}
	if d.Digest() != stored.Data.Digest {
		r.add("data", "%s", dataChange(d, stored.Data))
		return r, nil
	}
	e, err := o.Open(stored)
	if err != nil {
		return nil, err
	}
	r.Precision = e.Identity().Precision()
	// An embedder that fails is an error, so find that out before asking whether it differs.
	if _, err := vector.NewProbes(ctx, e); err != nil {
		return nil, err
	}
	if refusal := stored.Accepts(ctx, e); refusal != nil {
		r.add("model", "%v", refusal)
		return r, ctx.Err()
	}
	if stored.Flag.Calibration != nil {
		if err := r.checkCalibration(ctx, e, stored, o.History); err != nil {
			return nil, err
		}
		stored = new(*stored)
		stored.Flag = stored.Flag.AsTrained()
	}
	scheme := stored.Validation.Scheme
	training := trainer.Options{
		Method: stored.Method, LeaveOneOut: strings.Contains(scheme, "leave-one-out"), RoutineThreshold: stored.Flag.Routine != "",
		Progress: o.Progress, Reserve: memory.Reserve,
	}
	if stored.Flag.RateGiven {
		training.FalseAlarmRate = stored.Flag.FalseAlarmRate
	}
	if strings.Contains(scheme, "fixed alpha") {
		training.Alpha = stored.Alpha
	}
	plan, err := trainer.NewPlan(d, training)
	if err != nil {
		return nil, err
	}
	if stored.Validation.Procedure != trainer.Procedure {
		return r, r.refit(ctx, plan, d, e, stored)
	}
	fresh, _, err := plan.Train(ctx, e)
	if err != nil {
		return nil, err
	}
	fresh.Trait.Name = stored.Trait.Name // train --name may have set it
	r.compareFit(stored, fresh)
	r.compareNumber("alpha", "", &stored.Alpha, &fresh.Alpha, 0)
	r.compareNumber("threshold", "", stored.Flag.Threshold, fresh.Flag.Threshold, r.Tolerance)
	r.compareMetrics(stored.Validation, fresh.Validation)
	r.checkFloors(fresh.Validation, d.Trait.Floors)
	a, errStored := stored.Encode()
	b, errFresh := fresh.Encode()
	r.Verified, r.Identical = len(r.Differences) == 0, bytes.Equal(a, b)
	return r, errors.Join(errStored, errFresh)
}

func (r *Report) add(what, format string, args ...any) {
	r.Differences = append(r.Differences, Difference{what, fmt.Sprintf(format, args...)})
}

// dataChange says as much as the fingerprints tell of how d differs.
func dataChange(d *dataset.Dataset, stored vector.Data) string {
	left := map[string]int{}
	for _, fingerprint := range stored.Fingerprints {
		left[fingerprint]++
	}
	var added []dataset.Pair
	for _, p := range d.Pairs {
		fingerprint := p.Digest()[:vector.FingerprintLength]
		if left[fingerprint]--; left[fingerprint] < 0 {
			added = append(added, p)
		}
	}
	gone := len(stored.Fingerprints) - (len(d.Pairs) - len(added))
	switch {
	case len(added) > 0:
		return fmt.Sprintf("since training, pairs were added or reworded (%d new, %d gone), first at %s; train again", len(added), gone, added[0].Source)
	case gone > 0:
		return fmt.Sprintf("since training, pairs were removed (%d gone); train again", gone)
	}
	return "the pairs' texts are as in training, but their labels, groups or order, or the background, are not; give the same --background, or train again"
}

// compareFit compares all that needs no validation.
func (r *Report) compareFit(stored, fresh *vector.Vector) {
	if stored.Trait.Version != fresh.Trait.Version || stored.Trait.Definition != fresh.Trait.Definition || stored.Trait.Claim != fresh.Trait.Claim || stored.Data.Provenance != fresh.Data.Provenance {
		r.add("trait", "the version, definition, claim or provenance in trait.yaml is not the vector's; train again")
	}
	r.Distance = new(r.compareWeights("weights", stored.Weights, fresh.Weights))
	r.compareWeights("relevance", stored.Flag.Relevance, fresh.Flag.Relevance)
	r.compareNumber("intercept", "", &stored.Intercept, &fresh.Intercept, r.Tolerance)
	r.compareNumber("threshold", "false_alarm_rate ", &stored.Flag.FalseAlarmRate, &fresh.Flag.FalseAlarmRate, 0)
	r.compareNumber("threshold", "neutral_edits ", new(float64(stored.Flag.NeutralEdits)), new(float64(fresh.Flag.NeutralEdits)), 0)
}

// compareWeights returns the relative distance, which is 1 if only one side has weights.
func (r *Report) compareWeights(what string, stored, fresh []float32) float64 {
	if len(stored) != len(fresh) {
		r.add(what, "%d values stored, %d retrained", len(stored), len(fresh))
		return 1
	}
	var distance, length float64
	for i, w := range fresh {
		distance, length = math.Hypot(distance, float64(stored[i])-float64(w)), math.Hypot(length, float64(w))
	}
	if length > 0 {
		distance /= length
	}
	if distance > r.Tolerance {
		r.add(what, "the stored ones are %.3g of their length from the retrained ones, and the tolerance is %g", distance, r.Tolerance)
	}
	return distance
}

func (r *Report) compareNumber(what, prefix string, stored, fresh *float64, tolerance float64) {
	if (stored == nil) != (fresh == nil) || stored != nil && math.Abs(*stored-*fresh) > tolerance {
		r.add(what, "%s%s stored, %s retrained", prefix, number(stored), number(fresh))
	}
}

func (r *Report) compareMetrics(stored, fresh vector.Validation) {
	claimed := compare.Metrics(stored)
	for i, m := range compare.Metrics(fresh) {
		r.compareNumber("metric", m.Name+" ", value(claimed[i].Estimate), value(m.Estimate), metricSlack*r.Tolerance)
	}
}

func (r *Report) checkFloors(v vector.Validation, floors map[string]float64) {
	for _, m := range compare.Metrics(v) {
		got := value(m.Estimate)
		if floor, set := floors[m.Name]; set && (got == nil || *got < floor) {
			r.add("floor", "%s is %s, and its floor in trait.yaml is %g", m.Name, number(got), floor)
		}
	}
}

func value(e *vector.Estimate) *float64 {
	if e == nil {
		return nil
	}
	return &e.Value
}

func number(x *float64) string {
	if x == nil {
		return "undefined"
	}
	return fmt.Sprintf("%.6g", *x)
}
