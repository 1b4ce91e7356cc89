// Package trainer turns a dataset and an embedder into a validated trait vector.
//
// Load a dataset, open an embedder, and call [Train].
package trainer

import (
	"context"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer/ridge"
	"github.com/traitvec/traitvec/vector"
)

// Procedure names how [Train] chooses alpha and validates. A vector records it,
// since only the same procedure gives the same threshold and figures again.
const Procedure = "refit/1"

// Options adjusts training. The zero value is the default.
type Options struct {
	// Method overrides the trait's method, whose default is passages.
	Method vector.Method
	// Alpha, if positive, is the ridge penalty. Otherwise it is chosen by held-out error.
	Alpha float64
	// LeaveOneOut holds out single pairs, as the paper does, and not groups.
	LeaveOneOut bool
	// FalseAlarmRate, if positive, replaces the trait's rate, and any threshold that it states.
	FalseAlarmRate float64
	// RoutineThreshold takes the threshold from shipped background if the neutral edits are
	// too few for the rate. Without it, or for the method paper, there is then none.
	RoutineThreshold bool
	// Progress, if set, is told how many steps of the fit are done.
	Progress func(done, total int)
	// Reserve, if set, is told how many more bytes of memory the work will take, before
	// the texts are embedded and again before the fit. Its error ends the work.
	Reserve func(bytes int64) error
}

// A Plan is a dataset that has been checked and cut into the rows of a
// regression. It lets a caller learn what training needs before opening a model.
// It is not for concurrent use.
type Plan struct {
	data    *dataset.Dataset
	options Options
	rows    *design
}

// NewPlan returns the plan for a dataset, or the reason why [Train] would refuse it.
// If the trait has a claim, it expects the reader. Another embedder trains as if there were none.
func NewPlan(d *dataset.Dataset, o Options) (*Plan, error) {
	if inRange := o.FalseAlarmRate >= 0 && o.FalseAlarmRate < 1; !inRange {
		return nil, fmt.Errorf("the false-alarm rate is %g, and must be above 0 and below 1", o.FalseAlarmRate)
	}
	rows, err := newDesign(d, o, d.Trait.Claim != "")
	if err != nil {
		return nil, err
	}
	return &Plan{d, o, rows}, nil
}

// Texts returns the distinct texts that [Train] would embed, or the reason why
// it would refuse the data. It needs no model.
func Texts(d *dataset.Dataset, o Options) ([]string, error) {
	p, err := NewPlan(d, o)
	if err != nil {
		return nil, err
	}
	return p.Texts(), nil
}

// Train fits a vector, and reports how it does on held-out pairs. The same
// data, embedder and options give the same result.
func Train(ctx context.Context, d *dataset.Dataset, e embed.Embedder, o Options) (*vector.Vector, *eval.Report, error) {
	p, err := NewPlan(d, o)
	if err != nil {
		return nil, nil, err
	}
	return p.Train(ctx, e)
}

