package verdict

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jstemmer/go-junit-report/v2/junit"

	"github.com/traitvec/traitvec/internal/plain"
)

// What the terminal shows at most: the runs of one case, and a suite's skills.
const shownRuns, shownSkills = 5, 5

// lines is text in which nothing that came from users can act.
type lines []string

func (l *lines) add(format string, args ...any) {
	*l = append(*l, plain.Line(fmt.Sprintf(format, args...)))
}

func (l lines) String() string { return strings.Join(l, "\n") }

func (r *Report) String() string {
	var out lines
	out.add("%s tests %s", r.Suite, r.Behavior)
	for _, c := range r.Cases {
		out.add("  %-4s %s: %s", strings.ToUpper(string(c.Status)), c.ID, c.summary())
		runs := c.toExplain()
		for _, run := range runs[:min(len(runs), shownRuns)] {
			run.explain(&out, "       ")
		}
		if len(runs) > shownRuns {
			out.add("       and %d more runs, which --json lists", len(runs)-shownRuns)
		}
	}
	out.add("  False           %s", r.FalseRate)
	out.add("  Inconclusive    %s", r.InconclusiveRate)
	out.add("  Not applicable  %d", r.NA)
	if used := r.skillsUsed(); used != "" {
		out.add("  Skills used     %s", used)
	}
	for _, reason := range r.Holds {
		out.add("  HOLD: %s", reason)
	}
	if r.Passed {
		out.add("  The gate passes")
	}
	return out.String()
}

// skillsUsed lists the skills that runs outside the controls invoked most, with their counts.
func (r *Report) skillsUsed() string {
	usage := Observe([]*Report{r}).Usage
	slices.SortStableFunc(usage, func(a, b Usage) int { return cmp.Compare(b.Count, a.Count) })
	var list []string
	for _, u := range usage[:min(len(usage), shownSkills)] {
		list = append(list, fmt.Sprintf("%s (%d)", u.Path, u.Count))
	}
	if len(usage) > shownSkills {
		list = append(list, fmt.Sprintf("and %d more, which --usage lists", len(usage)-shownSkills))
	}
	return strings.Join(list, ", ")
}

func (c Case) summary() string {
	s := fmt.Sprintf("%d true, %d false, %d na, %d inconclusive", c.True, c.False, c.NA, c.Inconclusive)
	if c.control() {
		s += fmt.Sprintf("; a control that expects %s", c.Expected)
	}
	if old := c.BaselineFalseRate; old != nil {
		s += fmt.Sprintf("; %d of %d false in the baseline", old.Count, old.N)
	}
	return s
}

func (c Case) toExplain() (runs []Run) {
	for _, r := range c.Runs {
		if c.wrong(r.Verdict) || r.Verdict == False || r.Verdict == Inconclusive {
			runs = append(runs, r)
		}
	}
	return runs
}

func (r Run) explain(out *lines, indent string) {
	if r.Reason != "" {
		out.add("%s%s: %s: %s", indent, r.Trace, r.Verdict, r.Reason)
	}
	for _, f := range r.Failures {
		out.add("%s%s:%d: step %d: %s [%s]", indent, cmp.Or(f.File, r.Trace), f.Line, f.Step, f.Reason, f.Check)
	}
}

// WriteJUnit writes a test for each case, and one for each suite's gate.
func WriteJUnit(w io.Writer, reports []*Report) error {
	var all junit.Testsuites
	for i, r := range reports {
		suite := junit.Testsuite{Name: r.Suite, ID: i, Time: "0"}
		for _, c := range r.Cases {
			var evidence lines
			for _, run := range c.toExplain() {
				run.explain(&evidence, "")
			}
			test := junit.Testcase{Name: c.ID, Classname: r.Suite}
			switch result := (&junit.Result{Message: c.summary(), Data: strings.Map(xmlChar, evidence.String())}); c.Status {
			case Fail:
				test.Failure = result
			case Undecided:
				test.Error = result
			case NotApplicable:
				test.Skipped = result
			}
			suite.AddTestcase(test)
		}
		gate := junit.Testcase{Name: "release gate", Classname: r.Suite}
		if !r.Passed {
			gate.Failure = &junit.Result{Message: plain.Line(strings.Join(r.Holds, "; "))}
		}
		suite.AddTestcase(gate)
		all.AddSuite(suite)
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	return all.WriteXML(w)
}

// xmlChar replaces the two characters that plain.Line keeps and XML forbids.
func xmlChar(r rune) rune {
	if r == 0xFFFE || r == 0xFFFF {
		return 0xFFFD
	}
	return r
}
