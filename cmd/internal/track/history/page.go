package history

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/traitvec/traitvec/internal/plain"
)

//go:embed page.html
var pageTemplate string

// A page holds each diff once, however many traits' charts lead to it.
type page struct {
	Traits []string
	Cards  []card
}

// A card is one skill, with a chart for each trait.
type card struct {
	Path   string
	Charts []chart
	Panels []*panel
}

type chart struct {
	*Skill
	Trait  string
	Ticks  []tick
	Points []point
	Drifts []point
}

type tick struct{ Y, Level float64 }

// A point is a step in a chart, or its drift.
type point struct {
	*Step
	X, Y  float64
	Class string
	Panel int
}

// A panel is what a point opens: a diff, under each trait's figures for it.
type panel struct {
	*Version
	ID int
	// Since is the commit that a drift starts from.
	Since   string
	Figures []figure
	Diff    []diffLine
}

type figure struct {
	Trait   string
	Score   *float64
	Flagged bool
}

// A diffLine is one line of a unified diff, with the CSS class that colours it.
type diffLine struct{ Class, Text string }

// The plotting area, within the chart's view box of 640 by 150.
const left, right, top, bottom = 58.0, 624.0, 14.0, 120.0

// WriteHTML writes a self-contained page with a chart for each skill and trait,
// in which a point opens its diff. It has no script.
func WriteHTML(w io.Writer, traits []Trait) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"text":   plain.Line,
		"signed": func(x float64) string { return fmt.Sprintf("%+.3f", x) },
		"short":  func(commit string) string { return fmt.Sprintf("%.8s", commit) },
		"last":   func(points []point) point { return points[len(points)-1] },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var p page
	type key struct {
		version *Version
		since   string
	}
	panels := map[key]*panel{}
	for _, trait := range traits {
		p.Traits = append(p.Traits, trait.Title())
		for i, s := range trait.Skills { // in the same order for every trait
			if i == len(p.Cards) {
				p.Cards = append(p.Cards, card{Path: s.Path})
			}
			c := &p.Cards[i]
			c.Charts = append(c.Charts, newChart(trait.Name, s, func(v *Version, since, before, after string, f figure) int {
				k := key{v, since}
				if panels[k] == nil {
					panels[k] = &panel{Version: v, ID: len(panels), Since: since, Diff: diff(before, after)}
					c.Panels = append(c.Panels, panels[k])
				}
				panels[k].Figures = append(panels[k].Figures, f)
				return panels[k].ID
			}))
		}
	}
	return t.Execute(w, p)
}

// newChart places a skill's steps, and calls link for the panel that each opens.
func newChart(trait string, s *Skill, link func(v *Version, since, before, after string, f figure) int) chart {
	low, high := s.span()
	y := func(level float64) float64 { return math.Round(bottom - (level-low)/(high-low)*(bottom-top)) }
	c := chart{Skill: s, Trait: trait}
	for _, level := range []float64{low, (low + high) / 2, high} {
		c.Ticks = append(c.Ticks, tick{y(level), level})
	}
	for i, step := range s.Steps {
		p := point{Step: step, X: math.Round(left + (right-left)*float64(i)/float64(max(1, len(s.Steps)-1))), Y: y(step.SkillLevel)}
		switch {
		case step.Unreadable != "":
			p.Class = "unreadable"
		case isSet(step.Flagged):
			p.Class = "flagged"
		case step.Baseline:
			p.Class = "baseline"
		case step.Change == deleted:
			p.Class = deleted
		}
		p.Panel = link(step.Version, "", step.before, step.text, figure{trait, step.Score, isSet(step.Flagged)})
		c.Points = append(c.Points, p)
		if d := step.Drift; d != nil && d.before != d.after {
			p.Class = map[bool]string{true: "flagged"}[isSet(d.Flagged)]
			p.Panel = link(step.Version, d.Since, d.before, d.after, figure{trait, &d.Score, isSet(d.Flagged)})
			c.Drifts = append(c.Drifts, p)
		}
	}
	return c
}

// diff returns a unified diff without its two file headers. Hidden characters
// are shown as escapes, and tabs stay.
func diff(before, after string) (lines []diffLine) {
	classes := map[byte]string{'+': "added", '-': "removed", '@': "hunk", '\\': "hunk", ' ': "same"}
	all := slices.Collect(strings.Lines(udiff.Unified("before", "after", before, after)))
	for _, line := range all[min(2, len(all)):] {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, part := range parts {
			parts[i] = plain.Line(part)
		}
		lines = append(lines, diffLine{classes[line[0]], strings.Join(parts, "\t")})
	}
	return lines
}
