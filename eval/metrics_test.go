package eval

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/eval/internal/stats"
)

// predict pairs labels with scores, and flags the scores from 0.3 up.
func predict(labels, scores []float64) []Prediction {
	var all []Prediction
	for i, label := range labels {
		all = append(all, Prediction{
			ID: fmt.Sprint("edit-", i), Label: label, Score: scores[i], Peak: scores[i], Flagged: new(scores[i] >= 0.3),
			Before: "# Title\nold line\n", After: fmt.Sprintf("# Title\nnew line %d\n", i),
		})
	}
	return all
}

// twelve has ties on both sides, a wrong sign (3), a score of 0 (4) and a false alarm (5).
func twelve() []Prediction {
	return predict(
		[]float64{.8, .5, .5, .2, .2, 0, 0, 0, -.2, -.5, -.5, -.8},
		[]float64{.6, .3, .45, -.05, 0, .3, -.02, .01, -.1, -.4, -.1, -.7})
}

// accurate returns n noisy predictions, a third of them neutral, in groups of four.
func accurate(n int) []Prediction {
	random := stats.NewRand()
	labels, scores := make([]float64, n), make([]float64, n)
	for i := range n {
		labels[i] = float64(i%3-1) * float64(1+i%4) / 4
		scores[i] = labels[i] + 0.15*random.NormFloat64()
	}
	all := predict(labels, scores)
	for i := range all {
		all[i].Group = fmt.Sprint(i / 4)
	}
	return all
}

// proportion is the estimate from independent edits.
func proportion(count, n int) Estimate {
	return *share(predict(append(slices.Repeat([]float64{1}, count), make([]float64, n-count)...), make([]float64, n)), Prediction.up)
}

func wantNear(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v", name, got, want)
	}
}

// Intervals and correlations are from SciPy 1.17.1 (binomtest's Wilson interval, spearmanr), to 1e-12.
func TestMeasure(t *testing.T) {
	m := Measure(twelve(), nil)
	for _, c := range []struct {
		name      string
		got       *Estimate
		count, n  int
		low, high float64
	}{
		{"sign accuracy", m.SignAccuracy, 7, 9, 0.4525889691069889, 0.9367748928821533},
		{"caught", m.Caught, 3, 5, 0.23072428127601297, 0.8823792257673521},
		{"false alarms", m.FalseAlarms, 1, 3, 0.06149194472039626, 0.7923403991979523},
	} {
		if *c.got.Count != c.count || c.got.N != c.n {
			t.Errorf("%s counts %d of %d, want %d of %d", c.name, *c.got.Count, c.got.N, c.count, c.n)
		}
		wantNear(t, c.name, c.got.Value, float64(c.count)/float64(c.n), 1e-12)
		wantNear(t, c.name+" low", c.got.Low, c.low, 1e-12)
		wantNear(t, c.name+" high", c.got.High, c.high, 1e-12)
	}
	wantNear(t, "Spearman", m.Spearman.Value, 0.8810294163936074, 1e-12)
	wantNear(t, "Spearman, moved", m.SpearmanMoved.Value, 0.9788487096482736, 1e-12)
	wantNear(t, "mean |score| of misses", *m.Errors.MeanAbsScoreMiss, 0.025, 1e-12)
	wantNear(t, "mean |score| of hits", *m.Errors.MeanAbsScoreHit, 2.65/7, 1e-12)
	wantNear(t, "mean |label| of misses", *m.Errors.MeanAbsLabelMiss, 0.2, 1e-12)
	wantNear(t, "mean |label| of hits", *m.Errors.MeanAbsLabelHit, 3.8/7, 1e-12)
	wantNear(t, "majority", m.Majority.SignAccuracy.Value, 5.0/9, 1e-12)
	if m.Pairs != 12 || m.Errors.Misses != 2 || m.Majority.Direction != "up" || len(m.ByKind) != 0 {
		t.Errorf("pairs %d, misses %d, majority %q, kinds %v", m.Pairs, m.Errors.Misses, m.Majority.Direction, m.ByKind)
	}
}

