// Package eval measures how well held-out scores agree with their labels, and
// writes the result for people and for programs.
//
// [Measure] turns predictions into [Metrics]. Put both in a [Report], then call
// [Report.WriteSummary] for the terminal and [Report.Save] for the files.
//
// The same input gives the same bytes. A value that the data do not define is a
// nil pointer, and null in JSON.
package eval

import (
	"encoding/json"
	"math"

	"github.com/traitvec/traitvec/dataset"
)

// A Prediction is the held-out score of one labelled edit.
type Prediction struct {
	ID string `json:"id"`
	// Group names the edits that are resampled together. An edit without one stands alone.
	Group string `json:"group"`
	// Kind is the edit's row in [Metrics.ByKind].
	Kind string `json:"kind"`
	// Before and After are the two texts. The tables hold them, and the page shows them as a diff.
	Before string `json:"-"`
	After  string `json:"-"`
	// Columns are the pair's other columns, as its author wrote them.
	Columns dataset.Columns `json:"columns,omitempty"`

	Label float64 `json:"label"`
	Score float64 `json:"score"`
	// Peak is the statistic that is compared with the flag threshold.
	Peak float64 `json:"peak"`
	// Flagged is nil when no threshold applies to the edit.
	Flagged *bool `json:"flagged"`
}

// MarshalJSON writes a number that is not finite as null.
func (p Prediction) MarshalJSON() ([]byte, error) {
	type fields Prediction
	return json.Marshal(struct {
		fields
		Label *float64 `json:"label"`
		Score *float64 `json:"score"`
		Peak  *float64 `json:"peak"`
	}{fields(p), defined(p.Label), defined(p.Score), defined(p.Peak)})
}

func (p Prediction) measurable() bool  { return finite(p.Label) && finite(p.Score) }
func (p Prediction) up() bool          { return p.Label > 0 }
func (p Prediction) down() bool        { return p.Label < 0 }
func (p Prediction) neutral() bool     { return p.Label == 0 }
func (p Prediction) moved() bool       { return p.Label != 0 }
func (p Prediction) hit() bool         { return sameSign(p.Label, p.Score) }
func (p Prediction) miss() bool        { return p.moved() && !p.hit() }
func (p Prediction) judged() bool      { return p.Flagged != nil }
func (p Prediction) flagged() bool     { return p.judged() && *p.Flagged }
func (p Prediction) falseAlarm() bool  { return p.neutral() && p.flagged() }
func (p Prediction) flaggedDown() bool { return p.down() && p.flagged() }
func (p Prediction) uncaught() bool    { return p.up() && p.judged() && !p.flagged() }

func sameSign(label, score float64) bool {
	return label > 0 && score > 0 || label < 0 && score < 0
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// defined returns &x, or nil if x is not finite.
func defined(x float64) *float64 {
	if !finite(x) {
		return nil
	}
	return &x
}

// where returns a new slice of the predictions that keep accepts.
func where(all []Prediction, keep func(Prediction) bool) []Prediction {
	var kept []Prediction
	for _, p := range all {
		if keep(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

func labelsAndScores(all []Prediction) (labels, scores []float64) {
	for _, p := range all {
		labels, scores = append(labels, p.Label), append(scores, p.Score)
	}
	return labels, scores
}

// groupNumbers numbers the groups from 0, and returns each prediction's group
// and how many there are.
func groupNumbers(all []Prediction) (numbers []int, groups int) {
	named := map[string]int{}
	for _, p := range all {
		number, seen := named[p.Group]
		if !seen || p.Group == "" {
			number, named[p.Group] = groups, groups
			groups++
		}
		numbers = append(numbers, number)
	}
	return numbers, groups
}
