package trainer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/vector"
)

// Evaluate reports how a trained vector does on labelled pairs. A note warns
// if some of them were in its training data.
func Evaluate(ctx context.Context, v *vector.Vector, e embed.Embedder, pairs []dataset.Pair) (*eval.Report, error) {
	results, err := vector.Score(ctx, e, pairs, v)
	if err != nil {
		return nil, err
	}
	var predictions []eval.Prediction
	for i, p := range pairs {
		predictions = append(predictions, predict(p, results[i][0]))
	}
	seen := v.Data.Count(pairs)
	windowed := count(results, func(r []vector.Result) bool { return r[0].Windowed })
	report := newReport(v, e.Identity(), "the trained vector on these pairs", eval.Measure(predictions, nil), predictions, windowed)
	if seen > 0 {
		report.Validation += fmt.Sprintf(", %d of which it was trained on", seen)
		report.Notes = append(report.Notes, fmt.Sprintf("%d of the %d pairs are among the vector's training pairs, so these figures flatter it.", seen, len(pairs)))
	}
	return report, nil
}

// newReport describes the predictions that v gave through the embedder used.
func newReport(v *vector.Vector, used embed.Identity, validation string, metrics eval.Metrics, predictions []eval.Prediction, windowed int) *eval.Report {
	r := &eval.Report{
		Title: strings.TrimSpace(v.Trait.Name + " " + v.Trait.Version), Validation: validation, Metrics: metrics, Predictions: predictions,
		Version: v.Trait.Version, Model: used.Model, Precision: used.Precision(),
	}
	precision := r.Precision
	if trained := v.Embedder.Precision(); trained != precision {
		precision += "; in training, " + trained
	}
	threshold := "none"
	origin, note := describeThreshold(v.Flag)
	if r.Threshold, r.ThresholdOrigin = v.Flag.Threshold, origin; r.Threshold != nil {
		threshold = fmt.Sprintf("%.3f, %s", *r.Threshold, origin)
	}
	if note != "" {
		r.Notes = append(r.Notes, note)
	}
	if windowed > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d of the %d pairs have a text longer than the model's context, which was read in windows.", windowed, len(predictions)))
	}
	r.Facts = slices.DeleteFunc([]eval.Fact{
		{Name: "Definition", Value: v.Trait.Definition},
		{Name: "Claim", Value: v.Trait.Claim},
		{Name: "Version", Value: cmp.Or(v.Trait.Version, "none")},
		{Name: "Method", Value: string(v.Method)},
		{Name: "Model", Value: v.Embedder.Model},
		{Name: "Revision", Value: v.Embedder.Revision},
		{Name: "Precision", Value: precision},
		{Name: "Pooling", Value: fmt.Sprintf("%s (%d dimensions)", v.Embedder.Pooling, v.Embedder.Dimensions)},
		{Name: "Instruction", Value: v.Embedder.Instruction},
		{Name: "Alpha", Value: fmt.Sprint(v.Alpha)},
		{Name: "Threshold", Value: threshold},
		{Name: "Training data", Value: fmt.Sprintf("%d pairs in %d groups, and %d background passages", v.Data.Pairs, v.Data.Groups, v.Data.Background)},
		{Name: "Provenance", Value: v.Data.Provenance},
		{Name: "Data digest", Value: v.Data.Digest},
	}, func(f eval.Fact) bool { return f.Value == "" })
	return r
}
