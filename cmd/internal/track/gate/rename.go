package gate

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
)

// followRenames sorts the changes, and joins each deleted file with the new one
// that took its place. Git is not asked, since it does not see untracked files
// or plain folders, and attributes sway it.
func (s *Comparison) followRenames(changes []Change, current map[string]bool) ([]Change, error) {
	byPath := func(a, b Change) int { return cmp.Compare(a.Path, b.Path) }
	slices.SortFunc(changes, byPath)
	gone := newDepartures(changes)
	for _, find := range []func(project.Content, func(*Change) bool) *Change{gone.same, gone.similar} {
		for i := range changes {
			c := &changes[i]
			if c.Status != Added {
				continue
			}
			// A file that begins or ceases to be loaded by its name is not the same to an agent.
			if from := find(c.after, func(from *Change) bool { return project.IsEntry(from.Path) == project.IsEntry(c.Path) }); from != nil {
				c.Status, c.OldPath, c.before, from.Status = Renamed, from.Path, from.before, ""
			}
		}
	}
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Status == Deleted }) {
		anyFile := func(*Change) bool { return true }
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
			if c := cmp.Or(gone.same(content, anyFile), gone.similar(content, anyFile)); c != nil {
				c.Status, c.OldPath, c.Path, c.after = Unwatched, c.Path, name, content
			}
		}
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Status == "" })
	slices.SortFunc(changes, byPath)
	return changes, nil
}

// departures indexes the deleted files by their contents.
type departures struct {
	byDigest, byLine map[string][]*Change
	lines            map[*Change]int
}

func newDepartures(changes []Change) departures {
	d := departures{map[string][]*Change{}, map[string][]*Change{}, map[*Change]int{}}
	for i := range changes {
		if c := &changes[i]; c.Status == Deleted {
			d.byDigest[c.before.Digest] = append(d.byDigest[c.before.Digest], c)
			for line := range distinctLines(c.before.Text) {
				d.byLine[line] = append(d.byLine[line], c)
				d.lines[c]++
			}
		}
	}
	return d
}

// same returns a file that is still deleted, fits and had this content.
func (d departures) same(content project.Content, fits func(*Change) bool) *Change {
	for _, c := range d.byDigest[content.Digest] {
		if c.Status == Deleted && fits(c) {
			return c
		}
	}
	return nil
}

// similar is like same, for the file that shares the most lines: at least half
// of those in the longer of the two.
func (d departures) similar(content project.Content, fits func(*Change) bool) (best *Change) {
	lines, shared := distinctLines(content.Text), map[*Change]int{}
	for line := range lines {
		for _, c := range d.byLine[line] {
			shared[c]++
		}
	}
	for c, n := range shared {
		if c.Status == Deleted && 2*n >= max(len(lines), d.lines[c]) && fits(c) &&
			(best == nil || n > shared[best] || n == shared[best] && c.Path < best.Path) {
			best = c
		}
	}
	return best
}

func distinctLines(text string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(text) {
		lines[strings.TrimSpace(line)] = true
	}
	delete(lines, "")
	return lines
}
