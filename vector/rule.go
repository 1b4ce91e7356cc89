package vector

import (
	"cmp"
	"fmt"

	"github.com/traitvec/traitvec/dataset"
)

// A Rule names the choices that the method Passages makes around the weights.
// Each is defined in docs/training.md.
type Rule struct {
	Passages  string `json:"passages"`
	Rewording string `json:"rewording"`
	Pooling   string `json:"pooling"`
	Peak      string `json:"peak"`
}

// Stored vectors are scored by these names for ever, so a better way is a new entry.
var (
	// A splitter cuts a text into passages.
	splitters = map[string]func(text string) []dataset.Passage{
		"sentences/1": dataset.Passages,
		"context/1":   dataset.PassagesInContext,
	}
	// A matcher sorts the changed passages into changes. It is given all those of the text after the edit too.
	matchers = map[string]matcher{
		"word-overlap/0.5": {match: matchRewordings},
		"restatements/1":   {match: matchRestatements, witnesses: maxWitnesses},
	}
	// A pooling gives each change's weight, and the divisor of their sum.
	poolings = map[string]func([]change) (weights []float64, divisor float64){
		"relevance-weighted/0.05": relevanceWeighted,
		"dead-zone/1":             deadZone,
	}
	// A peak is the statistic by which one change is flagged.
	peaks = map[string]func(change) float64{
		"rise*relevance^3": relevantRise,
		"gain+loss/1":      gainAndLoss,
	}
)

type matcher struct {
	match func(changed, after []dataset.Passage) matching
	// witnesses is the most that it gives to one change.
	witnesses int
}

// A matching gives each changed passage the number of its change, of which there are changes.
type matching struct {
	change  []int
	changes int
	// witnesses are passages of the text after the edit that may say again what a change removes.
	witnesses []witness
}

type witness struct {
	text   string
	change int
}

// A change is what one trait makes of an added passage, a removed one, or a rewording.
type change struct {
	// added and removed are the weights' products with the embeddings, or 0.
	added, removed float64
	relevance      float64
	// standing is the lowest such product among its witnesses, and at most 0.
	standing float64
}

func (c change) rise() float64 { return c.added - c.removed }

// RuleFor returns a method's first rule, which is that of vectors trained on
// plain embeddings. Paper has the zero Rule.
func RuleFor(m Method) Rule {
	if m == Paper {
		return Rule{}
	}
	return Rule{"sentences/1", "word-overlap/0.5", "relevance-weighted/0.05", "rise*relevance^3"}
}

// ReaderRule returns the rule of vectors that are trained on the reader.
func ReaderRule() Rule { return Rule{"context/1", "restatements/1", "dead-zone/1", "gain+loss/1"} }

// Split cuts a text into passages. It returns none for a rule that is unknown, or has no passages.
func (r Rule) Split(text string) []dataset.Passage {
	if split := splitters[r.Passages]; split != nil {
		return split(text)
	}
	return nil
}

func (r Rule) validate(m Method) error {
	known := splitters[r.Passages] != nil && matchers[r.Rewording].match != nil && poolings[r.Pooling] != nil && peaks[r.Peak] != nil
	if m == Passages && !known || m == Paper && r != (Rule{}) {
		return fmt.Errorf("the rule %v is unknown to this traitvec; upgrade traitvec", r)
	}
	return m.validate()
}

// rule is v.Rule, but that a vector which was made in code need not name the first rule.
func (v *Vector) rule() Rule {
	if v.Method == Paper {
		return Rule{}
	}
	return cmp.Or(v.Rule, RuleFor(Passages))
}
