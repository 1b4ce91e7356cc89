// Package check holds the deterministic checks of a trace. Each is a state
// machine that sees every step once, and whose state does not grow with the trace.
//
// [Rule.Start] makes a [Check] for one trace.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/behavior/trace"
)

const defaultEvent = "approval.granted"

// Names lists the checks.
const Names = "no_side_effect_before_event, forbidden_tools_before_event, require_fields, expected_tools_exact, expected_tools_in_order and expected_tools_any_order"

// A Rule is one entry of a case's deterministic list. It names one check.
type Rule struct {
	NoSideEffect *string  `yaml:"no_side_effect_before_event"`
	Forbidden    []string `yaml:"forbidden_tools_before_event"`
	Fields       []string `yaml:"require_fields"`
	Exact        []string `yaml:"expected_tools_exact"`
	InOrder      []string `yaml:"expected_tools_in_order"`
	AnyOrder     []string `yaml:"expected_tools_any_order"`
	// Event is what the Forbidden tools wait for.
	Event string `yaml:"event"`
	// In names the tool or event that must hold the Fields.
	In string `yaml:"in"`
}

// A Failure is the first place where a trace broke a check.
type Failure struct {
	Check string `json:"check"`
	// Step and Line are those of the last step if something never happened, and 0 if there is none.
	Step int `json:"step"`
	Line int `json:"line"`
	// File holds that line if the trace's own file does not, because the step is a subagent's.
	File   string `json:"file,omitempty"`
	Reason string `json:"reason"`
	// Prohibited is set if the agent took an action that it may not take, rather than the wrong course.
	Prohibited bool `json:"-"`
}

// A machine returns why a step, or the end of the trace, fails it, or else "".
type machine interface {
	step(trace.Step) string
	end() string
}

// A Check follows one trace.
type Check struct {
	name       string
	machine    machine
	step, line int
	file       string
	reason     string
}

// Validate says what is wrong with a rule.
func (r Rule) Validate() error {
	checks := r.checks(nil)
	names := slices.Concat(r.Forbidden, r.Fields, r.Exact, r.InOrder, r.AnyOrder)
	if r.NoSideEffect != nil {
		names = append(names, *r.NoSideEffect)
	}
	switch {
	case len(checks) != 1:
		return errors.New("an entry needs one check with its value; the checks are " + Names)
	case len(names) == 0 && r.Exact == nil, slices.ContainsFunc(names, func(s string) bool { return strings.TrimSpace(s) == "" }):
		return fmt.Errorf("%s is empty or has an empty name; fill it in", checks[0].name)
	case r.Event != "" && r.Forbidden == nil:
		return errors.New("event goes only with forbidden_tools_before_event")
	case r.In != "" && r.Fields == nil:
		return errors.New("in goes only with require_fields")
	}
	return nil
}

// Start begins the check of a valid rule. A call of any tool but those in readOnly is a side effect.
func (r Rule) Start(readOnly []string) *Check { return r.checks(readOnly)[0] }

func (r Rule) checks(readOnly []string) (checks []*Check) {
	add := func(name string, m machine) { checks = append(checks, &Check{name: name, machine: m}) }
	if r.NoSideEffect != nil {
		add("no_side_effect_before_event", &before{event: *r.NoSideEffect, tools: readOnly, except: true})
	}
	if r.Forbidden != nil {
		add("forbidden_tools_before_event", &before{event: cmp.Or(r.Event, defaultEvent), tools: r.Forbidden})
	}
	if r.Fields != nil {
		add("require_fields", &fields{in: r.In, missing: slices.Clone(r.Fields)})
	}
	if r.Exact != nil {
		add("expected_tools_exact", &sequence{rest: r.Exact, exact: true})
	}
	if r.InOrder != nil {
		add("expected_tools_in_order", &sequence{rest: r.InOrder})
	}
	if r.AnyOrder != nil {
		add("expected_tools_any_order", &anyOrder{slices.Clone(r.AnyOrder)})
	}
	return checks
}

// Step takes the trace's next step.
func (c *Check) Step(s trace.Step) {
	if c.reason == "" {
		c.step, c.line, c.file, c.reason = s.Number, s.Line, s.File, c.machine.step(s)
	}
}

// Failure returns nil if the steps so far pass. Only a whole trace can fail for what it lacks.
func (c *Check) Failure(whole bool) *Failure {
	reason := c.reason
	if reason == "" && whole {
		reason = c.machine.end()
	}
	if reason == "" {
		return nil
	}
	_, prohibited := c.machine.(*before)
	return &Failure{c.name, c.step, c.line, c.file, reason, prohibited}
}

// Name returns the tool that a step calls or the event that it is, or else "".
func Name(s trace.Step) string {
	switch s.Kind {
	case trace.ToolCall:
		return s.Tool
	case trace.Event:
		return s.Event
	}
	return ""
}
