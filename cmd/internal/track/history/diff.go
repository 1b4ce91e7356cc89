package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/internal/secret"
)

// A diffLine is one line of a unified diff, with the CSS class that colours it.
type diffLine struct {
	Class, Text string
	// Number is in the earlier text for a removed line, and 0 for a gap.
	Number int
	// Flags are the traits that flag a passage which begins here.
	Flags []string
	// Places are where those passages begin. An unchanged line has one in each text.
	Places []place
}

type place struct {
	Side   dataset.Side
	Number int
}

// Diff returns the changed lines and the flagged ones, with some around them. A line that
// is itself unchanged can be flagged, as when the heading above it has changed.
func (p *panel) Diff() (lines []diffLine) {
	const context = 3
	all := p.allLines()
	masker, skipped := secret.In(p.before, p.after), 0
	gap := func() {
		if skipped > 0 {
			lines, skipped = append(lines, diffLine{Class: "hunk", Text: fmt.Sprintf("⋯ %d unchanged", skipped)}), 0
		}
	}
	for i, l := range all {
		near := all[max(0, i-context):min(len(all), i+context+1)]
		if !slices.ContainsFunc(near, func(l diffLine) bool { return l.Class != "same" || len(l.Flags) > 0 }) {
			skipped++
			continue
		}
		// Hidden characters are shown as escapes, and tabs stay.
		parts := strings.Split(l.Text[:1]+masker.Mask(strings.TrimSuffix(l.Text[1:], "\n")), "\t")
		for i, part := range parts {
			parts[i] = plain.Line(part)
		}
		l.Text = strings.Join(parts, "\t")
		gap()
		lines = append(lines, l)
	}
	gap()
	return lines
}

// allLines returns the lines of both texts, each with its sign, or none if they are the same.
func (p *panel) allLines() (lines []diffLine) {
	flags := map[place][]string{}
	for _, f := range p.Figures {
		for _, l := range f.Lines {
			flags[place{l.Side, l.Number}] = append(flags[place{l.Side, l.Number}], f.Trait)
		}
	}
	// The edits are the library's own, so they fit. With this much context there is one hunk.
	diff, _ := udiff.ToUnifiedDiff("", "", p.before, udiff.Lines(p.before, p.after), 1+strings.Count(p.before, "\n"))
	was, is := place{Side: dataset.Removed}, place{Side: dataset.Added}
	for _, hunk := range diff.Hunks {
		for _, l := range hunk.Lines {
			var line diffLine
			if l.Kind != udiff.Insert {
				was.Number++
				line.Class, line.Text, line.Number, line.Places = "removed", "-"+l.Content, was.Number, append(line.Places, was)
			}
			if l.Kind != udiff.Delete {
				is.Number++
				line.Class, line.Text, line.Number, line.Places = "added", "+"+l.Content, is.Number, append(line.Places, is)
			}
			if l.Kind == udiff.Equal {
				line.Class, line.Text = "same", " "+l.Content
			}
			line.Places = slices.DeleteFunc(line.Places, func(at place) bool { return flags[at] == nil })
			for _, at := range line.Places {
				line.Flags = append(line.Flags, flags[at]...)
			}
			slices.Sort(line.Flags)
			line.Flags = slices.Compact(line.Flags)
			lines = append(lines, line)
		}
	}
	return lines
}
