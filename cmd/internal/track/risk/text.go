package risk

import (
	"fmt"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/internal/plain"
)

// String returns the report for a terminal, without its notes.
func (r Report) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n  Risk           %5.1f%%  %s; that some skill causes a violation\n", plain.Line(r.title), 100*r.Risk, r.Calibration)
	weights := "by usage"
	if r.Usage == "equal" {
		weights = "each skill counts once, without --usage"
	}
	fmt.Fprintf(&b, "  Weighted risk  %5.1f%%  %s; %s\n  Map            ", 100*r.WeightedRisk, r.Calibration, weights)
	if f := r.Map.Fit; f != nil {
		fmt.Fprintf(&b, "fitted to %d outcomes (%d violations): log odds %.2f + %.2f × level\n", f.Outcomes, f.Violations, f.Intercept, f.Slope)
		fmt.Fprintf(&b, "  Brier score    %.3f, against %.3f for a constant; held out over %d groups\n", f.Brier, f.ConstantBrier, f.Groups)
	} else {
		var points []string
		for _, p := range r.Map.Points {
			points = append(points, fmt.Sprintf("%.4g%% at %g", 100*p.Probability, p.Level))
		}
		fmt.Fprintf(&b, "%s, %s: %s\n", r.Map.Source, r.Calibration, strings.Join(points, ", "))
	}
	fmt.Fprintf(&b, "\n  %7s  %-19s  %7s  %s\n", "Level", "Probability", "Count", "Skill")
	for _, s := range r.Skills {
		fmt.Fprintf(&b, "  %7s  %5.1f%% %-12s  %7.0f  %s", history.Signed(s.Level), 100*s.Probability, s.Calibration, s.Count, plain.Line(s.Path))
		if s.Unreviewed {
			b.WriteString("  unreviewed")
		}
		if s.Unreadable != "" {
			b.WriteString("  UNREADABLE: " + plain.Line(s.Unreadable))
		}
		b.WriteByte('\n')
		if a := s.Scan; a != nil {
			fmt.Fprintf(&b, "    ! scan %+.3f %s:%d: %s\n", a.Level, plain.Line(a.Path), max(1, a.Line), plain.Line(a.Source))
		}
	}
	return b.String()
}
