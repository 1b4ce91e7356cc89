package trainer

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer/ridge"
)

// learningCurve scores all pairs with vectors fitted on an eighth, a quarter and
// a half of the groups. The groups are dealt into two halves, and each half is
// scored by fits on the other, a group at the alpha that was chosen without it.
// The last point is the headline.
func learningCurve(ctx context.Context, rows *design, fit *ridge.Result, alphas []float64, heldOut []eval.Prediction, headline eval.Metrics) ([]eval.CurvePoint, error) {
	groups := len(rows.groups)
	if groups < 16 {
		return nil, nil
	}
	rank := rand.New(rand.NewPCG(1, 2)).Perm(groups)
	var curve []eval.CurvePoint
	for _, part := range []int{8, 4, 2} {
		predictions, trained := slices.Clone(heldOut), 0
		for half := range 2 {
			keep := func(group int) bool { return rank[group]%2 == half && rank[group]/2 < groups/part }
			trained += count(rows.groupOf, keep)
			for _, alpha := range slices.Compact(slices.Sorted(slices.Values(alphas))) {
				var tested []int
				for group, pairs := range rows.groups {
					if rank[group]%2 != half && alphas[group] == alpha {
						tested = append(tested, pairs...)
					}
				}
				if tested == nil {
					continue
				}
				model, err := fit.RefitAt(ctx, alpha, keep)
				if err != nil {
					return nil, err
				}
				for i, score := range rows.scores(model, tested) {
					predictions[tested[i]].Score = score
				}
			}
		}
		curve = append(curve, curvePoint(trained/2, eval.Measure(predictions, nil)))
	}
	return append(curve, curvePoint(len(heldOut), headline)), nil
}

func curvePoint(pairs int, m eval.Metrics) eval.CurvePoint {
	return eval.CurvePoint{Pairs: pairs, SignAccuracy: m.SignAccuracy, Spearman: m.Spearman}
}
