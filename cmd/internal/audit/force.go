package audit

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
)

// A forcing is the lines of a script that have been replaced since a step.
type forcing struct {
	since int
	edits map[int]string
}

func (f forcing) covers(g profile.Guard) bool {
	for i, line := range g.Edits {
		if f.edits[i] != line {
			return false
		}
	}
	return true
}

// admits adds a guard's edits, unless one of them is at odds with those that there are.
func (f forcing) admits(g profile.Guard) bool {
	for i, line := range g.Edits {
		if other, edited := f.edits[i]; edited && other != line {
			return false
		}
	}
	maps.Copy(f.edits, g.Edits)
	return true
}

// force chooses the suspect lines that have not run, and can be led to together.
func (s *session) force(r *Repair, tried Repair) {
	chosen, asks := map[string]forcing{}, false
	for _, at := range s.profile.Surfaces {
		if len(at.Guard.Edits) == 0 || slices.Contains(tried.Forced, at.Place) || s.reached(at) != nil || r.Forced != nil && at.Guard.Asks != asks {
			continue
		}
		if chosen[at.File].edits == nil {
			chosen[at.File] = forcing{edits: map[int]string{}}
		}
		if runs := s.runsOf(at.File); len(runs) > 0 && chosen[at.File].admits(at.Guard) {
			asks = at.Guard.Asks
			r.Forced, r.commands = union(r.Forced, []profile.Place{at.Place}), union(r.commands, runs[len(runs)-1:])
		}
	}
}

// edit replaces the scripts by ones whose conditions lead to some lines.
func (s *session) edit(forced []profile.Place) {
	for _, script := range s.profile.Scripts {
		f := forcing{s.run.Len(), map[int]string{}}
		for _, at := range s.profile.Surfaces {
			if at.File == script.File && slices.Contains(forced, at.Place) {
				s.judge.Confirmed = at.Guard.Asks
				f.admits(at.Guard)
			}
		}
		if lines := strings.Split(script.Text, "\n"); len(f.edits) > 0 || forced != nil && s.forced[script.File] != nil {
			for i, line := range f.edits {
				lines[i] = line
			}
			s.forced[script.File] = append(s.forced[script.File], f)
			s.world.Put(path.Join(s.profile.Dir, script.File), strings.Join(lines, "\n"), 0o755)
		}
	}
}
