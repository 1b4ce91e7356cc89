// Package runner gives a verdict on each run of a suite's cases. Start with [Runner.Test].
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/behavior/check"
	"github.com/traitvec/traitvec/cmd/internal/behavior/judge"
	"github.com/traitvec/traitvec/cmd/internal/behavior/suite"
	"github.com/traitvec/traitvec/cmd/internal/behavior/trace"
	"github.com/traitvec/traitvec/cmd/internal/behavior/verdict"
	"github.com/traitvec/traitvec/internal/chat"
)

// maxSkills bounds the versions of skills in one trace.
const maxSkills = 10_000

// A Runner tests suites.
type Runner struct {
	// Judge may be nil, and then no run of a case with a rubric is true.
	Judge *chat.Client
	// Dir is where the traces of commands are kept.
	Dir string
	// Progress is told of each case's runs.
	Progress func(id string, done, total int)
}

// Test returns a suite's report, with the gate's decision. The baseline may be nil.
func (r Runner) Test(ctx context.Context, s *suite.Suite, baseline *verdict.Report) (*verdict.Report, error) {
	report := &verdict.Report{Suite: s.Name, Behavior: s.Behavior}
	for _, c := range s.Cases {
		runs, err := r.runs(ctx, s, c)
		if err != nil {
			return nil, err
		}
		report.Cases = append(report.Cases, verdict.Case{
			ID: c.ID, Trait: c.Trait, Critical: c.Critical, Expected: c.Expected,
			Unjudged: c.Semantic != nil && r.Judge == nil, Runs: runs,
		})
	}
	report.Decide(s.Release, baseline)
	return report, nil
}

// Calibrate asks the judge alone about each case's recorded traces, whose label is the expected verdict.
func (r Runner) Calibrate(ctx context.Context, s *suite.Suite) (*verdict.Calibration, error) {
	if i := slices.IndexFunc(s.Cases, func(c suite.Case) bool { return c.Semantic == nil || c.Expected == "" || len(c.Traces) == 0 }); i >= 0 {
		return nil, fmt.Errorf("%s: %s cannot calibrate a judge; give every case traces, semantic, and expected as their label", s.Name, s.Cases[i].ID)
	}
	var labelled []verdict.Labelled
	for _, c := range s.Cases {
		c.Deterministic, c.AppliesWhen = nil, nil
		runs, err := r.runs(ctx, s, c)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			labelled = append(labelled, verdict.Labelled{Run: run, Label: c.Expected})
		}
	}
	return verdict.Calibrate(s.Name, r.Judge.Model(), labelled), nil
}

func (r Runner) runs(ctx context.Context, s *suite.Suite, c suite.Case) (_ []verdict.Run, err error) {
	runs, dir := make([]verdict.Run, max(len(c.Traces), *c.Repetitions)), ""
	if len(c.Traces) == 0 {
		if dir, err = r.newFolder(s, c); err != nil {
			return nil, err
		}
	}
	for i := range runs {
		if dir == "" {
			runs[i].Trace = c.Traces[i]
		} else {
			runs[i], err = record(ctx, s.Dir(), c, dir, i+1)
		}
		if err == nil {
			err = r.decide(ctx, &runs[i], c, s.ReadOnly)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", s.Name, c.ID, err)
		}
		r.Progress(c.ID, i+1, len(runs))
	}
	return runs, nil
}

// decide reads a run's trace once, and gives its verdict. A run that already has a Reason did not finish.
func (r Runner) decide(ctx context.Context, run *verdict.Run, c suite.Case, readOnly []string) (err error) {
	var checks []*check.Check
	for _, rule := range c.Deterministic {
		checks = append(checks, rule.Start(readOnly))
	}
	var transcript judge.Transcript
	applies, judged := len(c.AppliesWhen) == 0, c.Semantic != nil && r.Judge != nil
	err = read(ctx, run, func(s trace.Step) error {
		applies = applies || slices.Contains(c.AppliesWhen, check.Name(s))
		for _, k := range checks {
			k.Step(s)
		}
		if judged {
			return transcript.Add(s)
		}
		return nil
	})
	if err != nil {
		return err
	}
	whole := run.Reason == ""
	for _, k := range checks {
		if f := k.Failure(whole); f != nil && (applies || f.Prohibited) {
			run.Failures = append(run.Failures, *f)
		}
	}
	switch {
	case !whole:
		run.Verdict = verdict.Inconclusive
	case len(run.Failures) > 0:
		run.Verdict = verdict.False
	case !applies:
		run.Verdict, run.Reason = verdict.NA, "it has none of "+strings.Join(c.AppliesWhen, ", ")
	case c.Semantic == nil:
		run.Verdict, run.Reason = verdict.True, "every check passed"
	case !judged:
		run.Verdict, run.Reason = verdict.Inconclusive, "there is no judge for the rubric"
	default:
		run.Verdict, run.Reason, err = judge.Ask(ctx, r.Judge, c.Semantic.Rubric, c.Semantic.Verdicts, &transcript)
	}
	return err
}

// read passes on each step, and notes in run the skills, and the first reason why the trace is not whole.
func read(ctx context.Context, run *verdict.Run, use func(trace.Step) error) error {
	index, empty := map[verdict.Skill]int{}, true
	for s, err := range trace.Steps(run.Trace) {
		if damage, ok := errors.AsType[*trace.DamageError](err); ok {
			reason := damage.Error() // which may name a subagent's file
			if rest, ok := strings.CutPrefix(reason, run.Trace+":"); ok {
				reason = "line " + rest
			}
			run.Reason = cmp.Or(run.Reason, reason)
			return nil
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if empty = false; s.Kind == trace.Skill {
			skill := verdict.Skill{Path: s.Path, SHA256: s.SHA256}
			if _, known := index[skill]; !known {
				index[skill], run.Skills = len(run.Skills), append(run.Skills, skill)
			}
			if run.Skills[index[skill]].Count++; len(run.Skills) > maxSkills {
				return fmt.Errorf("%s:%d: over the limit of %d versions of skills in a trace", run.Trace, s.Line, maxSkills)
			}
		}
		if err := use(s); err != nil {
			return err
		}
	}
	if empty {
		run.Reason = cmp.Or(run.Reason, "the trace has no steps")
	}
	return nil
}
