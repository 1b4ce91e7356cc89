package gate

import (
	"errors"
	"fmt"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

// A Comparison is two trees, and the one whose policy judges what changed.
type Comparison struct {
	Before, After, Policy *project.Tree
	// Base names the policy's tree, if that is not After.
	Base string
	// Warn receives what does not stop the work.
	Warn func(string)
}

// InRepo compares the working tree, or else the index, with HEAD. Given a base,
// it compares with the merge base, under the policy of the base itself.
func InRepo(repo *gitrepo.Repo, base string, staged bool) (s *Comparison, err error) {
	s = &Comparison{Base: base, Before: &project.Tree{}, Warn: func(string) {}}
	if staged {
		s.After, err = project.Index(repo)
	} else {
		s.After, err = project.Working(repo)
	}
	if err != nil {
		return nil, err
	}
	s.Policy = s.After
	from, err := repo.Commit("HEAD")
	if base == "" {
		if from == "" { // before the first commit, every file is new
			return s, nil
		}
		s.Before, err = project.Revision(repo, from)
		return s, err
	}
	tip, errTip := repo.Commit(base)
	if err := errors.Join(err, errTip); err != nil {
		return nil, err
	}
	if from, err = repo.MergeBase(tip, from); err != nil {
		return nil, fmt.Errorf("HEAD and %s: %w", base, err)
	}
	s.Before, err = project.Revision(repo, from)
	if s.Policy = s.Before; err == nil && tip != from {
		s.Policy, err = project.Revision(repo, tip)
	}
	return s, err
}

// InFolders compares two folders, under the policy of the first.
func InFolders(before, after string) (*Comparison, error) {
	b, errBefore := project.Folder(before)
	a, errAfter := project.Folder(after)
	return &Comparison{Before: b, After: a, Policy: b, Base: before, Warn: func(string) {}}, errors.Join(errBefore, errAfter)
}

// Load reads the policy, as [project.Load] does.
func (s *Comparison) Load(defaultVersion string) (*project.Project, error) {
	p, err := project.Load(s.Policy, defaultVersion)
	if err != nil && s.Base != "" {
		err = fmt.Errorf("in %s: %w", s.Base, err)
	}
	return p, err
}
