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

const (
	defaultFalseAlarmRate = 0.02
	shuffleRuns           = 39
)

// heldOut scores each pair with the vector that was fitted without its group.
// It also returns the alpha of each of those vectors.
func heldOut(d *dataset.Dataset, rows *design, fit *ridge.Result) (predictions []eval.Prediction, alphas []float64) {
	predictions = make([]eval.Prediction, len(d.Pairs))
	fit.Without(func(group int, m ridge.Model) {
		v := rows.vector(m)
		for _, row := range rows.groups[group] {
			predictions[row] = predict(d.Pairs[row], v.Apply(rows.diffs[row]))
		}
		alphas = append(alphas, m.Alpha)
	})
	return predictions, alphas
}

func predict(p dataset.Pair, r vector.Result) eval.Prediction {
	return eval.Prediction{
		ID: p.ID, Group: p.Group, Kind: p.Kind, Before: p.Before, After: p.After,
		Label: p.Label, Score: r.Score, Peak: r.Peak, Flagged: r.Flagged,
	}
}

// setThreshold returns the threshold that the held-out neutral edits give, unless
// one is stated. It also flags each prediction, by the threshold that the other groups' edits give.
func setThreshold(predictions []eval.Prediction, rows *design, flag vector.Flag) *float64 {
	const noGroup = -1
	neutral, rate := rows.neutralEdits(), flag.FalseAlarmRate
	slices.SortFunc(neutral, func(a, b int) int { return cmp.Compare(predictions[a].Peak, predictions[b].Peak) })
	// A new neutral edit exceeds the k-th smallest of n with probability 1 − k/(n+1).
	threshold := func(without int) *float64 {
		if flag.Stated {
			return flag.Threshold
		}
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
			if limit != nil {
				predictions[row].Flagged = new(predictions[row].Peak > *limit)
			}
		}
	}
	return threshold(noGroup)
}

// neutralEdits lists the pairs labelled 0, but for those that change nothing,
// which say nothing about false alarms.
func (rows *design) neutralEdits() (neutral []int) {
	for pair := range rows.groupOf {
		if rows.labels[pair] == 0 && len(rows.diffs[pair].Texts()) > 0 {
			neutral = append(neutral, pair)
		}
	}
	return neutral
}

func neutralEditsNeeded(rate float64) int { return max(1, int(math.Ceil(1/rate-1e-9))-1) }

// shuffledLabels permutes the labels other than 0, for the baseline. That leaves
// the background and the relevance as they are, so each run is a true retraining.
func shuffledLabels(labels []float64) [][]float64 {
	var moved []int
	for row, label := range labels {
		if label != 0 {
			moved = append(moved, row)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	shuffles := make([][]float64, shuffleRuns)
	for i := range shuffles {
		s := slices.Clone(labels)
		random.Shuffle(len(moved), func(a, b int) { s[moved[a]], s[moved[b]] = s[moved[b]], s[moved[a]] })
		shuffles[i] = s
	}
	return shuffles
}