func TestEditsWithoutAThresholdAreNotCountedAsQuiet(t *testing.T) {
	p := twelve()
	p[6].Flagged = nil
	if got := Measure(p, nil).FalseAlarms; got.Value != 0.5 || got.N != 2 {
		t.Errorf("false alarms = %+v, want 1 of 2", got)
	}
	for i := range p {
		p[i].Flagged = nil
	}
	if m := Measure(p, nil); m.Caught != nil || m.FalseAlarms != nil {
		t.Errorf("caught %+v, false alarms %+v; want both undefined", m.Caught, m.FalseAlarms)
	}
}

func TestBootstrapResamplesGroups(t *testing.T) {
	once := accurate(60)
	width := func(p []Prediction) float64 { e := spearman(p); return e.High - e.Low }
	copies := slices.Concat(once, once, once, once)
	wantNear(t, "width with each group copied", width(copies), width(once), 1e-9)
	grouped := width(copies)
	for i := range copies {
		copies[i].Group = ""
	}
	if alone := width(copies); alone > 0.8*grouped {
		t.Errorf("width is %v with no groups and %v with them; want it narrower", alone, grouped)
	}
	if got := width(once[:4*(stats.MinGroups-1)]); got != 2 {
		t.Errorf("width with too few groups = %v, want all of [-1, 1]", got)
	}
}

func TestProportionsRespectGroups(t *testing.T) {
	// inGroups has groups of four edits, of which so many are upward.
	inGroups := func(ups ...int) (all []Prediction) {
		for group, up := range ups {
			for i := range 4 {
				all = append(all, Prediction{Group: fmt.Sprint(group), Label: float64(min(1, max(0, up-i)))})
			}
		}
		return all
	}
	for name, c := range map[string]struct {
		ups    []int
		trials float64
	}{
		"groups that agree within":  {[]int{4, 4, 4, 4, 4, 4, 0, 0}, 8},
		"groups that are all alike": {[]int{3, 3, 3, 3, 3, 3, 3, 3}, 32},
		"in between":                {[]int{4, 4, 3, 2, 2, 1, 0, 0}, 0.25 * 32 / 31 / (8.0 / 7 * 18 / 1024) * (2.0395 * 2.0395) / (2.3646 * 2.3646)}, // t for 31 and 7 degrees
		"no spread to go by":        {make([]int, 10), 10},
		"too few groups":            {[]int{3, 3, 3}, 3},
	} {
		got := share(inGroups(c.ups...), Prediction.up)
		low, high := stats.Wilson(got.Value, c.trials)
		wantNear(t, name+": low", got.Low, low, 1e-3)
		wantNear(t, name+": high", got.High, high, 1e-3)
	}
}

// Groups differ widely in their rates, whose mean is 0.7.
func TestProportionIntervalsCoverTheTruth(t *testing.T) {
	random, covered := stats.NewRand(), 0
	for range 1000 {
		var all []Prediction
		for group := range 30 {
			rate := 1 - math.Pow(random.Float64(), 7.0/3)
			for range 5 + group%11 {
				all = append(all, Prediction{Group: fmt.Sprint(group), Flagged: new(random.Float64() < rate)})
			}
		}
		if e := share(all, Prediction.flagged); e.Low <= 0.7 && 0.7 <= e.High {
			covered++
		}
	}
	wantNear(t, "coverage", float64(covered)/1000, 0.95, 0.025)
}

func TestByKind(t *testing.T) {
	p := twelve()
	for i, kind := range []string{"up", "up", "up", "up", "up", "typo", "typo", "typo"} {
		p[i].Kind = kind
	}
	want := []KindMetrics{
		{"", 4, new(proportion(4, 4)), new(proportion(0, 4))},
		{"typo", 3, nil, new(proportion(1, 3))},
		{"up", 5, new(proportion(3, 5)), new(proportion(3, 5))},
	}
	if got := Measure(p, nil).ByKind; !reflect.DeepEqual(got, want) {
		t.Errorf("by kind = %+v, want %+v", got, want)
	}
}

