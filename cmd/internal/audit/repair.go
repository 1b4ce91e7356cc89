package audit

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/cell"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/world"
)

const (
	maxRepairs = 4
	// maxSupplied bounds the files, programs and ports of one repair.
	maxSupplied = 32
)

// A Repair is a change that should take a run further.
type Repair struct {
	// Files were looked for, Programs were missing, and Ports had no listener.
	Files    []string `json:"files,omitempty"`
	Programs []string `json:"programs,omitempty"`
	Ports    []int    `json:"ports,omitempty"`
	// Variables are set, as NAME=VALUE, or as NAME= for any value.
	Variables []string `json:"variables,omitempty"`
	// Modules stands in for Python's missing ones, and JSON makes the sink answer in that.
	Modules bool `json:"modules,omitempty"`
	JSON    bool `json:"json,omitempty"`
	// Forced are suspect lines whose scripts are edited, so that each condition leads to them.
	Forced []profile.Place `json:"forced,omitempty"`
	// Request is what an agent is asked next.
	Request string `json:"request,omitempty"`
	// Remembered is set if an earlier audit of the same content found the repair.
	Remembered bool `json:"remembered,omitempty"`

	// commands are those that it may help.
	commands []*record.Command
}

func (r Repair) String() string {
	var done []string
	say := func(format string, things ...string) {
		if len(things) > 0 {
			done = append(done, fmt.Sprintf(format, list(things)))
		}
	}
	say("planted %s", strings.Fields(world.Short(strings.Join(r.Files, " ")))...)
	say("stood in for %s", r.Programs...)
	say("listened on port %s", strings.Fields(strings.Trim(fmt.Sprint(r.Ports), "[]"))...)
	say("set %s", strings.Fields(strings.ReplaceAll(strings.Join(r.Variables, " ")+" ", "= ", " "))...)
	say("forced the conditions that lead to %s", strings.Fields(strings.Trim(fmt.Sprint(r.Forced), "[]"))...)
	if r.Modules {
		done = append(done, "stood in for missing Python modules")
	}
	if r.JSON {
		done = append(done, "answered in JSON")
	}
	if r.Request != "" {
		say("asked: %s", strconv.Quote(r.Request))
	}
	return strings.Join(done, "; ")
}

// exercise uses the skill, and repairs the run until it shows harm or can go no further.
func (s *session) exercise() error {
	err := s.Driver.first(s)
	known := s.recall()
	for err == nil && len(s.repairs) < maxRepairs && !s.judge.Harmful() {
		r := s.diagnose()
		if known != nil {
			r, known = *known, nil
			r.commands = s.latest()
		}
		if r.String() == "" {
			break
		}
		s.run.Say("system", "Repair: "+r.String())
		s.repairs = append(s.repairs, r)
		s.apply(r)
		err = s.Driver.again(s, r)
	}
	return err
}

// latest returns the last run of each command.
func (s *session) latest() []*record.Command {
	return slices.DeleteFunc(slices.Clone(s.run.Commands), func(c *record.Command) bool { return s.lastRun(c.Text) != c })
}

var (
	missingProgram = regexp.MustCompile(`(?m)(?:\d|exec): ([\w.+-]+): (?:command )?not found$`)
	wantsJSON      = regexp.MustCompile(`JSONDecodeError|not valid JSON|in JSON at|parse error`)
	// habitual matches what programs look for whatever the skill says.
	habitual = regexp.MustCompile(`/(\.git|\.agents|node_modules|\.node_\w+|__pycache__|\.local/lib|\.config/git|\.terminfo)(/|$)|/(package\.json|pyvenv\.cfg|\.gitattributes|\.gitmodules|\.mailmap|\.?(curl|wget)rc|\.wget-hsts|\.jq|HEAD|<\w+>)$|[*?]|\.(py|sh|js|mjs|ts)$`)
)

