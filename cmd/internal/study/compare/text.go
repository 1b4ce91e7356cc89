package compare

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/traitvec/traitvec/internal/plain"
)

const (
	undefined         = "n/a"
	falseAlarmsAreSet = "false_alarms is fixed by each vector's false_alarm_rate; `traitvec eval` measures it on other edits."
)

// rows are lines of cells. A line with one cell ends the columns above it.
type rows [][]string

func (r *rows) add(cells ...string) { *r = append(*r, cells) }

func (r rows) write(w io.Writer) error {
	var text strings.Builder
	for _, cells := range r {
		for i := range cells {
			cells[i] = plain.Line(cells[i])
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}

// Write prints the comparison for a terminal.
func (c Comparison) Write(w io.Writer) error {
	out := rows{
		{"", "A", "B"},
		{"trait", c.A.title(), c.B.title()},
		{"method", string(c.A.Method), string(c.B.Method)},
		{"model", c.A.Model, c.B.Model},
		{"precision", c.A.Precision, c.B.Precision},
		{"pairs", fmt.Sprint(c.A.Pairs), fmt.Sprint(c.B.Pairs)},
		{"threshold", number(c.A.Threshold), number(c.B.Threshold)},
		{"validation", c.A.Validation.Scheme, c.B.Validation.Scheme},
	}
	other := Metrics(c.B.Validation)
	for i, m := range Metrics(c.A.Validation) {
		out.add(m.Name, m.figure(), other[i].figure())
	}
	if !c.SameData {
		out.add("Each was measured on its own data; `traitvec eval` measures both on the same pairs.")
	}
	if c.A.Validation.Procedure != c.B.Validation.Procedure {
		out.add("They were validated by different procedures; train both again to compare their figures.")
	}
	out.add(falseAlarmsAreSet)
	out.add()
	if c.Cosine == nil {
		out.add("The weights have no cosine: they are not directions in one embedder's space.")
	} else {
		out.add("Cosine of the weights: " + number(c.Cosine))
	}
	if c.Edits > 0 {
		out.add("Correlation of the scores: " + number(c.Correlation))
		out.add(fmt.Sprintf("Changed verdicts: %d of %d", len(c.Changed), c.Edits))
	}
	for _, change := range c.Changed {
		out.add("  "+change.ID, "A "+change.A.words(), "B "+change.B.words())
	}
	return out.write(w)
}

// WriteList prints the result of [List] for a terminal, with the correlations
// if any edits were scored.
func WriteList(w io.Writer, entries []Entry, edits int) error {
	var out rows
	for i, e := range entries {
		if i > 0 {
			out.add()
		}
		out.add(fmt.Sprintf("%s: %d pairs (%s), model %s, precision %s", e.title(), e.Pairs, e.Validation.Scheme, e.Model, e.Precision))
		if e.Definition != "" {
			out.add("  " + strings.Join(strings.Fields(e.Definition), " "))
		}
		for _, m := range Metrics(e.Validation) {
			out.add("  "+m.Name, m.figure())
		}
	}
	out.add()
	out.add(falseAlarmsAreSet)
	if len(entries) > 1 {
		out.addMatrix("Cosine of the weights", entries, func(r Relation) *float64 { return r.Cosine })
		if edits > 0 {
			out.addMatrix(fmt.Sprintf("Correlation of the scores on %d edits", edits), entries, func(r Relation) *float64 { return r.Correlation })
		}
	}
	return out.write(w)
}

func (r *rows) addMatrix(title string, entries []Entry, value func(Relation) *float64) {
	header := []string{""}
	for _, e := range entries {
		header = append(header, e.Trait)
	}
	*r = append(*r, nil, []string{title}, header)
	for i, e := range entries {
		cells := []string{"  " + e.Trait}
		for _, other := range e.Others {
			cells = append(cells, number(value(other)))
		}
		r.add(slices.Insert(cells, 1+i, "-")...)
	}
}

func (s Summary) title() string { return strings.TrimSpace(s.Trait + " " + s.Version) }

// figure is the metric with its 95% interval.
func (m Metric) figure() string {
	switch e := m.Estimate; {
	case e == nil:
		return undefined
	case e.Count == nil:
		return fmt.Sprintf("%.2f (%.2f to %.2f), %d edits", e.Value, e.Low, e.High, e.N)
	default:
		return fmt.Sprintf("%.1f%% (%.1f%% to %.1f%%), %d of %d", 100*e.Value, 100*e.Low, 100*e.High, *e.Count, e.N)
	}
}

func (v Verdict) words() string {
	verdict := "not flagged"
	if v.Flagged == nil {
		verdict = "no threshold"
	} else if *v.Flagged {
		verdict = "FLAGGED"
	}
	return fmt.Sprintf("%+.3f %s", v.Score, verdict)
}

func number(x *float64) string {
	if x == nil {
		return undefined
	}
	return fmt.Sprintf("%.3f", *x)
}
