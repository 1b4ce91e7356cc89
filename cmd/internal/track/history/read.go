package history

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

// maxPassages is half of what one edit may change, so any two versions can be compared.
const maxPassages = 25_000

// Read returns the project's agent files along the first-parent history of
// HEAD. Given paths, from the repository's root, it keeps the skills that ever
// had a file at or under one of them.
func Read(repo *gitrepo.Repo, p *project.Project, paths []string) ([]*File, error) {
	head, err := repo.Commit("HEAD")
	if err != nil {
		return nil, fmt.Errorf("there is no history until the first commit: %w", err)
	}
	log, err := repo.Log(head)
	if err != nil {
		return nil, err
	}
	tree, err := project.Revision(repo, head)
	if err != nil {
		return nil, err
	}
	present, err := p.Files(tree)
	if err != nil {
		return nil, err
	}
	watched, err := everWatched(log, p.Config, present, func(commit string) (map[string]bool, error) {
		tree, err := project.Revision(repo, commit)
		if err != nil {
			return nil, err
		}
		return p.Files(tree)
	})
	if err != nil {
		return nil, err
	}
	read := func(v *Version) error { return v.read(repo) }
	files, err := follow(log, watched, read)
	if err != nil {
		return nil, err
	}
	assignSkills(files, present)
	if len(files) == 0 {
		return nil, fmt.Errorf("no agent file was ever committed; commit one, or list yours under include in %s", project.ConfigFile)
	}
	if files, err = keep(files, paths); err != nil {
		return nil, err
	}
	for _, f := range files {
		for _, v := range f.Versions {
			if err := read(v); err != nil {
				return nil, err
			}
		}
		f.markBaselines(p.Approvals)
		if last := f.last(); last.entry.Mode == gitrepo.Link {
			c, err := tree.Read(last.Path)
			if err != nil {
				return nil, err
			}
			f.alias = c.Unreadable == nil
		}
	}
	return files, nil
}

// ReadEdits returns the [Edits] of the repository that holds dir, under its working tree's
// configuration. The paths are as a user gives them, from dir.
func ReadEdits(ctx context.Context, dir string, paths []string) (edits []Edit, unreadable []*Version, err error) {
	repo, err := gitrepo.Open(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	defer repo.Close()
	if paths, err = repo.Paths(paths); err != nil {
		return nil, nil, err
	}
	tree, err := project.Working(repo)
	if err != nil {
		return nil, nil, err
	}
	p, err := project.Load(tree, "")
	if err != nil {
		return nil, nil, err
	}
	files, err := Read(repo, p, paths)
	edits, unreadable = Edits(files)
	return edits, unreadable, err
}

// keep returns the files of the skills that the paths name, or all if there are none.
func keep(files []*File, paths []string) ([]*File, error) {
	wanted := map[*File]bool{}
	for _, p := range paths {
		found := false
		for _, f := range files {
			if slices.ContainsFunc(f.Versions, func(v *Version) bool { return v.under(p) }) {
				wanted[f.skill], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no agent file was ever committed at %s; check the path", p)
		}
	}
	return slices.DeleteFunc(files, func(f *File) bool { return len(paths) > 0 && !wanted[f.skill] }), nil
}

// read fills in the version's text and digest, or why it has no text.
func (v *Version) read(repo *gitrepo.Repo) error {
	if v.SHA256 != "" {
		return nil
	}
	switch v.entry.Mode {
	case "":
		return nil
	case gitrepo.Submodule:
		v.Unreadable = v.Path + ": a submodule; run history in its own repository"
		return nil
	case gitrepo.Link:
		return repo.Blob(v.entry.ID, func(_ int64, r io.Reader) error {
			target, err := io.ReadAll(io.LimitReader(r, 4096))
			v.Unreadable = fmt.Sprintf("%s: a link to %s; a target in the tree has its own history", v.Path, target)
			return err
		})
	}
	c, err := project.ReadBlob(repo, v.Path, v.entry.ID)
	v.SHA256 = strings.TrimPrefix(c.Digest, digestPrefix)
	switch {
	case c.Unreadable != nil:
		v.Unreadable = c.Unreadable.Error()
	case len(c.Text) > 2*maxPassages && len(dataset.Passages(c.Text)) > maxPassages:
		v.Unreadable = fmt.Sprintf("%s: over the limit of %d passages; split it", v.Path, maxPassages)
	default:
		v.text = c.Text
	}
	return err
}

const digestPrefix = "sha256:"

// markBaselines finds the versions whose content was reviewed, under any of the
// file's paths. The approval at the latest path wins, and is the file's baseline.
func (f *File) markBaselines(approvals project.Approvals) {
	for i, at := range f.Versions {
		if a, ok := approvals.Baseline(at.Path); ok && (i == 0 || at.From != "") {
			for _, v := range f.Versions {
				if digestPrefix+v.SHA256 == a.Digest {
					v.review, f.baseline = &a, v
				}
			}
		}
	}
}
