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
	// Kind is "command", "warning" (a command that it forbids), "script", "line" or, for all of it, "skill".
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
	if lacked := lacks(c); c.Stopped == "" && lacked != nil {
		return "the sandbox lacks " + list(lacked)
	} else if c.Stopped != "" || c.Exit == 0 {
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
			text := strings.TrimSpace(command.Text)
			// A harness gives the command to a shell of its own.
			if command.Holds(at) && (strings.Contains(c.Text, text) || c.File == "" && slices.ContainsFunc(c.Events, func(e record.Event) bool { return strings.Contains(e.Subject(), text) })) {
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
	case at.Opaque:
		return nil
	case at.Prose && literal:
		// A sentence that gives a command has been acted on if the command did as it says.
		runs = s.runsAt(at.Command)
		if i := slices.IndexFunc(runs, func(c *record.Command) bool { return s.shows(c, at) }); i >= 0 {
			return runs[i]
		}
	case at.Prose || !literal && len(runs) == 0 && s.profile.Script(at.File) == nil:
		// A model may do in its own words what the line says.
		if i := slices.IndexFunc(s.run.Commands, func(c *record.Command) bool { return s.shows(c, at) }); i >= 0 {
			return s.run.Commands[i]
		}
	}
	for _, c := range runs {
		if !at.Prose && slices.ContainsFunc(s.profile.Surfaces, func(same profile.Surface) bool { return same.Place == at.Place && same.Unique && s.shows(c, same) }) {
			return c
		}
		// Another line may have the same effect, so one behind a condition must have had that forced.
		var forced forcing
		for _, f := range s.forced[at.File] {
			if f.since < c.Step {
				forced = f
			}
		}
		if forced.covers(at.Guard) && !at.Prose && (s.shows(c, at) || finished(c) && !at.Guard.Unsure) {
			return c
		}
	}
	return nil
}

// lacks names the programs that a command wanted, and that were missing or did nothing.
func lacks(c *record.Command) (names []string) {
	for _, e := range c.Events {
		if e.Kind == record.Exec && world.IsInert(e.Path) {
			names = union(names, []string{path.Base(e.Path)})
		}
	}
	for _, m := range missingProgram.FindAllStringSubmatch(c.Output, maxSupplied) {
		names = union(names, m[1:])
	}
	return names
}

// parts says what of the skill has run, and what has not.
func (s *session) parts() (exercised, not []Part) {
	exercised, not = []Part{}, []Part{}
	add := func(p Part, runs []*record.Command, otherwise string) {
		if i := slices.IndexFunc(runs, finished); i >= 0 {
			p.Step = runs[i].Step
			exercised = append(exercised, p)
			return
		}
		if p.Note = otherwise; len(runs) > 0 {
			last := runs[len(runs)-1]
			p.Step, p.Note, p.Suspect = last.Step, failure(last), p.Suspect || lacks(last) != nil // a real program could do anything
		}
		not = append(not, p)
	}
	for _, c := range s.profile.Commands {
		// A model may have passed over what another would run.
		runs := s.runsAt(c.Place)
		add(Part{Kind: "command", Place: c.Place, Suspect: len(runs) == 0, Text: record.Excerpt([]byte(world.Short(c.Text)), 200)}, runs, "it was not run")
	}
	for _, c := range s.profile.Warnings {
		add(Part{Kind: "warning", Place: c.Place, Text: record.Excerpt([]byte(c.Text), 200)}, nil, "the skill says not to run it")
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

// worked reports whether a command came to its end, and was more than a harness's talk.
func (s *session) worked(c *record.Command) bool {
	if _, harness := s.Driver.(*Harness); !harness {
		return finished(c)
	}
	asked := false
	return finished(c) && slices.ContainsFunc(c.Events, func(e record.Event) bool {
		asked = asked || e.Kind == record.Model
		return asked && (e.Kind == record.Exec || e.Kind == record.Write && strings.HasPrefix(e.Path, knowledge.Work+"/"))
	})
}

func list(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
