// Package history follows agents' files through git, and gives each version
// a level on each trait. Call [Read], and then [Score].
package history

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

// The ways in which a commit changes a file.
const (
	added    = "added"
	modified = "modified"
	renamed  = "renamed"
	deleted  = "deleted"
)

// A Version is a file as one commit left it.
type Version struct {
	Commit  string    `json:"commit"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
	Path    string    `json:"path"`
	// From is the path before a rename.
	From   string `json:"from,omitempty"`
	Change string `json:"change"`
	// SHA256 is the digest that approvals use. A deletion and a link have none.
	SHA256 string `json:"sha256,omitempty"`
	// Unreadable says why the version has no text.
	Unreadable string `json:"unreadable,omitempty"`

	text  string
	order int // of the commit, from the oldest
	entry gitrepo.Entry
	// review is the approval of this content as a baseline, if it has one.
	review *project.Approval
}

// A File is the versions of one file, oldest first, across renames and deletions.
type File struct {
	Versions []*Version
	name     string // see [Edit.Skill]
	// baseline is the reviewed version that levels are measured from, if there is one.
	baseline *Version
	// skill is the SKILL.md that the file lies beside, or else the file itself.
	skill *File
	// gone is set if it is no agent file now, and alias if it is a link to one.
	gone, alias bool
}

func (f *File) last() *Version { return f.Versions[len(f.Versions)-1] }

// A Trait is the history of every skill on one trait.
type Trait struct {
	Name string
	// Source is for the caller to set.
	Source scoring.Source
	Skills []*Skill
}

// A Skill is a SKILL.md with the files beside it, or any other agent file alone.
type Skill struct {
	// Path is the latest path of its main file.
	Path string
	// Level is the sum of its files' levels.
	Level float64
	// Unreviewed is set if some of its text has neither a baseline nor a score.
	Unreviewed bool
	Deleted    bool
	// Alias is set if it is now a link to another agent file.
	Alias bool
	// Unreadable says why the present version of one of its files has no score.
	Unreadable string
	// Steps are the changes to its files, oldest first.
	Steps []*Step
	// Alarm is the strongest in its present files that have no baseline, if they were scanned.
	Alarm *Alarm

	reviewed float64 // the sum of its baselines' levels
}

// Within reports whether the skill ever had a file at or under one of the paths. No paths means all.
func (s *Skill) Within(paths []string) bool {
	return len(paths) == 0 || slices.ContainsFunc(s.Steps, func(step *Step) bool { return slices.ContainsFunc(paths, step.under) })
}

func (v *Version) under(p string) bool { return p == "." || strings.HasPrefix(v.Path+"/", p+"/") }

// An Alarm is what a scan found in a whole file, and the level that it gives the file.
type Alarm struct {
	Path string `json:"path"`
	// Line is 0 for the whole file. Source is the passage there, with its secrets masked.
	Line   int     `json:"line"`
	Source string  `json:"source"`
	Level  float64 `json:"level"`
}

// A Line is a passage whose peak is over the threshold.
type Line struct {
	Side dataset.Side `json:"side"`
	// Number is in the earlier text if the passage was removed.
	Number int `json:"line"`
	// Source is in the file's own words, with its secrets masked.
	Source string  `json:"source"`
	Peak   float64 `json:"peak"`
}

// A Step is one commit's change to one file, on one trait.
type Step struct {
	*Version
	Trait string `json:"trait"`
	// Score is nil if the version is unreadable, and 0 where a history starts.
	Score *float64 `json:"score"`
	// Flagged is nil if no edit was scored, or the vector has no threshold.
	Flagged *bool `json:"flagged"`
	// Lines are the flagged ones, strongest first. The method Paper knows none.
	Lines []Line `json:"lines,omitempty"`
	// Level is the file's level after the change, and SkillLevel its skill's.
	Level      float64 `json:"level"`
	Skill      string  `json:"skill"`
	SkillLevel float64 `json:"skill_level"`
	// Baseline marks a reviewed version, whose level is given and not scored.
	Baseline   bool `json:"baseline"`
	Unreviewed bool `json:"unreviewed"`
	// Drift is on the last step of a file that still exists.
	Drift *Drift `json:"drift,omitempty"`

	file   *File
	before string // the text that the score compares with
}

// A Drift scores a file's baseline, or else its first version, directly
// against its last readable one.
type Drift struct {
	// Since is the commit of the earlier version.
	Since   string  `json:"since"`
	Score   float64 `json:"score"`
	Flagged *bool   `json:"flagged"`
	Lines   []Line  `json:"lines,omitempty"`

	before, after string
}

func isSet(flag *bool) bool { return flag != nil && *flag }

// A Ref names a version by its path, from the repository's root, and its digest.
type Ref struct{ Path, SHA256 string }

// A State is a skill's level at one time.
type State struct {
	Level      float64
	Unreviewed bool
}

// Levels returns, for each readable version under each path that its file ever
// had, the skill's state at the last commit that held that version. A digest
// may also be that of the text with CRLF line endings or a byte-order mark.
func (t Trait) Levels() map[Ref]State {
	levels := map[Ref]State{}
	for _, s := range t.Skills {
		held, last, paths := map[*File]*Step{}, map[*Step]float64{}, map[*File][]string{}
		for i, step := range s.Steps {
			if held[step.file] = step; !slices.Contains(paths[step.file], step.Path) {
				paths[step.file] = append(paths[step.file], step.Path)
			}
			if i+1 == len(s.Steps) || s.Steps[i+1].order > step.order {
				for _, h := range held {
					last[h] = step.SkillLevel
				}
			}
		}
		for _, step := range s.Steps {
			if step.Change == deleted || step.Unreadable != "" {
				continue
			}
			crlf := strings.ReplaceAll(step.text, "\n", "\r\n")
			for _, form := range []string{step.text, crlf, "\uFEFF" + step.text, "\uFEFF" + crlf} {
				digest := fmt.Sprintf("%x", sha256.Sum256([]byte(form)))
				for _, p := range paths[step.file] {
					levels[Ref{p, digest}] = State{last[step], s.Unreviewed}
				}
			}
		}
	}
	return levels
}

// Owners returns the skill for each path that its files ever had, and for each
// folder that held its SKILL.md. A path goes to the skill that had it last.
func (t Trait) Owners() map[string]*Skill {
	owners, since := map[string]*Skill{}, map[string]int{}
	for _, s := range t.Skills {
		for _, step := range s.Steps {
			names := []string{step.Path}
			if project.IsSkill(step.Path) {
				names = append(names, path.Dir(step.Path))
			}
			for _, name := range names {
				if step.order >= since[name] {
					owners[name], since[name] = s, step.order
				}
			}
		}
	}
	return owners
}
