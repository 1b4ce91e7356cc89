// Package conformal sets a threshold that a stated share of new values will exceed.
//
// A new value that is like n earlier ones exceeds the k-th smallest of them with
// probability at most 1 − k/(n+1), whatever their distribution.
package conformal

import "math"

const rounding = 1e-9

// Needed returns the fewest values that give a threshold for a rate between 0 and 1.
func Needed(rate float64) int {
	return max(1, int(math.Ceil(min(1/rate, math.MaxInt32)-rounding))-1)
}

// Above returns how many of n values rank above the one that is the threshold,
// or -1 if they are too few for the rate.
func Above(n int, rate float64) int {
	if n < Needed(rate) {
		return -1
	}
	return max(0, n-max(1, int(math.Ceil(float64(n+1)*(1-rate)-rounding))))
}
