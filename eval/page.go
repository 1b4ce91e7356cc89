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

	"github.com/traitvec/traitvec/internal/plain"
)

//go:embed templates
var templates embed.FS

// page is what the templates see. A new section is a template in sections.html,
// a line in report.html and, if the Report does not hold its data, a field here.
type page struct {
	*Report
	Headlines []headline
	Figure    template.URL
	Mistakes  []mistakes
}

// mistakes are the edits that went wrong in one way.
type mistakes struct {
	Anchor, Title, About string
	Edits                []Prediction
}

// A diffLine is one line of a unified diff, with the CSS class that colours it.
type diffLine struct{ Class, Text string }

func (r *Report) writeHTML(w io.Writer) error {
	t, err := template.New("report.html").Funcs(template.FuncMap{
		"text":      plain.Line,
		"percent":   percent,
		"decimal":   decimal,
		"magnitude": magnitude,
		"counted":   counted,
		"signed":    signed,
		"diff":      diff,
	}).ParseFS(templates, "templates/*")
	if err != nil {
		return err
	}
	var svg bytes.Buffer
	if err := r.scatter().WriteSVG(&svg); err != nil {
		return err
	}
	return t.Execute(w, page{
		Report:    r,
		Headlines: r.Metrics.headlines(),
		Figure:    template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes())),
		Mistakes:  r.mistakes(),
	})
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
	lf := strings.NewReplacer("\r\n", "\n")
	unified := udiff.Unified("before", "after", lf.Replace(p.Before), lf.Replace(p.After))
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
