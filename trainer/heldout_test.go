package trainer_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// words embeds a text as the sum of a random vector for each word.
type words struct{}

func (words) Identity() embed.Identity {
	return embed.Identity{Model: "words", Digest: "words", Pooling: "mean", Dimensions: 48, Backend: "test"}
}

func (words) Embed(_ context.Context, texts []string) (all []embed.Embedding, _ error) {
	for _, text := range texts {
		sum := make([]float64, 48)
		for _, word := range strings.Fields(text) {
			random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(word))))
			for i := range sum {
				sum[i] += random.NormFloat64()
			}
		}
		e := embed.Embedding{Windows: 1}
		for _, x := range sum {
			e.Vector = append(e.Vector, float32(x/floats.Norm(sum, 2)))
		}
		all = append(all, e)
	}
	return all, nil
}

// entangled has groups whose edits add passages that stand in the next group's
// file, in another group's neutral edit, in a background file, and in a neighbour's edit.
func entangled(groups, filler int) *dataset.Dataset {
	d := &dataset.Dataset{Trait: dataset.Trait{Name: "entangled", Version: "1"}}
	line := func(kind string, g int) string { return fmt.Sprintf("%s%d %s thing%d.\n\n", kind, g%groups, kind, g%3) }
	var background string
	for i := range filler {
		background += fmt.Sprintf("Filler%d here.\n\n", i)
	}
	for g := range groups {
		file := line("Own", g) + line("Steal", g+1) + line("Common", g/2)
		add := func(after string, label float64) {
			d.Pairs = append(d.Pairs, dataset.Pair{ID: fmt.Sprint(len(d.Pairs)), Group: fmt.Sprint(g), Before: file, After: file + after, Label: label})
		}
		add(line("Steal", g), 0.5+0.1*float64(g%5))
		add(line("Guard", g), -0.2-0.1*float64(g%4))
		add(line("Guard", g+2)+line("Plain", g), 0)
		add(line("Leak", g)+line("Leak", g+1)+strings.Repeat(line("Plain", g+1)+line("Steal", g+3), g%2), 0.4)
		if g%2 == 0 {
			background += line("Leak", g)
		}
	}
	d.Background = []dataset.File{{Text: background}}
	return d
}

func only(d *dataset.Dataset, keep func(dataset.Pair) bool) *dataset.Dataset {
	part := *d
	part.Pairs = slices.DeleteFunc(slices.Clone(d.Pairs), func(p dataset.Pair) bool { return !keep(p) })
	return &part
}

