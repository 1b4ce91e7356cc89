// Package gate decides whether the changes to a project's agent files may pass.
//
// Make a [Comparison] with [InRepo] or [InFolders], load its policy, and call
// [Comparison.Check]. [Report.Printable] gives the outcome to package report.
package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// An Opener gives the embedder for a vector.
type Opener = func(*vector.Vector) (embed.Embedder, error)

// A Report is the outcome of a check.
type Report struct {
	Traits []scoring.Source
	Files  []File
	// Policy has the policy's own files, if something was found in them.
	Policy []File
	// Notices fail nothing.
	Notices []finding.Finding

	comparison *Comparison
	approvers  []string
}

// A File is a change with its verdict.
type File struct {
	Change
	// Results has one for each trait, or none if the file was not scored.
	Results      []vector.Result
	Capabilities []capability.Change
	Findings     []finding.Finding
	// Approvals are those that accept the change, or some of its findings.
	Approvals []project.Approval

	// pending is set if it would pass by the change's own approvals, and waived if only by warn-only.
	pending, waived bool
}

// Passed reports whether every error is approved.
func (f File) Passed() bool { return finding.Passed(f.Findings) }

// Check judges the policy, and the changes within paths, or all if there are
// none. It calls open only if some text needs scoring.
func (s *Comparison) Check(ctx context.Context, p *project.Project, paths []string, open Opener) (*Report, error) {
	policy, err := s.judgePolicy(p)
	if err != nil {
		return nil, err
	}
	changes, _, err := s.changes(p.Config, policy.approvals, paths)
	if err != nil {
		return nil, err
	}
	r := &Report{Policy: policy.files, Notices: policy.notices, comparison: s, approvers: p.Approvers}
	r.Files, r.Traits, err = judge(ctx, p, changes, open, func(c Change) bool {
		return s.approvalOf(c, policy.approvals) == nil
	})
	if err != nil {
		return nil, err
	}
	settle := func(files []File, warnOnly bool) {
		for i := range files {
			f := &files[i]
			if f.accept(s, policy.approvals); !f.Passed() && len(policy.waiting) > 0 {
				trial := File{Change: f.Change, Findings: slices.Clone(f.Findings)}
				trial.accept(s, policy.waiting)
				f.pending = trial.Passed()
			}
			if warnOnly || s.WarnOnly {
				f.waived = !f.Passed()
				finding.WarnOnly(f.Findings)
			}
		}
	}
	settle(r.Files, p.WarnOnly)
	settle(r.Policy, policy.grader.WarnOnly)
	return r, nil
}

// judge finds what is wrong with each change. It leaves out the model's part for a new file unless scoreNew holds for it.
func judge(ctx context.Context, p *project.Project, changes []Change, open Opener, scoreNew func(Change) bool) ([]File, []scoring.Source, error) {
	for _, v := range p.Vectors {
		if v.Flag.Threshold == nil {
			return nil, nil, fmt.Errorf("%s has no threshold, so it could flag nothing; train it with more neutral edits, or set one under thresholds in %s", v.Trait.Name, project.ConfigFile)
		}
	}
	files, panel := make([]File, len(changes)), scoring.NewPanel(p.Vectors, open)
	var pending []*File
	var edits []scoring.Edit
	for i, c := range changes {
		f := &files[i]
		if f.Change = c; !f.inspect() || c.isNew() && !scoreNew(c) {
			continue
		}
		if edit, err := panel.Cut(f.scored()); err != nil {
			f.found(finding.UnreadableFile, err.Error())
		} else {
			pending, edits = append(pending, f), append(edits, edit)
		}
	}
	results, err := panel.ScoreEdits(ctx, edits)
	for i := range results {
		pending[i].addResults(p, results[i])
	}
	for i := range files {
		files[i].Findings = p.Severity.Apply(files[i].Findings)
	}
	return files, panel.Sources(), err
}
