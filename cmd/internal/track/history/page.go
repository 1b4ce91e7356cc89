package history

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/internal/plain"
)

//go:embed page.html
var pageTemplate string

// A page holds each diff once, however many traits' charts lead to it.
type page struct {
	Sources string
	Rises   []riseRow
	// Present and Deleted have those that rose most first.
	Present, Deleted []*card
}

// A riseRow leads to the skill's card, and to the panel with its flagged line.
type riseRow struct {
	rise
	Card, Panel int
}

// A card is one skill, with a chart for each trait on which it moved.
type card struct {
	ID     int
	Charts []chart
	// Flat are the traits that have no chart.
	Flat   []chart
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

	before, after string
}

type figure struct {
	Trait   string
	Score   *float64
	Flagged bool
	Lines   []Line
}

// The plotting area, within the chart's view box of 640 by 150.
const left, right, top, bottom = 58.0, 624.0, 14.0, 120.0

// WriteHTML writes a self-contained page with a chart for each skill and trait,
// in which a point opens its diff. It has no script.
func WriteHTML(w io.Writer, traits []Trait) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"text":   plain.Line,
		"signed": Signed,
		"short":  func(commit string) string { return fmt.Sprintf("%.8s", commit) },
		"last":   func(points []point) point { return points[len(points)-1] },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, newPage(traits))
}

func newPage(traits []Trait) (p page) {
	type key struct {
		version *Version
		since   string
	}
	var cards []*card
	var sources []scoring.Source
	panels, cardOf := map[key]*panel{}, map[*Skill]*card{}
	for _, trait := range traits {
		sources = append(sources, trait.Source)
		for i, s := range trait.Skills { // in the same order for every trait
			if i == len(cards) {
				cards = append(cards, &card{ID: i})
			}
			c := cards[i]
			cardOf[s] = c
			c.Charts = append(c.Charts, newChart(trait.Name, s, func(v *Version, since, before, after string, f figure) int {
				k := key{v, since}
				if panels[k] == nil {
					panels[k] = &panel{Version: v, ID: len(panels), Since: since, before: before, after: after}
					c.Panels = append(c.Panels, panels[k])
				}
				panels[k].Figures = append(panels[k].Figures, f)
				return panels[k].ID
			}))
		}
	}
	p.Sources = scoring.Describe(sources)
	for _, r := range rises(traits) {
		row := riseRow{rise: r, Card: cardOf[r.Skill].ID}
		if r.Step != nil {
			row.Panel = panels[key{r.Step.Version, r.Step.Drift.Since}].ID
		}
		p.Rises = append(p.Rises, row)
	}
	byRise := func(a, b chart) int { return cmp.Compare(b.Rise(), a.Rise()) }
	for _, c := range cards {
		slices.SortStableFunc(c.Charts, byRise)
	}
	slices.SortStableFunc(cards, func(a, b *card) int { return byRise(a.Charts[0], b.Charts[0]) })
	for _, c := range cards {
		if c.dropFlatCharts(); c.Charts[0].Deleted {
			p.Deleted = append(p.Deleted, c)
		} else {
			p.Present = append(p.Present, c)
		}
	}
	return p
}

// dropFlatCharts leaves at least one chart, since its points lead to the diffs.
func (c *card) dropFlatCharts() {
	all := c.Charts
	c.Charts = nil
	for _, chart := range all {
		if slices.ContainsFunc(chart.Steps, func(s *Step) bool {
			return math.Abs(s.SkillLevel-chart.Level) >= leastRise || isSet(s.Flagged) || s.Drift != nil && isSet(s.Drift.Flagged)
		}) {
			c.Charts = append(c.Charts, chart)
		} else {
			c.Flat = append(c.Flat, chart)
		}
	}
	if len(c.Charts) == 0 {
		c.Charts, c.Flat = c.Flat[:1], c.Flat[1:]
	}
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
		p.Panel = link(step.Version, "", step.before, step.text, figure{trait, step.Score, isSet(step.Flagged), step.Lines})
		c.Points = append(c.Points, p)
		if d := step.Drift; d != nil && d.before != d.after {
			p.Class = map[bool]string{true: "flagged"}[isSet(d.Flagged)]
			p.Panel = link(step.Version, d.Since, d.before, d.after, figure{trait, &d.Score, isSet(d.Flagged), d.Lines})
			c.Drifts = append(c.Drifts, p)
		}
	}
	return c
}
