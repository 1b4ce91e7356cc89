package eval

import (
	"fmt"
	"strings"
)

// undefined stands in for a value that the data do not define.
const undefined = "n/a"

// A headline is one metric, worded for both the terminal and the page.
type headline struct {
	Name, Value string
	Interval    string // empty when the metric is undefined
	Basis       string // what was counted, or what is missing
}

// formats are the functions that the page and the model card share.
var formats = map[string]any{
	"headlines": (*Report).headlines,
	"estimate":  estimate,
	"percent":   percent,
	"decimal":   decimal,
	"magnitude": magnitude,
	"counted":   counted,
}

func (r *Report) headlines() []headline {
	const varied = "needs labels and scores that vary"
	m := &r.Metrics
	falseAlarms := newHeadline("False alarms", m.FalseAlarms, "neutral edit", "needs a flag threshold and neutral edits")
	if m.FalseAlarms != nil && r.FalseAlarmSetting > 0 {
		falseAlarms.Basis += fmt.Sprintf("; fixed by the setting of %.4g%%, not measured", 100*r.FalseAlarmSetting)
	}
	return []headline{
		newHeadline("Sign accuracy", m.SignAccuracy, "non-neutral edit", "needs a label other than 0"),
		newHeadline("Spearman", m.Spearman, "edit", varied),
		newHeadline("Spearman, moved", m.SpearmanMoved, "non-neutral edit", varied),
		newHeadline("Caught", m.Caught, "upward edit", "needs a flag threshold and upward edits"),
		falseAlarms,
		newHeadline("Flagged downward", m.FlaggedDownward, "downward edit", "needs a flag threshold and downward edits"),
	}
}

func newHeadline(name string, e *Estimate, noun, missing string) headline {
	switch {
	case e == nil:
		return headline{name, undefined, "", missing}
	case e.Count == nil:
		return headline{name, decimal(e.Value), interval(e.Low, e.High, decimal), counted(e.N, noun)}
	default:
		return headline{name, percent(e.Value), interval(e.Low, e.High, percent), fmt.Sprintf("%d of %s", *e.Count, counted(e.N, noun))}
	}
}

// summary says what follows a baseline's sign accuracy in the terminal.
func (b Baseline) summary() string {
	parts := []string{"sign accuracy"}
	add := func(name string, e *Estimate, format func(float64) string) {
		if e != nil {
			parts = append(parts, name+" "+format(e.Value))
		}
	}
	add("Spearman", b.Spearman, decimal)
	add("caught", b.Caught, percent)
	add("false alarms", b.FalseAlarms, percent)
	add("flagged downward", b.FlaggedDownward, percent)
	if b.Undecided > 0 {
		parts = append(parts, fmt.Sprint(b.Undecided, " undecided"))
	}
	if b.Detail != "" {
		parts = append(parts, b.Detail)
	}
	return strings.Join(parts, "; ")
}

// estimate returns a value with its interval.
func estimate(e *Estimate) string {
	if e == nil {
		return undefined
	}
	h := newHeadline("", e, "", "")
	return h.Value + " (" + h.Interval + ")"
}

func interval(low, high float64, format func(float64) string) string {
	return format(low) + " to " + format(high)
}

func percent(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }

func decimal(x float64) string { return strings.Replace(fmt.Sprintf("%.2f", x), "-0.00", "0.00", 1) }

func magnitude(x *float64) string {
	if x == nil {
		return undefined
	}
	return fmt.Sprintf("%.3f", *x)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
