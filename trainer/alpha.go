package trainer

import (
	"fmt"
	"slices"
)

// alphaGrid is where alpha is looked for on plain embeddings.
var alphaGrid = []float64{0.01, 0.04, 0.2, 1, 5}

// minMoved is the fewest labels other than 0 that can outweigh neutral ones on the reader.
const minMoved = 6

func (p *Plan) moved() int {
	return count(p.rows.labels, func(label float64) bool { return label != 0 })
}

// keepsClaim reports whether the labels are so nearly all 0 that the best fit to them is to see nothing.
func (p *Plan) keepsClaim() bool {
	return p.rows.onReader && p.options.Alpha == 0 && p.moved() < minMoved && 2*p.moved() < len(p.data.Pairs)
}

// alphas returns the penalties among which to choose.
func (p *Plan) alphas() []float64 {
	switch {
	case p.options.Alpha != 0:
		return []float64{p.options.Alpha}
	case p.keepsClaim():
		return []float64{slices.Max(readerAlphas)}
	case len(p.rows.groups) < minGroups:
		return []float64{unvalidatedAlpha}
	case p.rows.onReader:
		return readerAlphas
	}
	return alphaGrid
}

// alphaNotes says what the user should know of the alpha that was chosen.
func (p *Plan) alphaNotes(chosen float64) []string {
	switch tried := p.alphas(); {
	case p.keepsClaim():
		return []string{fmt.Sprintf("Only %d of the %d labels move the trait, so the vector stays the claim's; %d would let the labels change it.", p.moved(), len(p.data.Pairs), minMoved)}
	case len(tried) == 1:
	case p.rows.onReader && chosen == slices.Max(tried):
		return []string{fmt.Sprintf("The labels did not improve on the claim, so the vector stays all but the claim's (alpha %g). They still measure it.", chosen)}
	case chosen == tried[0] || chosen == slices.Max(tried):
		return []string{fmt.Sprintf("Alpha %g is at the end of the range that was tried; a fixed one beyond it may do better.", chosen)}
	}
	return nil
}
