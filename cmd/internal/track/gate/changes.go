package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
)

// A Status says what became of a file.
type Status string

// The statuses. Unwatched is for a file that is still there, perhaps under
// another name, and is no longer an agent file. Only a file of the policy is reported as Unchanged.
const (
	Added     Status = "added"
	Modified  Status = "modified"
	Renamed   Status = "renamed"
	Deleted   Status = "deleted"
	Unwatched Status = "unwatched"
	Unchanged Status = "unchanged"
)

// A Change is an agent file that differs between two trees.
type Change struct {
	Path string
	// OldPath is set if the file has moved.
	OldPath string
	Status  Status

	// A side that does not exist is the zero value.
	before, after project.Content
	// policy is set for a file of the policy, and fromApproved if before is an approved version and not the base's.
	policy, fromApproved bool
}

// isNew reports whether there is no earlier text to compare the file with.
func (c Change) isNew() bool {
	if c.policy || c.Status == Deleted || c.Status == Unwatched {
		return false
	}
	return c.before.Digest == "" || c.before.Unreadable != nil && c.after.Unreadable == nil
}

// Wanted returns the approval that would accept the change, without a reason.
func (c Change) Wanted() project.Approval {
	switch {
	case c.Status == Deleted || c.Status == Unwatched:
		return project.Approval{Path: cmp.Or(c.OldPath, c.Path), Kind: project.Removal, Digest: cmp.Or(c.after.Digest, c.before.Digest)}
	case c.isNew():
		return project.Approval{Path: c.Path, Kind: project.Baseline, Digest: c.after.Digest}
	}
	return project.Approval{Path: c.Path, Kind: project.Edit, Digest: c.after.Digest}
}

// changes lists by path the changes to agent files within paths, and returns
// the agent files that are there now. It reads only files that may differ.
func (s *Comparison) changes(config project.Config, approvals project.Approvals, paths []string) (changes []Change, current map[string]bool, err error) {
	old, errOld := config.Files(s.Before)
	current, err = config.Files(s.After)
	if err := errors.Join(errOld, err); err != nil {
		return nil, nil, err
	}
	either := maps.Clone(old)
	maps.Copy(either, current)
	if err := s.checkPaths(slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return slices.Contains(config.PolicyFiles(), name) }), either); err != nil {
		return nil, nil, err
	}
	// New attributes can change how an unchanged blob is checked out.
	reread := s.Before.AttributesDiffer(s.After) || s.After.AttributesDiffer(s.Before)
	read := s.reader()
	// New files come first, since the disk is quicker than git.
	for _, name := range slices.Concat(slices.DeleteFunc(slices.Collect(maps.Keys(current)), func(name string) bool { return old[name] }), slices.Collect(maps.Keys(old))) {
		if old[name] && current[name] && !reread && s.Before.Same(s.After, name) {
			continue
		}
		c := Change{Path: name, Status: Modified}
		switch {
		case !old[name]:
			c.Status = Added
		case !s.After.Has(name):
			c.Status = Deleted
		case !current[name]:
			c.Status = Unwatched
		}
		if c.Status != Added {
			c.before, errOld = read(s.Before, name)
		}
		if c.Status != Deleted {
			c.after, err = read(s.After, name)
		}
		if err := errors.Join(errOld, err); err != nil {
			return nil, nil, err
		}
		if c.Status != Modified || c.before.Digest != c.after.Digest || c.before.Executable != c.after.Executable {
			changes = append(changes, c)
		}
	}
	changes, err = s.followRenames(changes, current)
	changes = slices.DeleteFunc(changes, func(c Change) bool {
		return !within(c.Path, paths) && !within(cmp.Or(c.OldPath, c.Path), paths)
	})
	for i := range changes {
		err = cmp.Or(err, s.sinceApproved(&changes[i], approvals))
	}
	return changes, current, err
}

// reader returns [project.Tree.Read], but that it reads a blob only once if no attributes can sway how that is checked out.
func (s *Comparison) reader() func(*project.Tree, string) (project.Content, error) {
	attributes, known := s.After.AttributesDiffer(&project.Tree{}), map[string]project.Content{}
	return func(t *project.Tree, name string) (project.Content, error) {
		blob := t.Blob(name)
		if c, ok := known[blob]; ok {
			return c, nil
		}
		c, err := t.Read(name)
		if !attributes && blob != "" && err == nil && c.Unreadable == nil {
			known[blob] = c
		}
		return c, err
	}
}

// checkPaths refuses a path that names nothing, and warns of one with no agent file.
func (s *Comparison) checkPaths(paths []string, files map[string]bool) error {
	for _, p := range paths {
		names := slices.Concat(s.Before.Under(p), s.After.Under(p))
		if len(names) == 0 && !s.Before.Has(p) && !s.After.Has(p) {
			return fmt.Errorf("%s: no such file or folder before or after, or git ignores it; check the path", p)
		}
		if !files[p] && !slices.ContainsFunc(names, func(name string) bool { return files[name] }) {
			s.Warn(fmt.Sprintf("%s: no agent file here; list others under include in %s", p, project.ConfigFile))
		}
	}
	return nil
}

// within reports whether name is one of the paths or under one. No paths means all.
func within(name string, paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(p string) bool {
		return p == "." || strings.HasPrefix(name+"/", p+"/")
	})
}
