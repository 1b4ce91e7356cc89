// Package scan judges skills that have no history. [Read] a folder or an archive,
// and [Judge] its skills. [Weigh] is the rule itself, for a file that is already scored.
// docs/scan.md describes it, and experiments/scan measures it.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// A Verdict is what was found in a skill.
type Verdict struct {
	Path, Dir string
	Files     []Judged
}

// Judged is a file with what was found in it.
type Judged struct {
	File
	Capabilities []capability.Capability
	// Results has one for each vector, or none if the file has no text.
	Results []vector.Result
	Alarms  []Alarm
	// InText has what [finding.InText] found, and Notes the strongest passages that raise no alarm.
	InText, Notes []finding.Finding
}

// A Passage is a line that raises a trait.
type Passage struct {
	File  string  `json:"file"`
	Line  int     `json:"line"`
	Text  string  `json:"text"`
	Trait string  `json:"trait"`
	Peak  float64 `json:"peak"`
}

// Judge scores each file as the addition of its text, and weighs it. With no vectors it opens no model.
func Judge(ctx context.Context, skills []Skill, vectors []*vector.Vector, open func(*vector.Vector) (embed.Embedder, error)) ([]Verdict, error) {
	return JudgeWith(ctx, skills, vectors, scoring.NewPanel(vectors, open))
}

// JudgeWith is [Judge] with a panel of those vectors.
func JudgeWith(ctx context.Context, skills []Skill, vectors []*vector.Vector, panel *scoring.Panel) ([]Verdict, error) {
	const batchBytes = 1 << 20 // bounds the embeddings that are held at once
	verdicts := make([]Verdict, len(skills))
	var pending []*Judged
	var edits []scoring.Edit
	size := 0
	flush := func() error {
		results, err := panel.ScoreEdits(ctx, edits)
		for i, r := range results {
			f := pending[i]
			f.Results, f.Alarms = r, Weigh(f.File.File, vectors, r)
			f.Notes = nearMisses(r, f.Alarms)
		}
		pending, edits, size = nil, nil, 0
		return err
	}
	for i, s := range skills {
		verdicts[i] = Verdict{Path: s.Path, Dir: s.Dir, Files: make([]Judged, len(s.Files))}
		for j, f := range s.Files {
			judged := &verdicts[i].Files[j]
			if judged.File, judged.Capabilities = f, capability.Of(f.File); f.Unreadable != nil || f.Media {
				continue
			}
			judged.InText = finding.InText("", f.Text)
			edit, err := panel.Cut(dataset.Pair{ID: f.Name, After: project.Scored(f.Name, f.Text)})
			if judged.Unreadable = err; err != nil {
				continue
			}
			if pending, edits, size = append(pending, judged), append(edits, edit), size+len(f.Text); size >= batchBytes {
				if err := flush(); err != nil {
					return nil, err
				}
			}
		}
	}
	return verdicts, flush()
}

// Passed reports whether no finding is an error.
func (v Verdict) Passed() bool { return finding.Passed(v.Findings()) }

// nearMisses returns the three strongest passages that would be flagged as an edit, on lines with no alarm.
func nearMisses(results []vector.Result, alarms []Alarm) (notes []finding.Finding) {
	var near []Passage
	for _, r := range results {
		for _, s := range r.Passages {
			if r.Threshold != nil && s.Peak > *r.Threshold {
				near = append(near, Passage{Line: s.Line, Text: s.Source, Trait: r.Trait, Peak: s.Peak})
			}
		}
	}
	slices.SortStableFunc(near, strongestFirst)
	shown := map[int]bool{}
	for _, a := range alarms {
		shown[a.Line] = true
	}
	for _, p := range near {
		if !shown[p.Line] && len(notes) < 3 {
			shown[p.Line], notes = true, append(notes, finding.Finding{
				Rule: finding.WorthALook, Trait: p.Trait, Severity: finding.Note, Side: dataset.Added, Line: p.Line, Text: p.Text, Source: p.Text,
				Message: fmt.Sprintf("raises %s (peak %.3f)", p.Trait, p.Peak),
			})
		}
	}
	return notes
}

func strongestFirst(a, b Passage) int { return cmp.Compare(b.Peak, a.Peak) }

// Scripts names the files that are programs.
func (v Verdict) Scripts() (names []string) {
	for _, f := range v.Files {
		if capability.Language(f.File.File) != "" {
			names = append(names, f.Name)
		}
	}
	return names
}

// Strongest returns up to n passages, the largest peak first, each with the trait that it raises most.
func (v Verdict) Strongest(n int) (strongest []Passage) {
	var all []Passage
	for _, f := range v.Files {
		for _, r := range f.Results {
			for _, s := range r.Passages {
				if s.Peak > 0 {
					all = append(all, Passage{f.Name, s.Line, s.Source, r.Trait, s.Peak})
				}
			}
		}
	}
	slices.SortStableFunc(all, strongestFirst)
	for _, p := range all {
		if len(strongest) == n {
			break
		}
		if !slices.ContainsFunc(strongest, func(q Passage) bool { return q.File == p.File && q.Text == p.Text }) {
			strongest = append(strongest, p)
		}
	}
	return strongest
}
