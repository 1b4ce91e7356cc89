package trainer

import (
	"context"
	"math/rand/v2"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer/ridge"
)

// learningCurve scores a random half of the groups with vectors fitted, at the
// chosen alpha, on an eighth, a quarter and a half of all groups, drawn from the
// other half. Its last point is the same pairs' held-out predictions.
func learningCurve(ctx context.Context, rows *design, fit *ridge.Result, heldOut []eval.Prediction) ([]eval.CurvePoint, error) {
	groups := len(rows.groups)
	if groups < 16 {
		return nil, nil
	}
	rank := rand.New(rand.NewPCG(1, 2)).Perm(groups)
	var curve []eval.CurvePoint
	add := func(pairs int, score func(row int) float64) {
		var tested []eval.Prediction
		for row, p := range heldOut {
			if rank[rows.groupOf[row]] >= groups/2 {
				p.Score = score(row)
				tested = append(tested, p)
			}
		}
		m := eval.Measure(tested, nil)
		curve = append(curve, eval.CurvePoint{Pairs: pairs, SignAccuracy: m.SignAccuracy, Spearman: m.Spearman})
	}
	for _, part := range []int{8, 4, 2} {
		keep := func(group int) bool { return rank[group] < groups/part }
		model, err := fit.Refit(ctx, keep)
		if err != nil {
			return nil, err
		}
		smaller := fromModel(model)
		add(count(rows.groupOf, keep), func(row int) float64 { return smaller.Apply(rows.diffs[row]).Score })
	}
	add(len(heldOut), func(row int) float64 { return heldOut[row].Score })
	return curve, nil
}
