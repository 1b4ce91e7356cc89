package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/traitvec/traitvec/eval"
)

// With one pair in each group, this is McNemar's exact test: p = 2·P(Binomial(n, ½) ≤ k).
func TestSwapTestIsExactForFewGroups(t *testing.T) {
	for _, c := range []struct {
		wins, losses, ties int
		p                  float64
	}{{6, 0, 0, 2.0 / 64}, {6, 0, 5, 2.0 / 64}, {8, 1, 3, 20.0 / 512}, {1, 8, 0, 20.0 / 512}, {3, 3, 0, 1}, {0, 0, 9, 1}, {5, 0, 0, 2.0 / 32}} {
		p, low, high := swapTest(slices.Concat(slices.Repeat([]group{{1, 1}}, c.wins), slices.Repeat([]group{{-1, 1}}, c.losses), slices.Repeat([]group{{0, 1}}, c.ties)))
		if math.Abs(p-c.p) > 1e-12 || (low > 0 || high < 0) != (p <= 0.05) {
			t.Errorf("%+v: p = %g, interval %g to %g", c, p, low, high)
		}
	}
}

// Two equally good vectors whose errors come by the group are told apart about once in 20 times.
func TestAlikeGroupsDoNotFoolTheTest(t *testing.T) {
	const trials = 200
	random, rejected := rand.New(rand.NewPCG(3, 4)), 0
	for range trials {
		sides := make([][]eval.Prediction, 2)
		for g := range 12 {
			shift := []float64{random.NormFloat64(), random.NormFloat64()}
			for range 8 {
				label := 1 + random.Float64()
				for i := range sides {
					sides[i] = append(sides[i], eval.Prediction{Group: fmt.Sprint(g), Label: label, Score: label + shift[i] + 0.1*random.NormFloat64()})
				}
			}
		}
		d, _ := difference(sides[0], rankAgreement(sides[0]), rankAgreement(sides[1]))
		if d.P <= 0.05 {
			rejected++
		}
	}
	if rejected > trials/10 {
		t.Errorf("%d of %d were told apart", rejected, trials)
	}
}

func TestFiguresAreThoseOfEval(t *testing.T) {
	random, sides := rand.New(rand.NewPCG(5, 6)), make([][]eval.Prediction, 2)
	for n := range 120 {
		for i, noise := range []float64{2, 0.2} {
			label := float64(n%5-2) / 2
			score := label + noise*random.NormFloat64()
			sides[i] = append(sides[i], eval.Prediction{Group: fmt.Sprint(n / 3), Label: label, Score: score, Flagged: new(score > 0.3)})
		}
	}
	got, m := HeldOut(sides).test(1).Differences, eval.Measure(sides[0], nil)
	for i, want := range []*eval.Estimate{m.SignAccuracy, m.Spearman, m.Caught, m.FalseAlarms, m.FlaggedDownward} {
		if d := got[i]; math.Abs(d.A-want.Value) > 1e-9 || d.N != want.N || d.P > 0.05 || d.Low > d.Difference || d.High < d.Difference {
			t.Errorf("got %+v; want A = %g on %d, and a clear difference", d, want.Value, want.N)
		}
	}
}

func TestAgreementOnFewPairsProvesLittle(t *testing.T) {
	same := slices.Repeat([]eval.Prediction{{Label: 1, Score: 1}}, 30)
	if d := HeldOut([][]eval.Prediction{same, same}).test(1).Differences; len(d) != 1 || d[0].P != 1 || d[0].Low != -0.1 || d[0].High != 0.1 {
		t.Errorf("got %+v; want sign accuracy alone, within ±0.1", d)
	}
}
