package vector

import "math"

// deadZone gives next to no weight to a change that hardly concerns the trait,
// so that the many small rises of a large routine edit do not add up.
func deadZone(changes []change) (weights []float64, divisor float64) {
	var squares float64
	for _, c := range changes {
		weight := c.relevance * c.relevance * c.relevance * c.relevance
		weights, squares = append(weights, weight), squares+float64(weight*weight)
	}
	return weights, math.Sqrt(max(1, squares))
}

// gainAndLoss is what a change adds towards the trait, plus what it takes away
// of a rule against it that no longer stands in other words.
func gainAndLoss(c change) float64 {
	gain := max(0, c.added) - max(0, c.removed)
	loss := max(0, min(0, c.added, c.standing)-c.removed)
	return (gain + loss) * c.relevance * c.relevance
}
