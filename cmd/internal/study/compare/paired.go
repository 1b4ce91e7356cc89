package compare

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/vector"
)

// Labelled holds what each of some vectors made of the same labelled pairs.
type Labelled struct {
	on string
	// predictions has none for a vector that cannot be tested.
	predictions [][]eval.Prediction
}

// HeldOut takes each vector's held-out predictions for one dataset, or none.
func HeldOut(predictions [][]eval.Prediction) *Labelled {
	return &Labelled{"held-out pairs", predictions}
}

// Scored takes labelled pairs, and rows of results among which are theirs.
func Scored(pairs []dataset.Pair, results [][]vector.Result) *Labelled {
	rows := map[string][]vector.Result{}
	for _, row := range results {
		rows[row[0].ID] = row
	}
	l := &Labelled{on: "given pairs"}
	for _, p := range pairs {
		for i, r := range rows[p.ID] {
			if i == len(l.predictions) {
				l.predictions = append(l.predictions, nil)
			}
			l.predictions[i] = append(l.predictions[i], eval.Prediction{Group: p.Group, Label: p.Label, Score: r.Score, Flagged: r.Flagged})
		}
	}
	return l
}

// Paired tests B against A, on pairs that both scored.
type Paired struct {
	// On is "held-out pairs" or "given pairs".
	On    string `json:"on"`
	Pairs int    `json:"pairs"`
	// Differences leaves out a metric that either vector lacks.
	Differences []Difference `json:"differences"`
}

// A Difference is B's figure less A's, with its 95% interval and the two-sided p-value of there being none.
type Difference struct {
	Metric     string  `json:"metric"`
	A          float64 `json:"a"`
	B          float64 `json:"b"`
	Difference float64 `json:"difference"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	P          float64 `json:"p_value"`
	N          int     `json:"n"`
	Groups     int     `json:"groups"`
}

// test sets a vector against the first. Each metric is a mean of what the pairs earn, so one test serves all.
func (l *Labelled) test(other int) *Paired {
	if l == nil || other >= len(l.predictions) || len(l.predictions[0]) == 0 || len(l.predictions[0]) != len(l.predictions[other]) {
		return nil
	}
	a, b := l.predictions[0], l.predictions[other]
	paired := &Paired{On: l.on, Pairs: len(a), Differences: []Difference{}}
	for _, m := range []struct {
		name  string
		span  float64 // of the metric's range
		earns func([]eval.Prediction) []float64
	}{
		{"sign_accuracy", 1, each(func(p eval.Prediction) (counts, is bool) { return p.Label != 0, p.Label*p.Score > 0 })},
		{"spearman", 2, rankAgreement},
		{"caught", 1, flags(1)}, {"false_alarms", 1, flags(0)}, {"flagged_downward", 1, flags(-1)},
	} {
		if d, ok := difference(a, m.earns(a), m.earns(b)); ok {
			if m.span == 1 { // n pairs cannot rule out disagreements that are rarer than 3 in n
				d.Low, d.High = min(d.Low, d.Difference-3/float64(d.N)), max(d.High, d.Difference+3/float64(d.N))
			}
			d.Metric, d.Low, d.High = m.name, max(d.Low, -m.span), min(d.High, m.span)
			paired.Differences = append(paired.Differences, d)
		}
	}
	return paired
}

// each makes a share: a pair earns 1 or 0, or NaN if it does not count.
func each(judge func(eval.Prediction) (counts, is bool)) func([]eval.Prediction) []float64 {
	return func(all []eval.Prediction) []float64 {
		earned := make([]float64, len(all))
		for i, p := range all {
			if counts, is := judge(p); !counts {
				earned[i] = math.NaN()
			} else if is {
				earned[i] = 1
			}
		}
		return earned
	}
}

func flags(sign int) func([]eval.Prediction) []float64 {
	return each(func(p eval.Prediction) (counts, is bool) {
		counts = cmp.Compare(p.Label, 0) == sign && p.Flagged != nil
		return counts, counts && *p.Flagged
	})
}

// rankAgreement gives each pair 1 − (x − y)²/2, for the standardized ranks of its label and score. The mean is Spearman's ρ.
func rankAgreement(all []eval.Prediction) []float64 {
	var labels, scores []float64
	for _, p := range all {
		labels, scores = append(labels, p.Label), append(scores, p.Score)
	}
	x, y := standardRanks(labels), standardRanks(scores)
	for i := range x {
		x[i] = 1 - (x[i]-y[i])*(x[i]-y[i])/2
	}
	return x
}

// standardRanks averages ties, and is NaN if all are tied.
func standardRanks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, v := range values {
		below, _ := slices.BinarySearch(sorted, v)
		through, _ := slices.BinarySearch(sorted, math.Nextafter(v, math.Inf(1)))
		ranks[i] = float64(below + through)
	}
	mean, spread := stat.PopMeanStdDev(ranks, nil)
	floats.AddConst(-mean, ranks)
	floats.Scale(1/spread, ranks)
	return ranks
}

// A group is the sum of what B earns over A on its n pairs.
type group struct{ gain, n float64 }

func difference(pairs []eval.Prediction, a, b []float64) (d Difference, ok bool) {
	var groups []group
	places := map[string]int{}
	for i, p := range pairs {
		if math.IsNaN(a[i] + b[i]) {
			continue
		}
		if _, known := places[p.Group]; !known || p.Group == "" {
			places[p.Group], groups = len(groups), append(groups, group{})
		}
		g := &groups[places[p.Group]]
		g.gain, g.n = g.gain+b[i]-a[i], g.n+1
		d.A, d.B, d.N = d.A+a[i], d.B+b[i], d.N+1
	}
	if d.N == 0 {
		return d, false
	}
	d.A, d.B, d.Groups = d.A/float64(d.N), d.B/float64(d.N), len(groups)
	d.Difference = d.B - d.A
	d.P, d.Low, d.High = swapTest(groups)
	return d, true
}

// swapTest asks whether A and B could be swapped within any groups. Swapping a set of groups
// gives as large a difference just if that set's own mean gain is at most 0. So the sets' means
// give the p-value, and their central 95% are the differences that the test does not reject.
// It takes every set of up to 13 groups, and else as many random ones. Swapping none counts on both sides.
func swapTest(groups []group) (p, low, high float64) {
	const enumerated, rounding = 13, 1e-12
	sets, random := 1<<min(len(groups), enumerated), rand.New(rand.NewPCG(1, 2))
	var means []float64
	for set := 1; set < sets; set++ {
		var sum group
		bits := uint64(set)
		for i, g := range groups {
			if len(groups) > enumerated && i%64 == 0 {
				bits = random.Uint64()
			}
			if bits>>(i%64)&1 == 1 {
				sum.gain, sum.n = sum.gain+g.gain, sum.n+g.n
			}
		}
		if sum.n > 0 {
			means = append(means, sum.gain/sum.n)
		}
	}
	slices.Sort(means)
	negative, _ := slices.BinarySearch(means, -rounding)
	notPositive, _ := slices.BinarySearch(means, rounding)
	p = min(1, 2*float64(sets-max(negative, len(means)-notPositive))/float64(sets))
	tail := sets/40 - (sets - len(means))
	if tail < 0 {
		return p, math.Inf(-1), math.Inf(1)
	}
	return p, means[tail], means[len(means)-1-tail]
}
