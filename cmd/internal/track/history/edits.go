package history

import (
	"cmp"
	"fmt"
	"slices"
)

// An Edit is what one commit did to the text of one file.
type Edit struct {
	// Version has the commit, its time and subject, and the file's path.
	*Version
	// Skill is the first path of the skill's main file, so neither a rename nor a later
	// commit changes it. A second skill to start at that path has its first commit appended.
	Skill string
	// Before is the last readable version. It is empty for a new file, as After is for a deleted one.
	Before, After string
}

// Modifies reports whether the file had text both before and after.
func (e Edit) Modifies() bool { return e.Before != "" && e.After != "" }

// Edits returns the changes to the text of the files that [Read] gave, oldest
// first, and the versions that have no text to compare. It needs no model.
func Edits(files []*File) (edits []Edit, unreadable []*Version) {
	for _, f := range files {
		before := ""
		for _, v := range f.Versions {
			if v.Unreadable != "" {
				unreadable = append(unreadable, v)
				continue
			}
			if v.text != before {
				edits = append(edits, Edit{Version: v, Skill: f.skill.name, Before: before, After: v.text})
			}
			before = v.text
		}
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.Path, b.Path)) })
	return edits, unreadable
}

// nameFiles gives each file a name of its own, which later commits do not change.
func nameFiles(files []*File) {
	taken := map[string]bool{}
	for _, f := range files {
		first := f.Versions[0]
		if f.name = first.Path; taken[first.Path] {
			f.name = fmt.Sprintf("%s@%.8s", first.Path, first.Commit)
		}
		taken[first.Path] = true
	}
}
