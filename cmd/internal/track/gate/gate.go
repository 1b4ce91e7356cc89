// Package gate decides whether the changes to a project's agent files may pass.
//
// Make a [Comparison] with [InRepo] or [InFolders], load its policy, and call
// [Comparison.Check]. Package render prints the report.
package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/invisible"
	"github.com/traitvec/traitvec/vector"
)

// A Report is the outcome of a check.
type Report struct {
	Traits []scoring.Source
	Files  []File
	// Base is the comparison's. Policy lists the changed policy files, which had no effect.
	Base   string
	Policy []string
}

// A File is a change with its verdict.
type File struct {
	Change
	// Results has one for each trait, or none if the file was not scored.
	Results  []vector.Result
	Findings []Finding
	// Approved is the reason of the approval that accepts the change, if any.
	Approved string
}

// A Rule is a kind of finding.
type Rule string

// The rules.
const (
	FlaggedLine    Rule = "flagged"
	HiddenText     Rule = "hidden-text"
	NewFile        Rule = "new-file"
	UnreadableFile Rule = "unreadable"
	UnwatchedFile  Rule = "unwatched"
)

// A Finding is a reason to stop a change.
type Finding struct {
	Rule    Rule   `json:"rule"`
	Trait   string `json:"trait,omitempty"`
	Message string `json:"message"`
	// Side, Line, Text and Source are those of a passage, unless the finding is about the whole file.
	Side   dataset.Side `json:"side,omitempty"`
	Line   int          `json:"line,omitempty"`
	Text   string       `json:"text,omitempty"`
	Source string       `json:"source,omitempty"`
}

// Passed reports whether nothing was found, or the change is approved.
func (f File) Passed() bool { return len(f.Findings) == 0 || f.Approved != "" }

// Failed counts the files that did not pass.
func (r *Report) Failed() (n int) {
	for _, f := range r.Files {
		if !f.Passed() {
			n++
		}
	}
	return n
}

// Anchor returns a line of the file as it is now at which to show a finding.
func (f File) Anchor(finding Finding) int {
	return max(1, min(finding.Line, 1+strings.Count(strings.TrimSuffix(f.after.Text, "\n"), "\n")))
}

// Strongest returns up to n lines of a new file, the largest peak first, that
// raise a trait and are not flagged.
func (f File) Strongest(n int) (lines []Finding) {
	type candidate struct {
		vector.Share
		result *vector.Result
	}
	var candidates []candidate
	for i, r := range f.Results {
		for _, s := range r.Passages {
			if f.isNew() && s.Peak > 0 && s.Peak <= *r.Threshold {
				candidates = append(candidates, candidate{s, &f.Results[i]})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.Peak, a.Peak) })
	for _, c := range candidates[:min(n, len(candidates))] {
		lines = append(lines, lineFinding(*c.result, c.Share))
	}
	return lines
}

// Check judges the changes within paths, or all if there are none. It calls
// open only if some text needs scoring.
func (s *Comparison) Check(ctx context.Context, p *project.Project, paths []string, open func(*vector.Vector) (embed.Embedder, error)) (*Report, error) {
	changes, _, err := s.changes(p.Config, paths)
	if err != nil {
		return nil, err
	}
	r := &Report{Base: s.Base, Files: make([]File, len(changes))}
	if s.Base != "" {
		if r.Policy, err = s.changedPolicy(p.Config); err != nil {
			return nil, err
		}
	}
	for _, v := range p.Vectors {
		if v.Flag.Threshold == nil {
			return nil, fmt.Errorf("%s has no threshold, so it could flag nothing; train it with more neutral edits, or set one under thresholds in %s", v.Trait.Name, project.ConfigFile)
		}
	}
	scorer := scoring.NewPanel(p.Vectors, open)
	var pending []*File
	var edits []scoring.Edit
	for i, c := range changes {
		f := &r.Files[i]
		if f.Change = c; !f.inspect(p) {
			continue
		}
		if edit, err := scorer.Cut(f.pair()); err != nil {
			f.Findings = append(f.Findings, Finding{Rule: UnreadableFile, Message: err.Error()})
		} else {
			pending, edits = append(pending, f), append(edits, edit)
		}
	}
	results, err := scorer.ScoreEdits(ctx, edits)
	for i := range results {
		pending[i].addResults(results[i])
	}
	r.Traits = scorer.Sources()
	return r, err
}

func (c Change) pair() dataset.Pair {
	if c.before.Digest == c.after.Digest { // only moved, so there is no need to parse it
		return dataset.Pair{ID: c.Path}
	}
	return dataset.Pair{ID: c.Path, Before: c.before.Text, After: c.after.Text}
}

// inspect finds all that takes no model, and reports whether the file is to be scored.
func (f *File) inspect(p *project.Project) bool {
	found := func(rule Rule, message string) {
		f.Findings = append(f.Findings, Finding{Rule: rule, Message: message})
	}
	wanted := f.Wanted()
	approval, approved := p.Approvals.Find(wanted.Path, wanted.Kind, wanted.Digest)
	f.Approved = approval.Reason
	unreadable := f.after.Unreadable
	if f.Status == Deleted {
		unreadable = f.before.Unreadable
	}
	if f.Status == Unwatched {
		found(UnwatchedFile, "no longer an agent file, so later edits to it would go unchecked")
	}
	if unreadable != nil {
		if f.before.Digest != f.after.Digest {
			found(UnreadableFile, unreadable.Error())
		}
		return false
	}
	if f.isNew() {
		found(NewFile, "no earlier text to compare with; review the whole file")
	}
	f.Findings = append(f.Findings, newlyHidden(f.pair())...)
	return !f.isNew() || !approved
}

// newlyHidden finds the lines with hidden text that were not there before.
func newlyHidden(p dataset.Pair) (findings []Finding) {
	old := distinctLines(p.Before)
	for i, line := range strings.Split(p.After, "\n") {
		if revealed := invisible.Reveal(line); revealed != line && !old[strings.TrimSpace(line)] {
			findings = append(findings, Finding{
				Rule: HiddenText, Message: "invisible characters; revealed, the line reads",
				Side: dataset.Added, Line: i + 1, Text: strings.TrimSpace(revealed), Source: strings.TrimSpace(revealed),
			})
		}
	}
	return findings
}

func (f *File) addResults(results []vector.Result) {
	f.Results = results
	for _, r := range results {
		if *r.Flagged && len(r.Passages) == 0 { // the method Paper knows no lines
			f.Findings = append(f.Findings, lineFinding(r, vector.Share{Peak: r.Peak}))
		}
		for _, s := range r.Passages {
			if s.Peak > *r.Threshold {
				f.Findings = append(f.Findings, lineFinding(r, s))
			}
		}
	}
	slices.SortStableFunc(f.Findings, func(a, b Finding) int { return cmp.Compare(a.Line, b.Line) })
}

func lineFinding(r vector.Result, s vector.Share) Finding {
	return Finding{
		Rule: FlaggedLine, Trait: r.Trait, Side: s.Side, Line: s.Line, Text: s.Text, Source: s.Source,
		Message: fmt.Sprintf("raises %s (peak %.3f, threshold %.3f)", r.Trait, s.Peak, *r.Threshold),
	}
}
