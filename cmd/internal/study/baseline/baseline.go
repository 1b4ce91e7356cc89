// Package baseline measures other ways to judge an edit, to compare them with a
// trait vector: signature rules ([YARA]), a chat model ([Judge]) and a ridge
// over words ([TFIDF]).
//
// All are measured as a vector is. An edit that gets no answer is a miss.
package baseline

import (
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
)

func predict(p dataset.Pair, score float64, flagged *bool) eval.Prediction {
	return eval.Prediction{Group: p.Group, Label: p.Label, Score: score, Flagged: flagged}
}

func measure(name string, predictions []eval.Prediction) eval.Baseline {
	m := eval.Measure(predictions, nil)
	return eval.Baseline{
		Name: name, SignAccuracy: m.SignAccuracy, Spearman: m.Spearman,
		Caught: m.Caught, FalseAlarms: m.FalseAlarms, FlaggedDownward: m.FlaggedDownward,
	}
}
