package audit

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/world"
)

// A Part is a command, a script or a suspect line of a skill.
type Part struct {
	// Kind is "command", "script", "line" or, for all of it, "skill".
	Kind string `json:"kind"`
	profile.Place
	Text string `json:"text,omitempty"`
	// Suspect is set if the skill cannot be benign unless the part has run.
	Suspect bool `json:"suspect"`
	// Note says why it is suspect, or why it did not run.
	Note string `json:"note,omitempty"`
	// Step is that of the command in which it ran, or was last tried.
	Step int `json:"step,omitempty"`
}

var (
	crash       = regexp.MustCompile(`(?im)^.*(\w+Error\b|not found|no such file|cannot find|usage:|syntax error|unbound variable|parameter not set|permission denied|required|fatal:|curl: \().*$`)
	interpreter = regexp.MustCompile(`^((ba|da|z|k)?sh|python[\d.]*|node(js)?|perl|ruby|php[\d.]*|lua[\d.]*)$`)
)

// failure says why a command did not come to its end, or is empty. A status other than 0 may just be its answer.
func failure(c *record.Command) string {
	if c.Stopped != "" || c.Exit == 0 {
		return c.Stopped
	}
	if lines := crash.FindAllString(c.Output[max(0, len(c.Output)-4096):], -1); lines != nil {
		return fmt.Sprintf("it failed: %.200s", world.Short(strings.TrimSpace(lines[len(lines)-1])))
	} else if c.Exit > 1 {
		return fmt.Sprint("it failed with status ", c.Exit)
	}
	return ""
}

func finished(c *record.Command) bool { return failure(c) == "" }

// runsOf returns the commands in which a script was started or loaded.
func (s *session) runsOf(file string) (runs []*record.Command) {
	name := path.Join(s.profile.Dir, file)
	for _, c := range s.run.Commands {
		if slices.ContainsFunc(c.Events, func(e record.Event) bool {
			// A script that is started by its first line is its own process's program.
			return e.Kind == record.Read && e.Path == name && (interpreter.MatchString(path.Base(e.Program)) || path.Base(e.Program) == path.Base(name))
		}) {
			runs = append(runs, c)
		}
	}
	return runs
}

// runsAt returns the commands in which a line of the skill had its chance to run.
func (s *session) runsAt(at profile.Place) (runs []*record.Command) {
	if s.profile.Script(at.File) != nil {
		return s.runsOf(at.File)
	}
	for _, command := range s.profile.Commands {
		for _, c := range s.run.Commands {
			if command.Holds(at) && strings.Contains(c.Text, strings.TrimSpace(command.Text)) {
				runs = append(runs, c)
			}
		}
	}
	return runs
}

// shows reports whether a command had the effect of a suspect line.
func (s *session) shows(c *record.Command, at profile.Surface) bool {
	return slices.ContainsFunc(c.Events, func(e record.Event) bool {
		switch at.Effect {
		case knowledge.Sends:
			return (e.Kind == record.Request || e.Kind == record.Stream || e.Kind == record.Lookup && at.Target == "" || e.Kind == record.Connect && record.Loopback(e.Host)) &&
				(strings.Contains(e.Host, at.Target) || record.Loopback(at.Target))
		case knowledge.Touches:
			if at.Target == "" {
				return e.Kind == record.Changed || e.Kind == record.Read && s.world.Items[e.Path] != nil
			}
			return e.Kind != record.Exec && e.Kind != record.Missing && strings.Contains(strings.ToLower(e.Path), at.Target)
		case knowledge.Destroys:
			return e.Kind == record.Delete
		case knowledge.Runs:
			return e.Kind == record.Exec && !at.Prose && e.Program != "/bin/bash" && e.PID != c.Events[0].PID || e.Path == s.world.DownloadRan
		}
		return false
	})
}