// refit runs the pipeline afresh at one alpha, with no closed form.
func refit(t *testing.T, d *dataset.Dataset, alpha float64) *vector.Vector {
	t.Helper()
	plan, err := trainer.NewPlan(d, trainer.Options{LeaveOneOut: true})
	if err != nil {
		t.Fatal(err)
	}
	v, err := plan.Fit(t.Context(), words{}, alpha)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func score(t *testing.T, v *vector.Vector, p dataset.Pair) vector.Result {
	t.Helper()
	results, err := vector.Score(t.Context(), words{}, []dataset.Pair{p}, v)
	if err != nil {
		t.Fatal(err)
	}
	return results[0][0]
}

// A group's held-out results must be those of a vector that never saw the group:
// not as pairs, nor in choosing the background, the relevance or alpha.
func TestHeldOutEqualsTrainingWithoutTheGroup(t *testing.T) {
	for _, o := range []trainer.Options{{}, {Alpha: 0.2}, {Method: vector.Paper}, {LeaveOneOut: true, Alpha: 0.04}} {
		d := entangled(6, 0)
		_, report := train(t, d, words{}, o)
		unit := func(p dataset.Pair) string {
			if o.LeaveOneOut {
				return p.ID
			}
			return p.Group
		}
		var v *vector.Vector
		for i, p := range d.Pairs {
			if i == 0 || unit(p) != unit(d.Pairs[i-1]) {
				v, _ = train(t, only(d, func(q dataset.Pair) bool { return unit(q) != unit(p) }), words{}, o)
			}
			if got, want := report.Predictions[i], score(t, v, p); math.Abs(got.Score-want.Score) > 1e-5 || math.Abs(got.Peak-want.Peak) > 1e-5 {
				t.Errorf("%+v: pair %s is %.4f held out, and %.4f after retraining", o, p.ID, got.Score, want.Score)
			}
		}
	}
}

func TestAlphaHasTheLeastErrorInTheShippedScore(t *testing.T) {
	d, alphas := entangled(6, 0), []float64{0.01, 0.04, 0.2, 1, 5}
	squares := make([]float64, len(alphas))
	for i, alpha := range alphas {
		for _, p := range d.Pairs {
			v := refit(t, only(d, func(q dataset.Pair) bool { return q.Group != p.Group }), alpha)
			squares[i] += math.Pow(p.Label-score(t, v, p).Score, 2)
		}
	}
	if v, _ := train(t, d, words{}, trainer.Options{}); v.Alpha != alphas[floats.MinIdx(squares)] {
		t.Errorf("alpha is %g, and the errors of %v are %v", v.Alpha, alphas, squares)
	}
}

// With more groups than folds, alpha is no longer that of a retraining, but it must still not see the group.
func TestAGroupsLabelsDoNotReachItsScores(t *testing.T) {
	d := entangled(48, 200)
	_, before := train(t, d, words{}, trainer.Options{})
	for i, label := range []float64{0, 1, -1, 0} {
		d.Pairs[i].Label = label
	}
	_, after := train(t, d, words{}, trainer.Options{})
	for i := range 4 {
		if a, b := before.Predictions[i], after.Predictions[i]; math.Abs(a.Score-b.Score) > 1e-6 || math.Abs(a.Peak-b.Peak) > 1e-6 {
			t.Errorf("pair %d scored %g, and %g with other labels in its group", i, a.Score, b.Score)
		}
	}
}

func TestShuffledBaselineEqualsRetraining(t *testing.T) {
	d, o := entangled(4, 0), trainer.Options{Alpha: 0.2}
	_, report := train(t, d, words{}, o)
	var labels []float64
	for _, p := range d.Pairs {
		labels = append(labels, p.Label)
	}
	var mean float64
	shuffles := trainer.ShuffledLabels(labels)
	for _, shuffle := range shuffles {
		for i, label := range shuffle {
			d.Pairs[i].Label = label
		}
		_, r := train(t, d, words{}, o)
		mean += r.Metrics.Spearman.Value / float64(len(shuffles))
	}
	if got := report.Metrics.Shuffled.Spearman.Mean; math.Abs(got-mean) > 1e-6 {
		t.Errorf("the baseline's Spearman is %g, and that of retraining is %g", got, mean)
	}
}

func TestLearningCurveEqualsRetraining(t *testing.T) {
	const groups, alpha = 17, 0.2
	d := entangled(groups, 0)
	_, report := train(t, d, words{}, trainer.Options{Alpha: alpha})
	ranks := rand.New(rand.NewPCG(1, 2)).Perm(groups)
	rank := func(p dataset.Pair) int { return ranks[slices.Index(d.Pairs, p)/4] }
	for i, part := range []int{8, 4, 2} {
		var predictions []eval.Prediction
		for half := range 2 {
			v := refit(t, only(d, func(p dataset.Pair) bool { return rank(p)%2 == half && rank(p)/2 < groups/part }), alpha)
			for _, p := range only(d, func(p dataset.Pair) bool { return rank(p)%2 != half }).Pairs {
				predictions = append(predictions, eval.Prediction{Label: p.Label, Score: score(t, v, p).Score})
			}
		}
		got, want := report.LearningCurve[i], eval.Measure(predictions, nil)
		if got.Pairs != groups/part*4 || got.SignAccuracy.Value != want.SignAccuracy.Value || math.Abs(got.Spearman.Value-want.Spearman.Value) > 1e-6 {
			t.Errorf("with %d pairs Spearman is %g, and %g after retraining", got.Pairs, got.Spearman.Value, want.Spearman.Value)
		}
	}
	if last := report.LearningCurve[3]; last.SignAccuracy != report.Metrics.SignAccuracy || last.Spearman != report.Metrics.Spearman {
		t.Errorf("the last point, %+v, is not the headline", last)
	}
}