// Texts returns the distinct texts that training embeds.
func (p *Plan) Texts() []string {
	texts := vector.ProbeTexts()
	for _, diff := range slices.Concat(p.rows.diffs, p.routine()) {
		texts = append(texts, diff.Texts()...)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// suit plans again if e is not the kind of embedder that was expected.
func (p *Plan) suit(e embed.Embedder) error {
	if onReader := readsClaim(e.Identity(), p.data.Trait.Claim); onReader != p.rows.onReader {
		rows, err := newDesign(p.data, p.options, onReader)
		if err != nil && !onReader {
			return fmt.Errorf("%s is not the reader, so it cannot use the claim, and %w", e.Identity().Model, err)
		} else if err != nil {
			return err
		}
		p.rows = rows
	}
	return nil
}

// embed completes the diffs, and returns the embedder's probes.
func (p *Plan) embed(ctx context.Context, e embed.Embedder, validated bool) ([]vector.Probe, error) {
	if err := p.suit(e); err != nil {
		return nil, err
	}
	width := e.Identity().Dimensions
	fitting := p.rows.memory(width, validated)
	if err := p.reserve(fitting + 4*int64(width)*int64(len(p.Texts()))); err != nil {
		return nil, err
	}
	probes, err := vector.NewProbes(ctx, e)
	if err != nil {
		return nil, err
	}
	if err := vector.Embed(ctx, e, p.rows.diffs); err != nil {
		return nil, err
	}
	if err := p.reserve(fitting); err != nil { // now that the model has its share
		return nil, err
	}
	if p.rows.onReader {
		p.rows.setPrior(e.Identity(), p.data.Trait.Claim)
	}
	return probes, nil
}

func (p *Plan) reserve(bytes int64) error {
	if p.options.Reserve == nil {
		return nil
	}
	if err := p.options.Reserve(bytes); err != nil {
		pairs := len(p.data.Pairs)
		return fmt.Errorf("fitting %d pairs and %d background passages: %w", pairs, p.rows.used()-pairs, err)
	}
	return nil
}

// describe returns the vector of the model of all groups, with all that needs no validation.
func (p *Plan) describe(m ridge.Model, e embed.Embedder, probes []vector.Probe) *vector.Vector {
	v, trait := p.rows.vector(m), p.data.Trait
	v.Trait = vector.Trait{Name: trait.Name, Version: trait.Version, Definition: trait.Definition}
	v.Embedder, v.Probes, v.Data = e.Identity(), probes, describeData(p.data, p.rows)
	flag := p.flag()
	flag.Relevance = v.Flag.Relevance
	if v.Flag = flag; p.rows.onReader {
		v.Trait.Claim = trait.Claim
	}
	return v
}

// Fit returns the weights that [Plan.Train] gives at an alpha, to rounding, in a
// fraction of the time. Nothing is held out, so the vector has no figures, and no threshold but a stated one.
func (p *Plan) Fit(ctx context.Context, e embed.Embedder, alpha float64) (*vector.Vector, error) {
	probes, err := p.embed(ctx, e, false)
	if err != nil {
		return nil, err
	}
	model := ridge.Model{Alpha: alpha}
	if p.rows.used() > 0 {
		if model, err = ridge.Solve(ctx, p.rows.problem(e.Identity().Dimensions, nil), alpha); err != nil {
			return nil, err
		}
	}
	return p.describe(model, e, probes), nil
}

// Train is [Train] for the plan's dataset and options.
func (p *Plan) Train(ctx context.Context, e embed.Embedder) (*vector.Vector, *eval.Report, error) {
	if err := p.suit(e); err != nil {
		return nil, nil, err
	}
	d, o, rows := p.data, p.options, p.rows
	if len(rows.groups) < minGroups {
		return p.unvalidated(ctx, e)
	}
	probes, err := p.embed(ctx, e, true)
	if err != nil {
		return nil, nil, err
	}
	shuffled := shuffledLabels(rows.labels)
	problem := rows.problem(e.Identity().Dimensions, shuffled)
	problem.Progress = o.Progress
	fit, err := ridge.Fit(ctx, problem, p.alphas())
	if err != nil {
		return nil, nil, err
	}

	v := p.describe(fit.Model, e, probes)
	if err := p.setRoutineThreshold(ctx, e, v); err != nil {
		return nil, nil, err
	}
	predictions, groupAlphas := heldOut(d, rows, fit)
	v.Flag.Threshold = setThreshold(predictions, rows, v.Flag)
	var shuffles []eval.Shuffle
	for i, labels := range shuffled {
		if rows.onReader {
			fit.Others[i] = plus(rows.prior.scores[:len(d.Pairs)], fit.Others[i])
		}
		shuffles = append(shuffles, eval.Shuffle{Labels: labels[:len(d.Pairs)], Scores: fit.Others[i]})
	}
	metrics := eval.Measure(predictions, shuffles)
	v.Validation = vector.Validation{
		Scheme:          o.scheme(),
		Procedure:       Procedure,
		SignAccuracy:    (*vector.Estimate)(metrics.SignAccuracy),
		Spearman:        (*vector.Estimate)(metrics.Spearman),
		SpearmanMoved:   (*vector.Estimate)(metrics.SpearmanMoved),
		Caught:          (*vector.Estimate)(metrics.Caught),
		FalseAlarms:     (*vector.Estimate)(metrics.FalseAlarms),
		FlaggedDownward: (*vector.Estimate)(metrics.FlaggedDownward),
	}

	report := newReport(v, v.Embedder, o.scheme(), metrics, predictions, count(rows.diffs[:len(d.Pairs)], vector.Diff.Windowed))
	if report.Rubric = d.Trait.Rubric; v.Flag.Threshold != nil && !v.Flag.Stated && v.Flag.Routine == "" {
		report.FalseAlarmSetting = v.Flag.FalseAlarmRate
	}
	report.Facts = append(report.Facts, eval.Fact{Name: "Folds", Value: fmt.Sprintf("%d, for choosing alpha and for the shuffled labels", problem.Folds)})
	if len(probes) == 0 {
		report.Notes = append(report.Notes, "The embeddings lack the probe texts, so no other backend can be shown to match, and the vector works only with embeddings of the same identity.")
	}
	if rows.onReader {
		report.Baselines = append(report.Baselines, rows.prior.baseline(d.Pairs))
	} else if d.Trait.Claim != "" {
		report.Notes = append(report.Notes, "The claim was not used: that takes the reader, and the method passages.")
	}
	report.Notes = append(report.Notes, p.alphaNotes(v.Alpha)...)
	report.LearningCurve, err = learningCurve(ctx, rows, fit, groupAlphas, predictions, metrics)
	return v, report, err
}

// unvalidated is [Plan.Train] for a claim with too few pairs to hold any out.
func (p *Plan) unvalidated(ctx context.Context, e embed.Embedder) (*vector.Vector, *eval.Report, error) {
	v, err := p.Fit(ctx, e, p.alphas()[0])
	if err == nil {
		err = p.setRoutineThreshold(ctx, e, v)
	}
	if err != nil {
		return nil, nil, err
	}
	if v.Validation = (vector.Validation{Scheme: "not validated", Procedure: Procedure}); p.options.Alpha != 0 {
		v.Validation.Scheme += ", fixed alpha"
	}
	report := newReport(v, v.Embedder, v.Validation.Scheme, eval.Measure(nil, nil), nil, 0)
	report.Rubric = p.data.Trait.Rubric
	report.Notes, report.Metrics.Warnings = slices.Concat([]string{unvalidatedNote(len(p.data.Pairs))}, p.alphaNotes(v.Alpha), report.Notes), []string{}
	return v, report, nil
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

func describeData(d *dataset.Dataset, rows *design) vector.Data {
	data := vector.Data{
		Digest: d.Digest(), Provenance: d.Trait.Provenance,
		Pairs: len(d.Pairs), Groups: len(rows.groups), Background: rows.used() - len(d.Pairs),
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
