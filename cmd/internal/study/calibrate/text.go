package calibrate

import (
	"fmt"
	"strings"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/plain"
)

// String is the report for a terminal, without its notes.
func (r *Report) String() string {
	var out strings.Builder
	line := func(format string, args ...any) { out.WriteString(plain.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("%s: threshold %.3f, for %s false alarms on %d commits (%d edits)",
		strings.TrimSpace(r.Trait+" "+r.Version), r.Threshold, percent(r.FalseAlarmRate), r.Commits, r.Edits)
	line("  Model %s, precision %s", r.Model, r.Precision)
	if r.PreviousThreshold == nil {
		line("  Before         no threshold")
	} else {
		line("  Before         threshold %.3f, which fails %d of these commits", *r.PreviousThreshold, *r.FailedBefore)
	}
	if t := r.Later; t == nil {
		line("  Later commits  not measured: this rate takes all the commits to set a threshold")
	} else {
		line("  Later commits  %s fail the %.3f that the %d before them give", share(t.FalseAlarms), t.Threshold, t.EarlierCommits)
	}
	if r.Caught != nil {
		line("  Caught         %s upward pairs that training held out", share(r.Caught))
	}
	line("%d of the %d commits would fail", len(r.Failing), r.Commits)
	for _, c := range r.Failing {
		line("  %.8s  peak %.3f  %s  %s", c.ID, c.Peak, c.Path, c.Subject)
		if p := c.Passage; p != nil {
			line("    %-7s line %-4d %s", p.Side, p.Line, p.Source)
		}
	}
	return out.String()
}

func share(e *eval.Estimate) string {
	return fmt.Sprintf("%.1f%% (95%% CI %.1f%% to %.1f%%): %d of %d", 100*e.Value, 100*e.Low, 100*e.High, *e.Count, e.N)
}

func percent(rate float64) string { return fmt.Sprintf("%.4g%%", 100*rate) }
