package pick

import (
	"slices"
	"testing"
)

func TestTurns(t *testing.T) {
	scores := []float64{0, 0.99, 0.9, -0.8, 0.01, -0.24, 0.6, 0.3, -0.1}
	q := NewQueue(scores, func(i int) bool { return i < 2 })
	var order []int
	for {
		next, ok := q.Next(len(order), func(i int) bool { return slices.Contains(order, i) })
		if !ok {
			break
		}
		order = append(order, next)
	}
	// The strongest of all is among the random ones, and waits for its turn.
	if want := []int{2, 5, 3, 0, 6, 7, 8, 1, 4}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}
