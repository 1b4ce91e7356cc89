package conformal

import "testing"

func TestAboveKeepsTheRate(t *testing.T) {
	for _, c := range []struct {
		n     int
		rate  float64
		above int
	}{{0, 0.5, -1}, {1, 0.5, 0}, {48, 0.02, -1}, {49, 0.02, 0}, {98, 0.02, 0}, {99, 0.02, 1}, {19, 0.05, 0}, {100, 0.1, 9}, {3, 1 - 1e-12, 2}, {1000, 1e-300, -1}} {
		if got := Above(c.n, c.rate); got != c.above {
			t.Errorf("Above(%d, %g) = %d, want %d", c.n, c.rate, got, c.above)
		}
	}
}
