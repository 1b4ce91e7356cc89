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

// Write prints the result of [WithFirst] for a terminal.
func Write(w io.Writer, comparisons []Comparison) error {
	all := []Summary{comparisons[0].A}
	for _, c := range comparisons {
		all = append(all, c.B)
	}
	var out rows
	for i, s := range all {
		column := [][2]string{
			{"", letter(i)}, {"trait", s.title()}, {"method", string(s.Method)}, {"model", s.Model}, {"precision", s.Precision},
			{"pairs", fmt.Sprint(s.Pairs)}, {"threshold", number(s.Threshold)}, {"validation", s.Validation.Scheme},
		}
		for _, m := range Metrics(s.Validation) {
			column = append(column, [2]string{m.Name, m.figure()})
		}
		for row, cell := range column {
			if i == 0 {
				out.add(cell[0])
			}
			out[row] = append(out[row], cell[1])
		}
	}
	if slices.ContainsFunc(comparisons, func(c Comparison) bool { return !c.SameData && c.Paired == nil }) {
		out.add("Each was measured on its own data; labelled --pairs would measure them on the same.")
	}
	if slices.ContainsFunc(all, func(s Summary) bool { return s.Validation.Procedure != all[0].Validation.Procedure }) {
		out.add("They were validated by different procedures; train them again to compare their figures.")
	}
	out.addCaveats(all)
	for i, c := range comparisons {
		out.add()
		out.add(letter(i+1) + " against A")
		c.addTo(&out, letter(i+1))
	}
	return out.write(w)
}

// letter names the vectors A to Z, and then by number.
func letter(i int) string {
	if i < 26 {
		return string(rune('A' + i))
	}
	return fmt.Sprint("V", i+1)
}

func (r *rows) addCaveats(all []Summary) {
	r.add(falseAlarmsAreSet)
	if slices.ContainsFunc(all, func(s Summary) bool { return s.Calibrated }) {
		r.add("A calibrated vector's held-out flags are those of the threshold that it was trained with.")
	}
}

func (c Comparison) addTo(out *rows, b string) {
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
		out.add("  "+change.ID, "A "+change.A.words(), b+" "+change.B.words())
	}
	if c.Paired == nil {
		return
	}
	out.add(fmt.Sprintf("Paired test by group, on %d %s:", c.Paired.Pairs, c.Paired.On))
	out.add("", "A", b, b+" less A", "95% CI", "p", "groups")
	for _, d := range c.Paired.Differences {
		value, change, scale := "%.1f%%", "%+.1f", 100.0
		if d.Metric == "spearman" {
			value, change, scale = "%.3f", "%+.3f", 1
		}
		out.add("  "+d.Metric, fmt.Sprintf(value, scale*d.A), fmt.Sprintf(value, scale*d.B), fmt.Sprintf(change, scale*d.Difference),
			fmt.Sprintf(change+" to "+change, scale*d.Low, scale*d.High), fmt.Sprintf("%.2g", d.P), fmt.Sprint(d.Groups))
	}
}

// WriteList prints the result of [List] for a terminal, with the correlations
// if any edits were scored.
func WriteList(w io.Writer, entries []Entry, edits int) error {
	var out rows
	var all []Summary
	for i, e := range entries {
		if all = append(all, e.Summary); i > 0 {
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
	out.addCaveats(all)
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