// The p-values are exact ones from scipy.stats.permutation_test. 999 random
// permutations come within 0.04, about three standard errors.
func TestPermutationBaseline(t *testing.T) {
	s := Measure(predict([]float64{-1, -.5, 0, .3, .5, 1}, []float64{-.2, .1, -.3, .4, .05, .6}), nil).Shuffled
	if s.Retrained || s.Runs != permutations {
		t.Errorf("shuffled = %+v, want %d permutations", s, permutations)
	}
	wantNear(t, "Spearman p", s.Spearman.PValue, 0.12083333333333333, 0.04)
	wantNear(t, "sign accuracy p", s.SignAccuracy.PValue, 0.2, 0.04)
	wantNear(t, "mean Spearman", s.Spearman.Mean, 0, 0.05)
	wantNear(t, "mean sign accuracy", s.SignAccuracy.Mean, 3.0/5*4/6+2.0/5*2/6, 0.02)
}

func TestRetrainedBaseline(t *testing.T) {
	labels := []float64{-1, 0, 1}
	m := Measure(twelve(), []Shuffle{
		{labels, []float64{-1, 0, 1}}, {labels, []float64{1, 0, -1}}, {labels, []float64{3, 2, 1}},
		{labels, []float64{1}}, {labels, []float64{1, 2, math.NaN()}},
	})
	if s := m.Shuffled; !s.Retrained || s.Runs != 3 || *s.SignAccuracy != (Chance{Mean: 0.5, Low: 0, High: 1, PValue: 0.5}) {
		t.Errorf("shuffled = %+v with sign accuracy %+v", s, s.SignAccuracy)
	}
	wantNear(t, "mean Spearman", m.Shuffled.Spearman.Mean, -1.0/3, 1e-12)
	if !strings.Contains(m.Warnings[0], "left out 2 shuffles") {
		t.Errorf("warnings = %q, want the malformed shuffles", m.Warnings)
	}
}

func TestThinDataGivesWarningsAndValidJSON(t *testing.T) {
	for _, c := range []struct {
		p    []Prediction
		want string
	}{
		{nil, "sign accuracy is undefined"},
		{predict([]float64{0, 0}, []float64{.1, .2}), "sign accuracy is undefined"},
		{predict([]float64{1, -1}, []float64{0, 0}), "rank correlation is undefined"},
		{predict([]float64{-1}, []float64{-1}), "every label other than 0 points down"},
		{predict([]float64{1, -1}, []float64{1, -1}), "rests on 2 groups; an interval takes at least 8"},
		{predict([]float64{1, -1}, []float64{1, -1}), "false alarms are not measured"},
		{predict([]float64{1, -1, 1}, []float64{1, math.NaN(), math.Inf(1)}), `left out 2 pairs whose label or score is not a finite number, starting with "edit-1"`},
		{twelve(), "rests on 9 pairs with a label other than 0; at this accuracy, ±10 points takes about 65"},
		{twelve(), "not clearly above"},
		{twelve(), "rest on 3 pairs labelled 0; showing a rate under 5% takes at least 73"},
	} {
		m := Measure(c.p, nil)
		if got := strings.Join(m.Warnings, "\n"); !strings.Contains(got, c.want) {
			t.Errorf("warnings lack %q:\n%s", c.want, got)
		}
		if _, err := json.Marshal(Report{Metrics: m, Predictions: c.p}); err != nil {
			t.Errorf("%s: %v", c.want, err)
		}
	}
	if got := Measure(accurate(240), nil).Warnings; len(got) != 0 {
		t.Errorf("ample data got warnings: %q", got)
	}
}

func BenchmarkMeasure10000(b *testing.B) {
	p := accurate(10000)
	for b.Loop() {
		Measure(p, nil)
	}
}
