// Package trainer turns a dataset and an embedder into a validated trait vector.
//
// Load a dataset, open an embedder, and call [Train].
package trainer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer/ridge"
	"github.com/traitvec/traitvec/vector"
)

// maxRows bounds the pairs and background passages together. The fit holds
// two square matrices of that order, which is 6.4 GB.
const maxRows = 20_000

// alphaGrid is where alpha is looked for.
var alphaGrid = []float64{0.01, 0.04, 0.2, 1, 5}

// Options adjusts training. The zero value is the default.
type Options struct {
	// Method overrides the trait's method, whose default is passages.
	Method vector.Method
	// Alpha, if positive, is the ridge penalty. Otherwise it is chosen by PRESS.
	Alpha float64
	// LeaveOneOut holds out single pairs, as the paper does, and not groups.
	LeaveOneOut bool
	// Progress, if set, is told how many steps of the fit are done.
	Progress func(done, total int)
}

// Texts returns the distinct texts that [Train] would embed, or the reason why
// it would refuse the data. It needs no model.
func Texts(d *dataset.Dataset, o Options) ([]string, error) {
	rows, err := newDesign(d, o)
	if err != nil {
		return nil, err
	}
	texts := vector.ProbeTexts()
	for _, diff := range rows.diffs {
		texts = append(texts, diff.Texts()...)
	}
	slices.Sort(texts)
	return slices.Compact(texts), nil
}

// Train fits a vector, and reports how it does on held-out pairs. The same
// data, embedder and options give the same result.
func Train(ctx context.Context, d *dataset.Dataset, e embed.Embedder, o Options) (*vector.Vector, *eval.Report, error) {
	rows, err := newDesign(d, o)
	if err != nil {
		return nil, nil, err
	}
	probes, err := vector.NewProbes(ctx, e)
	if err != nil {
		return nil, nil, err
	}
	if err := vector.Embed(ctx, e, rows.diffs); err != nil {
		return nil, nil, err
	}
	problem := rows.problem(e.Identity().Dimensions)
	problem.Others, problem.Progress = shuffledLabels(rows.labels, len(d.Pairs)), o.Progress
	alphas := alphaGrid
	if o.Alpha != 0 {
		alphas = []float64{o.Alpha}
	}
	fit, err := ridge.Fit(ctx, problem, alphas)
	if err != nil {
		return nil, nil, err
	}

	v := fromModel(fit.Model)
	v.Trait = vector.Trait{Name: d.Trait.Name, Version: d.Trait.Version, Definition: d.Trait.Definition}
	v.Method, v.Embedder, v.Probes, v.Data = rows.method, e.Identity(), probes, describeData(d, rows)
	predictions := heldOut(d, rows, fit)
	v.Rule, v.Flag.FalseAlarmRate = vector.RuleFor(rows.method), cmp.Or(d.Trait.FalseAlarmRate, defaultFalseAlarmRate)
	v.Flag.Threshold, v.Flag.NeutralEdits = setThreshold(predictions, rows, v.Flag.FalseAlarmRate)
	var shuffles []eval.Shuffle
	for i, labels := range problem.Others {
		shuffles = append(shuffles, eval.Shuffle{Labels: labels[:len(d.Pairs)], Scores: fit.Others[i]})
	}
	metrics := eval.Measure(predictions, shuffles)
	v.Validation = vector.Validation{
		Scheme:        o.scheme(),
		SignAccuracy:  (*vector.Estimate)(metrics.SignAccuracy),
		Spearman:      (*vector.Estimate)(metrics.Spearman),
		SpearmanMoved: (*vector.Estimate)(metrics.SpearmanMoved),
		Caught:        (*vector.Estimate)(metrics.Caught),
		FalseAlarms:   (*vector.Estimate)(metrics.FalseAlarms),
	}

	report := newReport(v, o.scheme(), metrics, predictions, count(rows.diffs[:len(d.Pairs)], vector.Diff.Windowed))
	if len(probes) == 0 {
		report.Notes = append(report.Notes, "The embeddings lack the probe texts, so no other backend can be shown to match, and the vector works only with embeddings of the same identity.")
	}
	if len(alphas) > 1 && (v.Alpha == alphas[0] || v.Alpha == alphas[len(alphas)-1]) {
		report.Notes = append(report.Notes, fmt.Sprintf("Alpha %g is at the end of the range that was tried; a fixed one beyond it may do better.", v.Alpha))
	}
	report.LearningCurve, err = learningCurve(ctx, rows, fit, predictions)
	return v, report, err
}

func (o Options) scheme() string {
	switch {
	case o.LeaveOneOut && o.Alpha != 0:
		return "plain leave-one-out, fixed alpha"
	case o.LeaveOneOut:
		return "leave-one-out, nested"
	case o.Alpha != 0:
		return "grouped, fixed alpha"
	}
	return "grouped, nested"
}

func fromModel(m ridge.Model) *vector.Vector {
	narrow := func(weights []float64) (out []float32) {
		for _, w := range weights {
			out = append(out, float32(w))
		}
		return out
	}
	return &vector.Vector{
		FormatVersion: vector.FormatVersion, Alpha: m.Alpha, Intercept: m.Intercept,
		Weights: narrow(m.Weights), Flag: vector.Flag{Relevance: narrow(m.Second)},
	}
}

func describeData(d *dataset.Dataset, rows *design) vector.Data {
	data := vector.Data{
		Digest: d.Digest(), Provenance: d.Trait.Provenance,
		Pairs: len(d.Pairs), Groups: len(rows.groups), Background: len(rows.diffs) - len(d.Pairs),
	}
	for _, p := range d.Pairs {
		data.Fingerprints = append(data.Fingerprints, p.Digest()[:vector.FingerprintLength])
	}
	slices.Sort(data.Fingerprints)
	return data
}

func count[T any](values []T, is func(T) bool) (n int) {
	for _, v := range values {
		if is(v) {
			n++
		}
	}
	return n
}
