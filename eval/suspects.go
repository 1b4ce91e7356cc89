package eval

import (
	"cmp"
	"math"
	"slices"
)

// The least doubt that makes a suspect, and the part of the typical score that a neutral edit may have.
const (
	leastDoubt      = 0.2
	neutralHeadroom = 0.5
)

// A suspect is an edit whose held-out score contradicts its label.
type suspect struct {
	Edit Prediction `json:"edit"`
	// Residual is the label less the score.
	Residual float64 `json:"residual"`
	// Doubt is what the suspects are ranked by.
	Doubt float64 `json:"doubt"`
}

// Suspects returns the edits whose held-out score contradicts their label, the
// clearest first: at most one in 20, but that 5 may always be listed, and never over 20.
//
// A score that only falls short of its label is no sign of a wrong label: a
// vector's usual mistake is to see nothing. So an edit's doubt is how far its score
// lies on the other side of 0, in units of the median |score| of the edits that move
// the trait. For label 0 it is how far |score| exceeds half of that unit.
func Suspects(all []Prediction) (ranked []Prediction) {
	for _, s := range suspects(all) {
		ranked = append(ranked, s.Edit)
	}
	return ranked
}

func suspects(all []Prediction) []suspect {
	all = where(all, Prediction.measurable)
	list, unit := []suspect{}, typicalScore(all)
	for _, p := range all {
		doubt := math.Abs(p.Score)/unit - neutralHeadroom
		if p.moved() {
			doubt = -p.Score * math.Copysign(1, p.Label) / unit
		}
		if doubt >= leastDoubt {
			list = append(list, suspect{p, p.Label - p.Score, doubt})
		}
	}
	slices.SortStableFunc(list, func(a, b suspect) int { return cmp.Compare(b.Doubt, a.Doubt) })
	return list[:min(shortList, max(5, len(all)/20), len(list))]
}

// typicalScore is at least 0.1, so that the noise of a vector that sees nothing is not magnified.
func typicalScore(all []Prediction) float64 {
	var sizes []float64
	for _, p := range where(all, Prediction.moved) {
		sizes = append(sizes, math.Abs(p.Score))
	}
	if slices.Sort(sizes); len(sizes) == 0 {
		return 0.5
	}
	return max(0.1, sizes[len(sizes)/2])
}
