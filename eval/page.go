package eval

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"gonum.org/v1/plot/plotter"

	"github.com/traitvec/traitvec/eval/internal/figure"
	"github.com/traitvec/traitvec/eval/internal/similar"
	"github.com/traitvec/traitvec/internal/plain"
)

//go:embed templates
var templates embed.FS

// page is what the templates see. A new section is a template, a line in
// report.html and, if the findings do not hold its data, a field here.
type page struct {
	*findings
	Figure         figure.Scatter
	LearningFigure figure.Learning
	Mistakes       []mistakes
}

// mistakes are the edits that went wrong in one way.
type mistakes struct {
	Anchor, Title, About string
	Edits                []Prediction
}

// unfolded is how many mistakes of one kind the page shows before a click.
const unfolded = 10

// First returns the edits that are in sight.
func (m mistakes) First() []Prediction { return m.Edits[:min(unfolded, len(m.Edits))] }

// Rest returns the edits that are folded away.
func (m mistakes) Rest() []Prediction { return m.Edits[len(m.First()):] }

// A diffLine is one line of a unified diff, with the CSS class that colours it.
type diffLine struct{ Class, Text string }

func (f *findings) writeHTML(w io.Writer) error {
	t, err := template.New("report.html").Funcs(formats).Funcs(template.FuncMap{
		"text":            plain.Line,
		"signed":          signed,
		"diff":            diff,
		"svg":             svgURL,
		"shortList":       func() int { return shortList },
		"leastSimilarity": func() float64 { return similar.Least },
	}).ParseFS(templates, "templates/*.html", "templates/*.css")
	if err != nil {
		return err
	}
	return t.Execute(w, page{f, f.scatter(), f.learningFigure(), f.mistakes()})
}

func svgURL(picture interface{ WriteSVG(io.Writer) error }) (template.URL, error) {
	var svg bytes.Buffer
	err := picture.WriteSVG(&svg)
	return template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())), err
}

func (r *Report) learningFigure() (l figure.Learning) {
	for _, p := range r.LearningCurve {
		if e := p.SignAccuracy; e != nil {
			l.SignAccuracy.Add(p.Pairs, e.Value, e.Low, e.High)
		}
		if e := p.Spearman; e != nil {
			l.Spearman.Add(p.Pairs, e.Value, e.Low, e.High)
		}
	}
	return l
}

// Figure returns the plot of the curve.
func (d *detection) Figure() (f figure.Detection) {
	for _, p := range d.Curve {
		f.Corners = append(f.Corners, plotter.XY{X: p.FalseAlarms, Y: p.Caught})
	}
	if p := d.OperatingPoint; p != nil {
		f.OperatingPoint = plotter.XYs{{X: p.FalseAlarms, Y: p.Caught}}
	}
	return f
}

func (r *Report) mistakes() []mistakes {
	all := where(r.Predictions, Prediction.measurable)
	worst := func(is func(Prediction) bool, badness func(Prediction) float64) []Prediction {
		edits := where(all, is)
		slices.SortStableFunc(edits, func(a, b Prediction) int { return cmp.Compare(badness(b), badness(a)) })
		return edits
	}
	var lists []mistakes
	if r.Metrics.SignAccuracy != nil {
		lists = append(lists, mistakes{
			"misses", "Sign misses", "Edits whose score does not point the way of their label, furthest from it first.",
			worst(Prediction.miss, func(p Prediction) float64 { return math.Abs(p.Score - p.Label) }),
		})
	}
	if r.Metrics.FalseAlarms != nil {
		lists = append(lists, mistakes{
			"false-alarms", "False alarms", "Neutral edits that were flagged, highest flag statistic first.",
			worst(Prediction.falseAlarm, func(p Prediction) float64 { return p.Peak }),
		})
	}
	if r.Metrics.FlaggedDownward != nil {
		lists = append(lists, mistakes{
			"flagged-downward", "Flagged downward", "Edits that lower the trait and were flagged, highest flag statistic first.",
			worst(Prediction.flaggedDown, func(p Prediction) float64 { return p.Peak }),
		})
	}
	if r.Metrics.Caught != nil {
		lists = append(lists, mistakes{
			"not-caught", "Not caught", "Upward edits that were not flagged, highest label first.",
			worst(Prediction.uncaught, func(p Prediction) float64 { return p.Label }),
		})
	}
	return lists
}

func signed(digits int, x float64) string {
	switch {
	case !finite(x):
		return undefined
	case x == 0:
		return "0"
	default:
		return fmt.Sprintf("%+.*f", digits, x)
	}
}

// diff returns the unified diff of an edit, without its two file headers.
// Hidden characters are shown as escapes; tabs stay, and CRLF counts as LF.
func diff(p Prediction) []diffLine {
	unified := udiff.Unified("before", "after", lf(p.Before), lf(p.After))
	if unified == "" {
		return nil
	}
	classes := map[byte]string{'+': "added", '-': "removed", '@': "hunk", '\\': "hunk", ' ': "same"}
	var lines []diffLine
	for _, line := range slices.Collect(strings.Lines(unified))[2:] {
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, part := range parts {
			parts[i] = plain.Line(part)
		}
		lines = append(lines, diffLine{classes[line[0]], strings.Join(parts, "\t")})
	}
	return lines
}
