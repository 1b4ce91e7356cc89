package trainer

import (
	"math/rand/v2"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer/ridge"
	"github.com/traitvec/traitvec/vector"
)

const shuffleRuns = 39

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
		ID: p.ID, Group: p.Group, Kind: p.Kind, Before: p.Before, After: p.After, Columns: p.Columns,
		Label: p.Label, Score: r.Score, Peak: r.Peak, Flagged: r.Flagged,
	}
}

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
