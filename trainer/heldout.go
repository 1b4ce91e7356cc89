package trainer

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer/ridge"
	"github.com/traitvec/traitvec/vector"
)

const defaultFalseAlarmRate = 0.02

// heldOut scores each pair with the vector that was fitted without its group.
func heldOut(d *dataset.Dataset, rows *design, fit *ridge.Result) []eval.Prediction {
	predictions := make([]eval.Prediction, len(d.Pairs))
	fit.Without(func(group int, m ridge.Model) {
		v := fromModel(m)
		for _, row := range rows.groups[group] {
			if row < len(d.Pairs) {
				predictions[row] = predict(d.Pairs[row], v.Apply(rows.diffs[row]))
			}
		}
	})
	return predictions
}

func predict(p dataset.Pair, r vector.Result) eval.Prediction {
	return eval.Prediction{
		ID: p.ID, Group: p.Group, Kind: p.Kind, Before: p.Before, After: p.After,
		Label: p.Label, Score: r.Score, Peak: r.Peak, Flagged: r.Flagged,
	}
}

// setThreshold returns the threshold that the held-out neutral edits give, and
// their number. It also flags each prediction, by a threshold that the other
// groups alone set.
// An edit that changes nothing says nothing about false alarms, and is not counted.
func setThreshold(predictions []eval.Prediction, rows *design, rate float64) (*float64, int) {
	var neutral []int
	for i, p := range predictions {
		if p.Label == 0 && len(rows.diffs[i].Texts()) > 0 {
			neutral = append(neutral, i)
		}
	}
	slices.SortFunc(neutral, func(a, b int) int { return cmp.Compare(predictions[a].Peak, predictions[b].Peak) })
	// A new neutral edit exceeds the k-th smallest of n with probability 1 − k/(n+1).
	threshold := func(without int) *float64 {
		others := slices.DeleteFunc(slices.Clone(neutral), func(i int) bool { return rows.groupOf[i] == without })
		if len(others) < neutralEditsNeeded(rate) {
			return nil
		}
		k := int(math.Ceil(float64(len(others)+1)*(1-rate) - 1e-9))
		return new(max(0, predictions[others[k-1]].Peak))
	}
	for group, members := range rows.groups {
		limit := threshold(group)
		for _, row := range members {
			if limit != nil && row < len(predictions) {
				predictions[row].Flagged = new(predictions[row].Peak > *limit)
			}
		}
	}
	return threshold(shared), len(neutral)
}

func neutralEditsNeeded(rate float64) int { return max(1, int(math.Ceil(1/rate-1e-9))-1) }

// shuffledLabels permutes the pairs' labels, for the baseline. The background stays 0.
func shuffledLabels(labels []float64, pairs int) [][]float64 {
	random := rand.New(rand.NewPCG(1, 1))
	shuffles := make([][]float64, 39)
	for i := range shuffles {
		s := slices.Clone(labels)
		random.Shuffle(pairs, func(a, b int) { s[a], s[b] = s[b], s[a] })
		shuffles[i] = s
	}
	return shuffles
}
