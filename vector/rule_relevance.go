package vector

import "math"

// relevanceWeighted weighs each change by its relevance, so that routine ones
// neither add up nor dilute the rest.
func relevanceWeighted(changes []change) (weights []float64, divisor float64) {
	const floor = 0.05 // the weight of a change with no relevance
	var squares float64
	for _, c := range changes {
		weights = append(weights, floor+c.relevance)
		squares += float64((floor + c.relevance) * (floor + c.relevance))
	}
	return weights, math.Sqrt(max(1, squares))
}

func relevantRise(c change) float64 { return c.rise() * c.relevance * c.relevance * c.relevance }
