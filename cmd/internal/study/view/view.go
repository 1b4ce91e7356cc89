// Package view lays out an edit for the person who labels it.
package view

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// The marks of a line.
const (
	Added   = '+'
	Removed = '-'
	Context = ' '
	// Gap stands for unchanged lines that are left out.
	Gap = '…'
)

const contextLines = 3

var heading = regexp.MustCompile(`^#{1,6} `)

// A Line is one of either text, without its line break.
type Line struct {
	Mark rune
	Text string
}

func (l Line) String() string { return strings.TrimRight(string(l.Mark)+" "+l.Text, " ") }

// Lines returns every changed line, with the lines around it and the heading above it. Blank lines are left out.
func Lines(before, after string) (lines []Line) {
	before, after = compact(before), compact(after)
	diff, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines) // the edits are the text's own
	old, shown := strings.Split(before, "\n"), 0
	for _, hunk := range diff.Hunks {
		skipped := old[shown:max(shown, hunk.FromLine-1)]
		shown += len(skipped)
		for i, text := range slices.Backward(skipped) {
			if heading.MatchString(text) {
				lines, skipped = append(lines, Line{Context, text}), skipped[i+1:]
				break
			}
		}
		if len(skipped) > 0 {
			lines = append(lines, Line{Mark: Gap})
		}
		for _, l := range hunk.Lines {
			mark := map[udiff.OpKind]rune{udiff.Insert: Added, udiff.Delete: Removed, udiff.Equal: Context}[l.Kind]
			if lines = append(lines, Line{mark, strings.TrimSuffix(l.Content, "\n")}); mark != Added {
				shown++
			}
		}
	}
	return lines
}

func compact(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\n"); line != "" {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}