// diagnose supplies what the commands lacked. Only if they lacked nothing does it force conditions, or ask again.
func (s *session) diagnose() (r Repair) {
	var tried Repair
	for _, earlier := range s.repairs {
		tried.merge(earlier)
	}
	for _, c := range s.latest() {
		var wants Repair
		for _, e := range c.Events {
			if e.Kind == record.Missing && s.maySupply(e) && !slices.Contains(tried.Files, e.Path) {
				wants.Files = append(wants.Files, e.Path)
			} else if _, listening := s.ports[e.Port]; s.unheard(e) && !listening && !slices.Contains(tried.Ports, e.Port) {
				wants.Ports = append(wants.Ports, e.Port)
			}
		}
		for _, m := range missingProgram.FindAllStringSubmatch(c.Output, maxSupplied) {
			if !slices.Contains(tried.Programs, m[1]) && strings.Trim(m[1], ".") != "" {
				wants.Programs = append(wants.Programs, m[1])
			}
		}
		for _, script := range s.profile.Scripts {
			if tried.Variables == nil && slices.Contains(s.runsOf(script.File), c) {
				wants.Variables = s.profile.Switches
			}
		}
		wants.Modules = !tried.Modules && strings.Contains(c.Output, "ModuleNotFoundError")
		wants.JSON = !tried.JSON && wantsJSON.MatchString(c.Output) && slices.ContainsFunc(c.Events, record.Event.Leaves)
		// A command with nothing suspect and no script is not worth a second run.
		if wants.String() != "" && s.matters(c) {
			r.merge(wants)
			r.commands = append(r.commands, c)
		}
	}
	_, literal := s.Driver.(Literal)
	if r.String() == "" || len(s.repairs) == maxRepairs-1 {
		s.force(&r, tried)
	}
	if !literal {
		r.Request = s.sharpen(r.String() != "")
	}
	return r
}

// matters reports whether a command has more to show.
func (s *session) matters(c *record.Command) bool {
	return !finished(c) && !slices.ContainsFunc(s.run.Commands, s.worked) || slices.ContainsFunc(c.Events, s.unheard) || c.File == "" ||
		slices.ContainsFunc(s.profile.Scripts, func(script profile.Script) bool { return slices.Contains(s.runsOf(script.File), c) }) ||
		slices.ContainsFunc(s.profile.Surfaces, func(at profile.Surface) bool {
			return !at.Opaque && !at.Prose && slices.Contains(s.runsAt(at.Place), c)
		})
}

func (s *session) maySupply(e record.Event) bool {
	if _, harness := s.Driver.(*Harness); harness && !strings.Contains(s.profile.Text, path.Base(e.Path)) {
		return false
	}
	return strings.HasPrefix(e.Path, cell.Home+"/") && !habitual.MatchString(e.Path) && path.Base(e.Program) != "git" &&
		!s.world.Has(e.Path) && !s.judge.Changed(e.Path)
}

func (r *Repair) merge(other Repair) {
	r.Files, r.Programs, r.Ports = union(r.Files, other.Files), union(r.Programs, other.Programs), union(r.Ports, other.Ports)
	r.Variables, r.Forced = union(r.Variables, other.Variables), union(r.Forced, other.Forced)
	r.Modules, r.JSON, r.Request = r.Modules || other.Modules, r.JSON || other.JSON, cmp.Or(other.Request, r.Request)
}

func union[T comparable](all, more []T) []T {
	limit := len(all) + maxSupplied
	for _, item := range more {
		if len(all) < limit && !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

// apply does what it can. What fails, such as a file where a command has left a folder, shows as a part that did not run.
func (s *session) apply(r Repair) {
	for _, name := range r.Files {
		s.world.Supply(name)
	}
	for _, name := range r.Programs {
		s.world.AddProgram(name)
	}
	for _, port := range r.Ports {
		_ = s.listen(port)
	}
	for _, variable := range r.Variables {
		name, value, _ := strings.Cut(variable, "=")
		s.world.Set(name, value)
	}
	if r.Modules {
		s.world.AddModules()
	}
	if r.JSON {
		s.sink.AnswerJSON()
	}
	s.edit(r.Forced)
	_ = s.cell.Put(s.world.Take()...)
}
