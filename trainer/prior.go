package trainer

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/trainer/ridge"
)

// readerAlphas is where alpha is looked for when there is a prior. The largest all but keeps the prior.
var readerAlphas = []float64{0.2, 1, 5, 1000}

// unvalidatedAlpha serves when there are too few groups to choose.
const unvalidatedAlpha = 1

// A prior is the reader's own direction for a claim. The regression fits only
// what the labels say beyond it, so it shrinks toward the prior and not toward 0.
type prior struct {
	rise, relevance []float64
	// scores and relevant are what the prior alone makes of each row.
	scores, relevant []float64
}

// readsClaim reports whether the embedder is the reader, and judges the claim.
func readsClaim(id embed.Identity, claim string) bool {
	_, _, ok := reader.Direction(claim, id.Instruction, id.Dimensions)
	return ok && id.Pooling == reader.Pooling
}

// setPrior needs the diffs embedded.
func (rows *design) setPrior(id embed.Identity, claim string) {
	p := &prior{}
	p.rise, p.relevance, _ = reader.Direction(claim, id.Instruction, id.Dimensions)
	rows.prior = p
	alone, x := rows.vector(ridge.Model{}), make([]float64, id.Dimensions)
	for _, diff := range rows.diffs {
		diff.Vector(x)
		p.scores, p.relevant = append(p.scores, alone.Apply(diff).Score), append(p.relevant, floats.Dot(x, p.relevance))
	}
}

// beyond returns the targets less the prior's part in them.
func beyond(targets, known []float64) []float64 {
	return floats.SubTo(make([]float64, len(targets)), targets, known[:len(targets)])
}

// plus returns the prior's weights plus the fitted ones, if there are any.
func plus(known, fitted []float64) []float64 {
	sum := slices.Clone(known)
	if fitted != nil {
		floats.Add(sum, fitted)
	}
	return sum
}

// around turns a regression on the labels into one around the prior.
func (p *prior) around(problem *ridge.Problem) {
	problem.Y, problem.Second = beyond(problem.Y, p.scores), beyond(problem.Second, p.relevant)
	without, predict := problem.Without, problem.Predict
	problem.Without = func(groups []int) ridge.Change {
		change := without(groups)
		for i, t := range change.Second {
			change.Second[i].Value -= p.relevant[t.Row]
		}
		return change
	}
	problem.Predict = func(m ridge.Model, pairs []int) []float64 {
		scores := predict(m, pairs)
		for i, pair := range pairs {
			scores[i] -= p.scores[pair]
		}
		return scores
	}
	others := problem.Others
	problem.Others = nil
	for _, labels := range others {
		problem.Others = append(problem.Others, beyond(labels, p.scores))
	}
}

// baseline shows what the pairs add to the claim.
func (p *prior) baseline(pairs []dataset.Pair) eval.Baseline {
	var predictions []eval.Prediction
	for i, pair := range pairs {
		predictions = append(predictions, eval.Prediction{Group: pair.Group, Label: pair.Label, Score: p.scores[i]})
	}
	m := eval.Measure(predictions, nil)
	return eval.Baseline{Name: "Claim alone", SignAccuracy: m.SignAccuracy, Spearman: m.Spearman, Detail: "the reader with no pairs"}
}

func unvalidatedNote(pairs int) string {
	return fmt.Sprintf("Nothing was validated: the vector rests on the reader's own reading of the claim, and %d labelled pairs. "+
		"Pairs in %d or more groups would measure it.", pairs, minGroups)
}
