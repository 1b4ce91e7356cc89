package gate

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/vector"
)

// Approvals returns, without a reason, what accepts the agent files within
// paths as they are now: an approval of each change, and a baseline for each
// unchanged file that has none. With no paths, an edited file that has none gets
// one too, and with rebase every file does.
//
// An unchanged file that is named by itself is also approved as an edit, since
// the edit may be committed already.
func (s *Comparison) Approvals(p *project.Project, paths []string, rebase bool) (approvals []project.Approval, err error) {
	changes, current, err := s.changes(p.Config, paths)
	if err != nil {
		return nil, err
	}
	changed := map[string]project.Kind{}
	for _, c := range changes {
		changed[c.Path], approvals = c.Wanted().Kind, append(approvals, c.Wanted())
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		_, reviewed := p.Approvals.Baseline(name)
		var kinds []project.Kind
		if changed[name] != project.Baseline && (rebase || !reviewed && (changed[name] == "" || len(paths) == 0)) {
			kinds = append(kinds, project.Baseline)
		}
		if changed[name] == "" && slices.Contains(paths, name) {
			kinds = append(kinds, project.Edit)
		}
		if len(kinds) == 0 || !within(name, paths) {
			continue
		}
		content, err := s.After.Read(name)
		if err != nil {
			return nil, err
		}
		for _, kind := range kinds {
			approvals = append(approvals, project.Approval{Path: name, Kind: kind, Digest: content.Digest})
		}
	}
	return approvals, nil
}

// Record completes the approvals, and adds them to the project's. A baseline
// whose content is approved again keeps the levels that are not given.
func Record(p *project.Project, approvals []project.Approval, reason string, levels map[string]float64) error {
	for _, trait := range slices.Sorted(maps.Keys(levels)) {
		if !slices.ContainsFunc(p.Vectors, func(v *vector.Vector) bool { return v.Trait.Name == trait }) {
			return fmt.Errorf("a level is given for %s, which is not among the traits; correct the name, or list it under traits in %s", trait, project.ConfigFile)
		}
	}
	if len(levels) > 0 && !slices.ContainsFunc(approvals, func(a project.Approval) bool { return a.Kind == project.Baseline }) {
		return errors.New("only a baseline has levels, and none is being approved; leave them out")
	}
	for i := range approvals {
		a := &approvals[i]
		if a.Reason = reason; a.Kind == project.Baseline {
			old, _ := p.Approvals.Find(a.Path, a.Kind, a.Digest)
			a.Levels = map[string]float64{}
			maps.Copy(a.Levels, old.Levels)
			maps.Copy(a.Levels, levels)
		}
		if err := p.Approvals.Add(*a); err != nil {
			return err
		}
	}
	return nil
}
