// Package stats computes proportions and rank correlations with 95% intervals.
// Its inputs must be finite, and an undefined result is NaN.
package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	z         = 1.959963984540054 // the standard normal's 97.5th percentile
	resamples = 2000
)

// NewRand returns a generator that always gives the same sequence.
func NewRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// MinGroups is the fewest groups whose spread says anything.
const MinGroups = 8

// EffectiveTrials returns how many independent trials would give the precision
// of a proportion whose group g has counts[g] successes in sizes[g] > 0 trials.
// With p the proportion and n the trials, that is p(1−p)·n/(n−1) over the
// variance between the G groups, G/(G−1)·Σ(count − p·size)²/n². A variance from
// few groups is itself unsure, so this is scaled by (t(n−1)/t(G−1))², as Korn and
// Graubard do. It is at most n.
//
// It is at least n²/Σsize², which is its value if a group's trials always agree.
// That is also the answer when the variance cannot be told: from under
// [MinGroups] groups, or when p is 0 or 1.
func EffectiveTrials(counts, sizes []float64) float64 {
	n, groups := floats.Sum(sizes), float64(len(sizes))
	p, least := floats.Sum(counts)/n, n*n/floats.Dot(sizes, sizes)
	if groups < MinGroups || p == 0 || p == 1 {
		return least
	}
	var squares float64
	for g, size := range sizes {
		excess := counts[g] - float64(p*size)
		squares += float64(excess * excess)
	}
	variance := groups / (groups - 1) * squares / (n * n)
	unsure := studentT(n-1) / studentT(groups-1)
	return max(least, min(n, p*(1-p)*n/(n-1)/variance*unsure*unsure))
}

// studentT returns the 97.5th percentile of Student's t by its series in 1/df,
// which is within 0.01 from 7 degrees of freedom up, and the same on every processor.
func studentT(df float64) float64 {
	return z + (z*z*z+z)/4/df + (5*z*z*z*z*z+16*z*z*z+3*z)/96/(df*df)
}

// Wilson returns the 95% Wilson score interval for the proportion p of n > 0
// trials: (p + z²/2n ± z·√(p(1−p)/n + z²/4n²)) / (1 + z²/n).
func Wilson(p, n float64) (low, high float64) {
	centre, margin := wilson(p, n)
	// Rounding must not carry a bound past p, 0 or 1.
	return max(0, min(p, centre-margin)), min(1, max(p, centre+margin))
}

func wilson(p, n float64) (centre, margin float64) {
	scale := 1 + z*z/n
	return (p + z*z/(2*n)) / scale, z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / scale
}

// TrialsNeeded returns the fewest trials at which the Wilson interval of the
// proportion p has a half-width of at most margin > 0.
func TrialsNeeded(p, margin float64) int {
	for n := 1; ; n++ {
		if _, m := wilson(p, float64(n)); m <= margin {
			return n
		}
	}
}

// Central95 returns the 2.5th and 97.5th percentiles of a non-empty sample.
func Central95(sample []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(sample))
	return stat.Quantile(0.025, stat.Empirical, sorted, nil), stat.Quantile(0.975, stat.Empirical, sorted, nil)
}

// Ranks returns the ranks of x, from 1. Ties share the mean of their ranks.
func Ranks(x []float64) []float64 {
	return newRanker(x).rank(slices.Repeat([]float64{1}, len(x)))
}

// Spearman returns the Pearson correlation of the ranks of x and y, which have
// the same length. It is NaN when either has fewer than two distinct values.
func Spearman(x, y []float64) float64 { return Correlation(Ranks(x), Ranks(y), nil) }

// Correlation returns the Pearson correlation of x and y, each pair counted as
// often as its weight says, or once if weights is nil.
func Correlation(x, y, weights []float64) float64 {
	if len(x) < 2 {
		return math.NaN()
	}
	return max(-1, min(1, stat.Correlation(x, y, weights)))
}

// SpearmanInterval returns a 95% percentile bootstrap interval for
// Spearman(x, y), resampling whole groups. Pair i is in group[i], and groups are
// numbered from 0 without gaps. Resamples with no correlation are left out; if
// that is all of them, the interval is [-1, 1].
func SpearmanInterval(x, y []float64, group []int) (low, high float64) {
	rankX, rankY := newRanker(x), newRanker(y)
	draws := make([]float64, slices.Max(group)+1)
	weights := make([]float64, len(x))
	random := NewRand()
	var sample []float64
	for range resamples {
		clear(draws)
		for range draws {
			draws[random.IntN(len(draws))]++
		}
		for i, g := range group {
			weights[i] = draws[g]
		}
		if rho := Correlation(rankX.rank(weights), rankY.rank(weights), weights); !math.IsNaN(rho) {
			sample = append(sample, rho)
		}
	}
	if len(sample) == 0 {
		return -1, 1
	}
	return Central95(sample)
}

// A ranker sorts its values once, and then ranks any resample of them in linear time.
type ranker struct {
	ties  [][]int // indexes of equal values, by ascending value
	ranks []float64
}

func newRanker(x []float64) *ranker {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	r := &ranker{ranks: make([]float64, len(x))}
	start := 0
	for end := 1; end <= len(x); end++ {
		if end == len(x) || x[order[end]] != x[order[start]] {
			r.ties = append(r.ties, order[start:end])
			start = end
		}
	}
	return r
}

// rank returns each value's mean rank in the sample that holds counts[i] copies
// of value i. The next call overwrites the result.
func (r *ranker) rank(counts []float64) []float64 {
	below := 0.0
	for _, tie := range r.ties {
		copies := 0.0
		for _, i := range tie {
			copies += counts[i]
		}
		for _, i := range tie {
			r.ranks[i] = below + (copies+1)/2
		}
		below += copies
	}
	return r.ranks
}
