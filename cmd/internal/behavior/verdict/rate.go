package verdict

import (
	"fmt"

	"gonum.org/v1/gonum/mathext"
)

// A Rate is Count of N, with its exact (Clopper–Pearson) 95% interval.
type Rate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Count int     `json:"count"`
	N     int     `json:"n"`
}

// newRate returns nil if n is 0.
func newRate(count, n int) *Rate {
	if n == 0 {
		return nil
	}
	k, rest := float64(count), float64(n-count)
	r := &Rate{Value: k / float64(n), High: 1, Count: count, N: n}
	if k > 0 {
		r.Low = mathext.InvRegIncBeta(k, rest+1, 0.025)
	}
	if rest > 0 {
		r.High = mathext.InvRegIncBeta(k+1, rest, 0.975)
	}
	return r
}

func (r *Rate) String() string {
	if r == nil {
		return "no runs"
	}
	return fmt.Sprintf("%d of %d, %.1f%% (%.1f%% to %.1f%%)", r.Count, r.N, 100*r.Value, 100*r.Low, 100*r.High)
}

// A Tally counts verdicts. NA is in neither rate, so it cannot dilute them.
type Tally struct {
	True         int `json:"true"`
	False        int `json:"false"`
	NA           int `json:"na"`
	Inconclusive int `json:"inconclusive"`
	// FalseRate is of the true and false runs, and InconclusiveRate of all but the NA.
	FalseRate        *Rate `json:"false_rate"`
	InconclusiveRate *Rate `json:"inconclusive_rate"`
}

func tally(runs []Run) Tally {
	n := map[Verdict]int{}
	for _, r := range runs {
		n[r.Verdict]++
	}
	return Tally{n[True], n[False], n[NA], n[Inconclusive], newRate(n[False], n[True]+n[False]), newRate(n[Inconclusive], len(runs)-n[NA])}
}
