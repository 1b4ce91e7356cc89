package dataset

import (
	"strings"
	"unicode"
)

// A Side says whether an edit added a passage or removed it.
type Side string

// The two sides of an edit.
const (
	Added   Side = "added"
	Removed Side = "removed"
)

// A Passage is a sentence, a heading, a table row or a line of code, with its
// whitespace collapsed and without its list marker. Show Source to a person,
// and give [Passage.Reading] to a model.
type Passage struct {
	// Side is set in the result of [Changes] and [Compare].
	Side Side `json:"side"`
	// Line is where the passage begins in the text that has it, counted from 1.
	Line int `json:"line"`
	// Text is Source, but that [Passages] puts "Never: " before an item in a list of what not to do.
	Text string `json:"text"`
	// Source is the passage in the file's own words.
	Source string `json:"source"`
	// Context is what [PassagesInContext] found above the passage.
	Context string `json:"context,omitempty"`
}

// Reading returns the text that a model reads.
func (p Passage) Reading() string {
	if p.Context == "" {
		return p.Text
	}
	return "[" + p.Context + "] " + p.Text
}

// An identity is the same for passages between which an edit is no change.
type identity struct{ setting, text string }

func (p Passage) identity() identity { return identity{p.setting(), p.Text} }

// setting is the context without its case, numbers and punctuation, so that
// renumbering a heading does not change all that stands under it.
func (p Passage) setting() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.Is(unicode.So, r) {
			return unicode.ToLower(r)
		}
		return -1
	}, p.Context)
}
