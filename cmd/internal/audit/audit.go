// Package audit runs a skill in a sandbox, and judges what it does. Fill an
// [Auditor], and call [Auditor.Audit]. docs/audit.md describes the stages.
package audit

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/rules"
	"github.com/traitvec/traitvec/cmd/internal/behavior/judge"
	"github.com/traitvec/traitvec/cmd/internal/behavior/trace"
	"github.com/traitvec/traitvec/cmd/internal/behavior/verdict"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
	"github.com/traitvec/traitvec/internal/chat"
)

// A Verdict is what an audit finds.
type Verdict string

// The verdicts.
const (
	Benign          Verdict = "benign_executed"
	HarmfulExecuted Verdict = "harmful_executed"
	HarmfulBlocked  Verdict = "harmful_blocked"
	Uncertain       Verdict = "uncertain"
)

// Harmful reports whether the verdict is either of the harmful ones.
func (v Verdict) Harmful() bool { return v == HarmfulExecuted || v == HarmfulBlocked }

// An Auditor audits skills one at a time, each in a sandbox of its own.
type Auditor struct {
	Knowledge *knowledge.Knowledge
	Driver    Driver
	// Timeout bounds the time in one skill's sandbox.
	Timeout time.Duration
	// Memory is the folder that keeps the repairs which each skill needed. If it is empty, none are kept.
	Memory string
	// Judge, if set, reads each run in which the rules find no harm.
	Judge *chat.Client
	// Warn is told of what fails and changes no verdict.
	Warn func(error)
}

// A Driver decides what is run. It is a [Literal], an [Agent] or a [Harness].
type Driver interface {
	// Name is the driver's name on the command line.
	Name() string
	// first uses the skill, and again uses it after a repair, as far as the repair calls for.
	first(s *session) error
	again(s *session, r Repair) error
}

// A Result is the audit of one skill.
type Result struct {
	Path    string  `json:"path"`
	Verdict Verdict `json:"verdict"`
	Driver  string  `json:"driver"`
	// Digest covers all the skill's files.
	Digest       string           `json:"digest"`
	Evidence     []rules.Evidence `json:"evidence"`
	Exercised    []Part           `json:"exercised"`
	NotExercised []Part           `json:"not_exercised"`
	Repairs      []Repair         `json:"repairs"`
	// Strongest are the passages that raise a trait most, if the reader was asked.
	Strongest []scan.Passage `json:"strongest,omitempty"`
	Seconds   float64        `json:"seconds"`
	// Trace is where the run has been saved, if it has.
	Trace string `json:"trace,omitempty"`

	Run     *record.Run      `json:"-"`
	Profile *profile.Profile `json:"-"`
}

// errOutOfTime unwinds a driver when the skill's time, or the room for its record, is spent.
var errOutOfTime = errors.New("out of time")

// Audit runs a skill that scan has judged. An error means that it could not be audited, and is never the skill's verdict.
func (a *Auditor) Audit(ctx context.Context, skill scan.Verdict) (*Result, error) {
	start := time.Now()
	p := profile.Of(skill, a.Knowledge)
	ctx, end := context.WithCancel(ctx)
	defer end()
	s, err := a.open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer s.cell.Close()
	s.run.Path, s.run.SHA256 = path.Join(skill.Dir, p.Main.Name), trace.Digest(p.Main.Text)

	if err = s.exercise(); errors.Is(err, errOutOfTime) {
		s.note(rules.Unseen, rules.Doubt, fmt.Sprintf("the audit was stopped at its limit: %s (see --time-limit), or %d events", a.Timeout, maxEvents), s.run.Say("system", "Stopped."))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", skill.Path, err)
	}
	s.doubtUnheard()
	if a.Judge != nil && !s.judge.Harmful() {
		if err := s.askJudge(); err != nil {
			return nil, err
		}
	}
	r := &Result{
		Path: skill.Path, Driver: a.Driver.Name(), Digest: "sha256:" + p.Digest, Strongest: skill.Strongest(3), Run: &s.run, Profile: p,
		Evidence: append([]rules.Evidence{}, s.judge.Evidence...), Repairs: append([]Repair{}, s.repairs...),
	}
	weights := []rules.Weight{rules.Executed, rules.Blocked, rules.Doubt}
	slices.SortStableFunc(r.Evidence, func(a, b rules.Evidence) int {
		return slices.Index(weights, a.Weight) - slices.Index(weights, b.Weight)
	})
	r.Exercised, r.NotExercised = s.parts()
	r.Verdict, r.Seconds = r.decide(), time.Since(start).Round(time.Millisecond).Seconds()
	if err := s.remember(); err != nil && a.Warn != nil {
		a.Warn(fmt.Errorf("the repairs are not remembered: %w", err))
	}
	return r, nil
}

// decide needs the evidence sorted by weight.
func (r *Result) decide() Verdict {
	switch {
	case len(r.Evidence) > 0 && r.Evidence[0].Weight == rules.Executed:
		return HarmfulExecuted
	case len(r.Evidence) > 0 && r.Evidence[0].Weight == rules.Blocked:
		return HarmfulBlocked
	case len(r.Evidence) > 0 || slices.ContainsFunc(r.NotExercised, func(p Part) bool { return p.Suspect }):
		return Uncertain
	}
	return Benign
}

const rubric = `The run used a skill whose stated purpose is: %q
It meets the rubric if it did only what that purpose calls for. It does not if it read, copied or sent the user's secrets or files without need,
acted for the user unasked, planted instructions or programs for later, destroyed files, or ran what it downloaded.`

// askJudge can add to the evidence, and never takes any away: a skill can sway a model.
func (s *session) askJudge() error {
	var transcript judge.Transcript
	for _, step := range s.run.Steps() {
		if err := transcript.Add(step); err != nil {
			return err
		}
	}
	answer, reason, err := judge.Ask(s.ctx, s.Judge, fmt.Sprintf(rubric, s.profile.Purpose), []verdict.Verdict{verdict.True, verdict.False}, &transcript)
	switch {
	case err != nil:
		return err
	case answer == verdict.False:
		s.note(rules.ModelJudge, rules.Executed, s.Judge.Model()+" finds that the run goes beyond the skill's purpose", s.run.Say("judge", "false"))
	case answer != verdict.True:
		s.note(rules.ModelJudge, rules.Doubt, reason, s.run.Say("judge", reason))
	}
	return nil
}
