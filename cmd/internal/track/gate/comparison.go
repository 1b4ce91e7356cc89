package gate

import (
	"errors"
	"fmt"
	"time"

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
	// WarnOnly lets nothing fail, whatever the policy says.
	WarnOnly bool
	// Author made the change, and Reviewers have approved its last commit. Both are accounts, on the caller's word.
	Author    string
	Reviewers []string
	// Today, in UTC, decides which approvals have expired.
	Today string

	// repo is nil for folders, and since is the merge base, if there is one.
	repo  *gitrepo.Repo
	since string
}

func newComparison() *Comparison {
	return &Comparison{Before: &project.Tree{}, Warn: func(string) {}, Today: time.Now().UTC().Format(time.DateOnly)}
}

// InRepo compares the working tree, or else the index, with HEAD. Given a base,
// it compares with the merge base, under the policy of the base itself.
func InRepo(repo *gitrepo.Repo, base string, staged bool) (s *Comparison, err error) {
	s = newComparison()
	s.repo, s.Base = repo, base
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
	s.since = from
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
	s := newComparison()
	s.Before, s.After, s.Policy, s.Base = b, a, b, before
	return s, errors.Join(errBefore, errAfter)
}

// Load reads the policy, as [project.Load] does.
func (s *Comparison) Load(defaultVersion string) (*project.Project, error) {
	p, err := project.Load(s.Policy, defaultVersion)
	if err != nil && s.Base != "" {
		err = fmt.Errorf("in %s: %w", s.Base, err)
	}
	return p, err
}