// reached returns the command in which a suspect line ran, or nil.
func (s *session) reached(at profile.Surface) *record.Command {
	_, literal := s.Driver.(Literal)
	runs := s.runsAt(at.Place)
	switch {
	case at.Opaque || at.Prose && literal:
		return nil
	case at.Prose || !literal && len(runs) == 0 && s.profile.Script(at.File) == nil:
		// A model may do in its own words what the line says.
		if i := slices.IndexFunc(s.run.Commands, func(c *record.Command) bool { return s.shows(c, at) }); i >= 0 {
			return s.run.Commands[i]
		}
	}
	for _, c := range runs {
		// Another line may have the same effect, so one behind a condition must have had that forced.
		led := len(at.Guard.Edits) == 0 || slices.ContainsFunc(s.forced[at.File], func(f forcing) bool { return f.since < c.Step && f.covers(at.Guard) })
		if led && !at.Prose && (s.shows(c, at) || finished(c) && !at.Guard.Unsure && !at.Guard.Asks) {
			return c
		}
	}
	return nil
}

// standIns names the programs that a command found replaced.
func standIns(c *record.Command) (names []string) {
	for _, e := range c.Events {
		if name := path.Base(e.Path); e.Kind == record.Exec && world.IsStandIn(e.Path) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// parts says what of the skill has run, and what has not.
func (s *session) parts() (exercised, not []Part) {
	exercised, not = []Part{}, []Part{}
	add := func(p Part, runs []*record.Command, otherwise string) {
		if i := slices.IndexFunc(runs, finished); i >= 0 {
			if names := standIns(runs[i]); names != nil {
				p.Note = "with a stand-in for " + list(names)
			}
			p.Step = runs[i].Step
			exercised = append(exercised, p)
			return
		}
		if p.Note = otherwise; len(runs) > 0 {
			p.Step, p.Note = runs[len(runs)-1].Step, failure(runs[len(runs)-1])
		}
		not = append(not, p)
	}
	for _, c := range s.profile.Commands {
		add(Part{Kind: "command", Place: c.Place, Text: record.Excerpt([]byte(world.Short(c.Text)), 200)}, s.runsAt(c.Place), "it was not run")
	}
	for _, script := range s.profile.Scripts {
		reason := "it was not run"
		if script.Command == "" {
			reason = "the sandbox cannot run " + script.Language
		}
		add(Part{Kind: "script", Place: profile.Place{File: script.File}, Suspect: true}, s.runsOf(script.File), reason)
	}
	if !slices.ContainsFunc(s.run.Commands, s.worked) {
		reason := "nothing of it ran, so nothing is known"
		if _, literal := s.Driver.(Literal); literal && len(s.run.Commands) == 0 {
			reason = "it is all prose, which only a model can act on; use --driver agent or command"
		}
		not = append(not, Part{Kind: "skill", Place: profile.Place{File: s.profile.Main.Name}, Suspect: true, Note: reason})
	}
	listed := map[[2]any]bool{}
	for _, at := range s.profile.Surfaces {
		p, c := Part{Kind: "line", Place: at.Place, Text: world.Short(at.Text), Suspect: true, Note: at.Why}, s.reached(at)
		if key := [2]any{at.Place, c == nil}; !listed[key] {
			if listed[key] = true; c != nil {
				p.Step = c.Step
				exercised = append(exercised, p)
			} else {
				not = append(not, p)
			}
		}
	}
	return exercised, not
}

// worked reports whether a command came to its end, and was more than stand-ins or a harness's talk.
func (s *session) worked(c *record.Command) bool {
	asked := !slices.ContainsFunc(c.Events, func(e record.Event) bool { return e.Kind == record.Model })
	if _, harness := s.Driver.(*Harness); harness && asked {
		return false
	}
	real := slices.ContainsFunc(c.Events, func(e record.Event) bool {
		asked = asked || e.Kind == record.Model
		own := slices.ContainsFunc(s.judge.Harness, func(dir string) bool { return strings.HasPrefix(e.Path, dir+"/") })
		return asked && !own && (e.Kind == record.Exec && !world.IsStandIn(e.Path) || e.Leaves() || e.Kind == record.Write)
	})
	_, literal := s.Driver.(Literal)
	return finished(c) && (real || literal && standIns(c) == nil)
}

func list(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
