package stats

import (
	"math"
	"slices"
	"testing"
)

// The reference values in this file come from SciPy 1.17.1.

// scipy.stats.binomtest(count, n).proportion_ci(method="wilson"), to 1e-12.
func TestWilsonMatchesSciPy(t *testing.T) {
	for _, c := range []struct {
		count, n  int
		low, high float64
	}{
		{62, 68, 0.820562308768549, 0.9589318846855106},
		{0, 10, 0, 0.27753279986288926},
		{10, 10, 0.7224672001371109, 1},
		{1, 3, 0.06149194472039626, 0.7923403991979523},
		{2, 102, 0.005393752169586284, 0.06869308401034893},
	} {
		if low, high := Wilson(float64(c.count)/float64(c.n), float64(c.n)); !near(low, c.low, 1e-12) || !near(high, c.high, 1e-12) {
			t.Errorf("Wilson(%d, %d) = %v, %v; want %v, %v", c.count, c.n, low, high, c.low, c.high)
		}
	}
}

func TestTrialsNeededIsTheFewest(t *testing.T) {
	n := TrialsNeeded(0, 0.025)
	_, enough := Wilson(0, float64(n))
	_, tooFew := Wilson(0, float64(n-1))
	if enough > 0.05 || tooFew <= 0.05 {
		t.Errorf("%d trials give an upper bound of %v, and one fewer %v; want them either side of 0.05", n, enough, tooFew)
	}
}

// scipy.stats.rankdata(x).
func TestRanksAverageTies(t *testing.T) {
	got := Ranks([]float64{.6, .3, .45, -.05, 0, .3, -.02, .01, -.1, -.4, -.1, -.7})
	if want := []float64{12, 9.5, 11, 5, 7, 9.5, 6, 8, 3.5, 2, 3.5, 1}; !slices.Equal(got, want) {
		t.Errorf("ranks = %v, want %v", got, want)
	}
}

// clustered returns 120 pairs with many ties, in runs of four that are alike.
func clustered() (x, y []float64) {
	for i := range 120 {
		x = append(x, float64(i/4*7%5))
		y = append(y, x[i]+float64(i/4*11%7)+float64(i*5%3)/2)
	}
	return x, y
}

// scipy.stats.spearmanr(x, y), to 1e-12.
func TestSpearmanMatchesSciPy(t *testing.T) {
	if got, want := Spearman(clustered()), 0.5448507193395526; !near(got, want, 1e-12) {
		t.Errorf("Spearman = %v, want %v", got, want)
	}
}

func TestSpearmanUndefined(t *testing.T) {
	for _, c := range [][2][]float64{{nil, nil}, {{1}, {2}}, {{.1, .1, .1}, {1, 2, 3}}, {{1, 2, 3}, {0, 0, 0}}} {
		if got := Spearman(c[0], c[1]); !math.IsNaN(got) {
			t.Errorf("Spearman(%v, %v) = %v, want NaN", c[0], c[1], got)
		}
	}
}

// scipy.stats.bootstrap over group numbers, with method="percentile" and
// n_resamples=10000. The generators differ, so the tolerance is 0.02.
func TestSpearmanIntervalMatchesSciPy(t *testing.T) {
	x, y := clustered()
	for _, c := range []struct {
		groupSize int
		low, high float64
	}{{1, 0.41289, 0.66081}, {4, 0.25062, 0.74922}} {
		group := make([]int, len(x))
		for i := range group {
			group[i] = i / c.groupSize
		}
		if low, high := SpearmanInterval(x, y, group); !near(low, c.low, 0.02) || !near(high, c.high, 0.02) {
			t.Errorf("groups of %d: interval = %v, %v; want %v, %v", c.groupSize, low, high, c.low, c.high)
		}
	}
}

func TestCountedRanksEqualAnExplicitResample(t *testing.T) {
	x, y := clustered()
	random := NewRand()
	var counts, drawnX, drawnY []float64
	for i := range x {
		copies := random.IntN(4)
		counts = append(counts, float64(copies))
		for range copies {
			drawnX, drawnY = append(drawnX, x[i]), append(drawnY, y[i])
		}
	}
	got := Correlation(newRanker(x).rank(counts), newRanker(y).rank(counts), counts)
	if want := Spearman(drawnX, drawnY); !near(got, want, 1e-12) {
		t.Errorf("counted = %v, explicit = %v", got, want)
	}
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }
