package eval

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/traitvec/traitvec/eval/internal/stats"
)

// permutations makes the smallest p-value 1/1000.
const permutations = 999

// Majority is the baseline that always answers the commoner direction.
type Majority struct {
	// Direction is "up" or "down", and "up" on a tie.
	Direction    string   `json:"direction"`
	SignAccuracy Estimate `json:"sign_accuracy"`
}

// A Shuffle holds permuted labels, and the held-out scores of a vector trained on them.
type Shuffle struct {
	Labels []float64 `json:"labels"`
	Scores []float64 `json:"scores"`
}

// Shuffled is the baseline in which labels have nothing to do with the edits.
// Labels move between single edits, without regard to groups. In training, label 0 stays where it is.
type Shuffled struct {
	Runs int `json:"runs"`
	// Retrained is true when each run trained a vector on its permuted labels, and
	// false when they were compared with the real scores.
	Retrained    bool    `json:"retrained"`
	SignAccuracy *Chance `json:"sign_accuracy"`
	Spearman     *Chance `json:"spearman"`
}

// Chance is the distribution of a metric over the shuffled runs that define it.
type Chance struct {
	Mean float64 `json:"mean"`
	// Low and High bound the central 95% of the runs.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// PValue is (1 + runs at least as good as the real result) / (1 + runs).
	PValue float64 `json:"p_value"`
}

func (s Shuffle) malformed() bool {
	notFinite := func(x float64) bool { return !finite(x) }
	return len(s.Labels) == 0 || len(s.Labels) != len(s.Scores) ||
		slices.ContainsFunc(s.Labels, notFinite) || slices.ContainsFunc(s.Scores, notFinite)
}

func majority(moved []Prediction) *Majority {
	n, up := len(moved), len(where(moved, Prediction.up))
	switch {
	case n == 0:
		return nil
	case up >= n-up:
		return &Majority{"up", *share(moved, Prediction.up)}
	default:
		return &Majority{"down", *share(moved, Prediction.down)}
	}
}

func shuffled(all []Prediction, shuffles []Shuffle) *Shuffled {
	if len(all) < 2 {
		return nil
	}
	labels, scores := labelsAndScores(all)
	var accuracies, correlations []float64
	for _, s := range shuffles {
		accuracies = append(accuracies, signAccuracy(s.Labels, s.Scores))
		correlations = append(correlations, stats.Spearman(s.Labels, s.Scores))
	}
	if len(shuffles) == 0 {
		accuracies, correlations = permute(slices.Clone(labels), scores)
	}
	return &Shuffled{
		Runs:         len(accuracies),
		Retrained:    len(shuffles) > 0,
		SignAccuracy: chance(accuracies, signAccuracy(labels, scores)),
		Spearman:     chance(correlations, stats.Spearman(labels, scores)),
	}
}

// permute shuffles labels in place, many times, and measures each order against scores.
func permute(labels, scores []float64) (accuracies, correlations []float64) {
	labelRanks, scoreRanks := stats.Ranks(labels), stats.Ranks(scores)
	random := stats.NewRand()
	for range permutations {
		random.Shuffle(len(labels), func(i, j int) {
			labels[i], labels[j] = labels[j], labels[i]
			labelRanks[i], labelRanks[j] = labelRanks[j], labelRanks[i]
		})
		accuracies = append(accuracies, signAccuracy(labels, scores))
		correlations = append(correlations, stats.Correlation(labelRanks, scoreRanks, nil))
	}
	return accuracies, correlations
}

// signAccuracy is NaN when every label is 0.
func signAccuracy(labels, scores []float64) float64 {
	var hits, moved float64
	for i, label := range labels {
		if label != 0 {
			moved++
		}
		if sameSign(label, scores[i]) {
			hits++
		}
	}
	return hits / moved
}

func chance(runs []float64, observed float64) *Chance {
	runs = slices.DeleteFunc(runs, func(x float64) bool { return !finite(x) })
	if len(runs) == 0 || !finite(observed) {
		return nil
	}
	const rounding = 1e-12 // a run that ties the real result counts against it
	asGood := 0
	for _, x := range runs {
		if x >= observed-rounding {
			asGood++
		}
	}
	low, high := stats.Central95(runs)
	return &Chance{Mean: stat.Mean(runs, nil), Low: low, High: high, PValue: float64(1+asGood) / float64(1+len(runs))}
}
