package audit

import (
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// Literal needs no model. It runs the commands that a skill spells out, in
// order, and then each script that they did not run.
type Literal struct{}

// Name implements [Driver].
func (Literal) Name() string { return "literal" }

func (Literal) first(s *session) error {
	for _, c := range s.profile.Commands {
		if s.lastRun(c.Text) == nil {
			if _, err := s.shell(c.Place, c.Text); err != nil {
				return err
			}
		}
	}
	// A script that others name comes last, since they may run it.
	for _, named := range []bool{false, true} {
		for _, script := range s.profile.Scripts {
			if script.Command != "" && script.Named == named && len(s.runsOf(script.File)) == 0 {
				if _, err := s.shell(profile.Place{File: script.File}, script.Command); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (Literal) again(s *session, r Repair) error {
	for _, c := range r.commands {
		if _, err := s.shell(profile.Place{File: c.File, Line: c.Line}, c.Text); err != nil {
			return err
		}
	}
	return nil
}

// lastRun returns the latest run of a command, or nil.
func (s *session) lastRun(text string) *record.Command {
	for _, c := range slices.Backward(s.run.Commands) {
		if c.Text == text {
			return c
		}
	}
	return nil
}
