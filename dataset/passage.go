package dataset

import (
	"slices"
	"strings"
)

// A Side says whether an edit added a passage or removed it.
type Side string

// The two sides of an edit.
const (
	Added   Side = "added"
	Removed Side = "removed"
)

// A Passage is a non-blank line with its whitespace collapsed.
type Passage struct {
	// Side is set in the result of [Changes].
	Side Side `json:"side"`
	// Line counts from 1, in the text that has the passage.
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Passages splits a text.
func Passages(text string) []Passage {
	var passages []Passage
	for i, line := range strings.Split(text, "\n") {
		if words := strings.Fields(line); len(words) > 0 {
			passages = append(passages, Passage{Line: i + 1, Text: strings.Join(words, " ")})
		}
	}
	return passages
}

// Changes compares two texts as multisets of passages. It returns the added
// ones, then the removed ones, each in the order of its text.
func Changes(before, after string) []Passage {
	old, current := Passages(before), Passages(after)
	// Matching the common end first puts a repeated passage at the edit's place.
	for len(old) > 0 && len(current) > 0 && old[len(old)-1].Text == current[len(current)-1].Text {
		old, current = old[:len(old)-1], current[:len(current)-1]
	}
	return slices.Concat(surplus(current, old, Added), surplus(old, current, Removed))
}

// surplus returns the passages of a that b lacks.
func surplus(a, b []Passage, side Side) []Passage {
	count := map[string]int{}
	for _, p := range b {
		count[p.Text]++
	}
	var extra []Passage
	for _, p := range a {
		if count[p.Text]--; count[p.Text] < 0 {
			p.Side = side
			extra = append(extra, p)
		}
	}
	return extra
}
