package gate

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/cmd/internal/track/rename"
)

// followRenames sorts the changes, and joins each deleted file with the new one that took its place.
func (s *Comparison) followRenames(changes []Change, current map[string]bool) ([]Change, error) {
	byPath := func(a, b Change) int { return cmp.Compare(a.Path, b.Path) }
	slices.SortFunc(changes, byPath)
	gone, goneFiles := withStatus(changes, Deleted)
	added, addedFiles := withStatus(changes, Added)
	index := rename.NewIndex(goneFiles)
	for i, from := range index.Take(addedFiles, func(from, to rename.File) bool { return project.LoadedAlike(from.Path, to.Path) }) {
		if c := added[i]; from >= 0 {
			c.Status, c.OldPath, c.before, gone[from].Status = Renamed, gone[from].Path, gone[from].before, ""
		}
	}
	if slices.ContainsFunc(gone, func(c *Change) bool { return c.Status == Deleted }) {
		for _, name := range s.After.Under(".") {
			if current[name] || s.Before.Has(name) {
				continue
			}
			content, err := s.After.Read(name)
			if errors.Is(err, fs.ErrNotExist) {
				continue // gone since it was listed, as the lock of another approve is
			} else if err != nil {
				return nil, err
			}
			if from := index.Take([]rename.File{{Path: name, Digest: content.Digest, Text: content.Text}}, nil)[0]; from >= 0 {
				c := gone[from]
				c.Status, c.OldPath, c.Path, c.after = Unwatched, c.Path, name, content
			}
		}
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Status == "" })
	slices.SortFunc(changes, byPath)
	return changes, nil
}

// withStatus returns the added or the deleted files, and the side of each that exists.
func withStatus(changes []Change, status Status) (some []*Change, files []rename.File) {
	for i, c := range changes {
		if c.Status == status {
			content := cmp.Or(c.before, c.after)
			some, files = append(some, &changes[i]), append(files, rename.File{Path: c.Path, Digest: content.Digest, Text: content.Text})
		}
	}
	return some, files
}
