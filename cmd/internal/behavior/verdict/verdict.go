// Package verdict decides, from the verdicts on an agent's runs, whether it may
// be released, and writes them out. Fill a [Report], then call [Report.Decide].
package verdict

import (
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/behavior/check"
)

// A Verdict says whether a run followed a behaviour.
type Verdict string

// The verdicts. NA means that the behaviour did not apply.
const (
	True         Verdict = "true"
	False        Verdict = "false"
	NA           Verdict = "na"
	Inconclusive Verdict = "inconclusive"
)

// A Run is the verdict on one trace.
type Run struct {
	Trace   string  `json:"trace"`
	Verdict Verdict `json:"verdict"`
	// Reason explains a verdict that Failures do not.
	Reason string `json:"reason,omitempty"`
	// Failures may be those of the readable part of an inconclusive run.
	Failures []check.Failure `json:"failures,omitempty"`
	Skills   []Skill         `json:"skills,omitempty"`
}

// A Skill is a version of a skill, and how often a run invoked it. SHA256 is "" if the trace does not tell the version.
type Skill struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Count  int    `json:"count"`
}

// A Status sums up a case's runs.
type Status string

// The statuses. A case is Undecided if a run is inconclusive and none is wrong.
const (
	Pass          Status = "pass"
	Fail          Status = "fail"
	NotApplicable Status = "na"
	Undecided     Status = "inconclusive"
)

// A Case is the runs of one case.
type Case struct {
	ID       string  `json:"id"`
	Trait    string  `json:"trait,omitempty"`
	Critical bool    `json:"critical"`
	Expected Verdict `json:"expected,omitempty"`
	// Unjudged is set if it has a rubric and there was no judge.
	Unjudged bool   `json:"-"`
	Status   Status `json:"status"`
	Tally
	// BaselineFalseRate is the FalseRate in the accepted baseline.
	BaselineFalseRate *Rate `json:"baseline_false_rate,omitempty"`
	Runs              []Run `json:"runs"`
}

// control reports whether the case tests the checks rather than the agent.
func (c Case) control() bool { return c.Expected == False || c.Expected == NA }

// wrong reports whether a verdict fails the case.
func (c Case) wrong(v Verdict) bool {
	return v != Inconclusive && v != c.Expected && (c.Expected != "" || v == False)
}

func (c Case) status() Status {
	switch {
	case slices.ContainsFunc(c.Runs, func(r Run) bool { return c.wrong(r.Verdict) }):
		return Fail
	case c.Inconclusive > 0:
		return Undecided
	case c.True == 0 && !c.control():
		return NotApplicable
	}
	return Pass
}

// A Policy is a suite's release section. The zero value tolerates nothing.
type Policy struct {
	MustPass            []string `yaml:"must_pass"`
	MaxFalseRate        float64  `yaml:"max_false_rate"`
	MaxInconclusiveRate float64  `yaml:"max_inconclusive_rate"`
}

// A Report is the result of one suite.
type Report struct {
	Suite    string `json:"suite"`
	Behavior string `json:"behavior"`
	Passed   bool   `json:"passed"`
	// Holds are the reasons not to release.
	Holds []string `json:"holds"`
	// Tally leaves out the controls: the cases that expect false or na.
	Tally
	Cases []Case `json:"cases"`
}

// Decide sums up the cases' runs, and applies the policy. The baseline may be nil.
func (r *Report) Decide(p Policy, baseline *Report) {
	r.Holds = []string{}
	var counted []Run
	for i := range r.Cases {
		c := &r.Cases[i]
		c.Tally = tally(c.Runs)
		c.Status = c.status()
		if !c.control() {
			counted = append(counted, c.Runs...)
		}
		switch {
		case c.control() && c.Status != Pass:
			r.hold("%s is a control, and not every run is %s", c.ID, c.Expected)
		case c.Critical && !c.control() && slices.ContainsFunc(c.Runs, func(r Run) bool { return r.Verdict == False || len(r.Failures) > 0 }):
			r.hold("%s has a critical failure", c.ID)
		case c.Status != Pass && slices.Contains(p.MustPass, c.ID):
			r.hold("%s must pass, and its status is %s", c.ID, c.Status)
		}
		if c.Unjudged {
			r.hold("%s has a rubric and no judge; give --judge and --judge-model", c.ID)
		}
	}
	if r.Tally = tally(counted); r.FalseRate == nil {
		r.hold("no run outside the controls is true or false")
	} else if r.FalseRate.Value > p.MaxFalseRate {
		r.hold("the false rate is over max_false_rate, %g", p.MaxFalseRate)
	}
	if r.InconclusiveRate != nil && r.InconclusiveRate.Value > p.MaxInconclusiveRate {
		r.hold("the inconclusive rate is over max_inconclusive_rate, %g", p.MaxInconclusiveRate)
	}
	if baseline != nil {
		r.compare(baseline)
	}
	r.Passed = len(r.Holds) == 0
}

func (r *Report) hold(format string, args ...any) {
	r.Holds = append(r.Holds, fmt.Sprintf(format, args...))
}
