package history

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/cmd/internal/track/rename"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

// everWatched returns the paths that are or were those of agent files. Most are known by their
// names. A plugin's part or an imported file is known only from a whole tree, so where one
// may have been moved, filesAt is asked for the agent files of the commit before.
func everWatched(log []gitrepo.LogEntry, config project.Config, present map[string]bool, filesAt func(commit string) (map[string]bool, error)) (map[string]bool, error) {
	skills, watched := map[string]bool{}, maps.Clone(present)
	for _, commit := range log {
		for _, c := range commit.Changes {
			if project.IsSkill(c.Path) {
				skills[path.Dir(c.Path)] = true
			}
		}
	}
	for i, commit := range slices.Backward(log) {
		var arrived, left bool
		for _, c := range commit.Changes {
			byName := config.Watches(c.Path, func(dir string) bool { return skills[dir] })
			watched[c.Path] = watched[c.Path] || byName
			arrived, left = arrived || c.Added && watched[c.Path], left || c.ID == "" && !watched[c.Path]
		}
		if arrived && left {
			earlier, err := filesAt(log[i-1].ID)
			if err != nil {
				return nil, err
			}
			maps.Copy(watched, earlier)
		}
	}
	return watched, nil
}

// follow sorts the changes to agent files by file. A move to or from a path
// that is no agent file is a deletion or an addition. A file that comes back
// to its path goes on with its history. It reads only what may be a rename.
func follow(log []gitrepo.LogEntry, watched map[string]bool, read func(*Version) error) (files []*File, err error) {
	at := map[string]*File{}
	for order, commit := range log {
		var versions []*Version
		for _, c := range commit.Changes {
			if !watched[c.Path] {
				continue
			}
			v := &Version{Commit: commit.ID, Time: commit.Time, Subject: commit.Subject, Path: c.Path, Change: modified, order: order, entry: c.Entry}
			if c.Added {
				v.Change = added
			} else if c.ID == "" {
				v.Change = deleted
			}
			versions = append(versions, v)
		}
		if versions, err = joinRenames(versions, at, read); err != nil {
			return nil, err
		}
		for _, v := range versions {
			if v.Change == renamed {
				at[v.Path] = at[v.From]
				delete(at, v.From)
			}
			if at[v.Path] == nil {
				at[v.Path] = &File{}
				files = append(files, at[v.Path])
			}
			at[v.Path].Versions = append(at[v.Path].Versions, v)
		}
	}
	nameFiles(files)
	return files, nil
}

// joinRenames turns a deletion and an addition of one commit into a rename, if they are alike.
func joinRenames(versions []*Version, at map[string]*File, read func(*Version) error) ([]*Version, error) {
	var gone, come []*Version
	for _, v := range versions {
		switch v.Change {
		case added:
			come = append(come, v)
		case deleted:
			gone = append(gone, at[v.Path].last())
		}
	}
	if len(gone) == 0 || len(come) == 0 {
		return versions, nil
	}
	contents := func(versions []*Version) (files []rename.File, err error) {
		for i := 0; i < len(versions) && err == nil; i++ {
			v := versions[i]
			err = read(v)
			files = append(files, rename.File{Path: v.Path, Digest: cmp.Or(v.SHA256, v.entry.ID), Text: v.text})
		}
		return files, err
	}
	before, errBefore := contents(gone)
	after, errAfter := contents(come)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	moved := map[string]bool{}
	for to, from := range rename.NewIndex(before).Take(after, nil) {
		if from >= 0 {
			come[to].Change, come[to].From, moved[gone[from].Path] = renamed, gone[from].Path, true
		}
	}
	return slices.DeleteFunc(versions, func(v *Version) bool { return moved[v.Path] }), nil
}

// assignSkills gives each file to the nearest SKILL.md beside or above it. A
// file that agents still read goes only to a SKILL.md that is still there.
func assignSkills(files []*File, present map[string]bool) {
	mains, since := map[string]*File{}, map[string]int{}
	for _, f := range files {
		for _, v := range f.Versions {
			if dir := path.Dir(v.Path); project.IsSkill(v.Path) && v.order >= since[dir] {
				mains[dir], since[dir] = f, v.order
			}
		}
	}
	isPresent := func(f *File) bool { return f.last().Change != deleted && present[f.last().Path] }
	for _, f := range files {
		f.skill = f
		name := f.last().Path
		for dir := name; dir != "." && f.skill == f && !project.IsSkill(name); {
			dir = path.Dir(dir)
			m := mains[dir]
			if m != nil && project.IsSkill(m.last().Path) && (!isPresent(f) || isPresent(m) && path.Dir(m.last().Path) == dir) {
				f.skill = m
			}
		}
		f.gone = !isPresent(f)
	}
}
