package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/cmd/internal/track/report"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

// Printable returns the report as the formats take it.
func (r *Report) Printable() report.Report {
	const strongest = 3
	out := report.Report{Summary: r.summary(), Traits: r.Traits, Notices: r.Notices}
	for _, f := range slices.Concat(r.Files, r.Policy) {
		s := report.Subject{
			Path: f.Path, OldPath: f.OldPath, Status: string(f.Status), Facts: f.facts(), Findings: f.Findings, Asides: f.strongest(strongest),
			Texts: []string{f.before.Text, f.after.Text}, Lines: 1 + strings.Count(strings.TrimSuffix(f.after.Text, "\n"), "\n"),
		}
		if f.before.Digest == f.after.Digest && len(f.Findings) == 0 || f.policy {
			s.Texts = nil // nothing of them is quoted
		}
		if !f.pending && slices.ContainsFunc(f.Findings, func(x finding.Finding) bool { return x.Blocks() && f.approvable(x) }) {
			s.Advice, s.Command = r.advice(), r.command(f, f.lasting())
		}
		s.Rows = r.rows(f, s.Command)
		out.Subjects = append(out.Subjects, s)
	}
	return out
}

func (r *Report) summary() string {
	count := func(files []File, is func(File) bool) int {
		return len(files) - len(slices.DeleteFunc(slices.Clone(files), is))
	}
	say := func(opening string, is func(File) bool) string {
		switch n, policy := count(r.Files, is), count(r.Policy, is) > 0; {
		case n > 0 && policy:
			return fmt.Sprintf("%s: %d of %d changed agent files, and the policy.", opening, n, len(r.Files))
		case n > 0:
			return fmt.Sprintf("%s: %d of %d changed agent files.", opening, n, len(r.Files))
		case policy:
			return opening + ": the policy."
		}
		return ""
	}
	passed := fmt.Sprintf("Passed: %d of %[1]d changed agent files.", len(r.Files))
	if len(r.Files) == 0 {
		passed = "No agent file has changed."
	} else if n := count(r.Files, func(f File) bool { return slices.ContainsFunc(f.Findings, isOpenWarning) }); n > 0 {
		passed = fmt.Sprintf("Passed: %d of %[1]d changed agent files, %d with warnings.", len(r.Files), n)
	}
	return cmp.Or(say("Review needed", func(f File) bool { return !f.Passed() }), say("Only warning. Review would be needed", func(f File) bool { return f.waived }), passed)
}

func isOpenWarning(x finding.Finding) bool { return x.Severity == finding.Warning && x.Approved == "" }

func (f File) facts() (facts []report.Fact) {
	const maxCapabilities = 8
	var scores, powers []string
	for _, r := range f.Results {
		scores = append(scores, fmt.Sprintf("%s %+.3f", r.Trait, r.Score))
	}
	for _, c := range f.Capabilities {
		sign := "+"
		if c.Side == dataset.Removed {
			sign = "-"
		}
		if c.Kind == capability.Executable {
			powers = append(powers, sign+string(c.Kind))
		} else {
			powers = append(powers, fmt.Sprintf("%s%s %s", sign, c.Kind, c.Value))
		}
		if c.Was != "" {
			powers = append(powers, fmt.Sprintf("-%s %s", c.Kind, c.Was))
		}
	}
	if more := len(powers) - maxCapabilities; more > 0 {
		powers = append(powers[:maxCapabilities], fmt.Sprintf("and %d more", more))
	}
	for _, fact := range []report.Fact{{Label: "scores", Text: strings.Join(scores, ", ")}, {Label: "capabilities", Text: strings.Join(powers, ", ")}} {
		if fact.Text != "" {
			facts = append(facts, fact)
		}
	}
	if f.fromApproved {
		facts = append(facts, report.Fact{Label: "compared with", Text: "the version that was approved"})
	}
	if f.pending {
		facts = append(facts, report.Fact{Label: "waiting", Text: "the change approves this itself, which counts after an approver's review"})
	}
	return facts
}

// command returns the shell command that approves a file's content and some findings, on any branch.
func (r *Report) command(f File, ids []string) string {
	const maxFindings = 20 // past which it is too long to copy, and accepts only this content
	a := f.Wanted()
	words := []string{"traitvec approve --reason", Placeholder}
	if s := r.comparison; s.repo == nil {
		words = append(words, "--folder", report.ShellWord(s.Base))
	}
	words = append(words, "--as", string(a.Kind), "--digest", a.Digest)
	if len(ids) <= maxFindings {
		for _, id := range ids {
			words = append(words, "--finding", report.ShellWord(id))
		}
	}
	return strings.Join(append(words, "--", report.ShellWord(a.Path)), " ")
}

// advice introduces [Report.command].
func (r *Report) advice() string {
	switch s := r.comparison; {
	case s.Base == "" || s.repo == nil:
		return "To accept it, run"
	case len(r.approvers) > 0:
		return "To accept it, run this, commit the result on this branch, and ask an approver for a review"
	}
	return "To accept it, run this on the base branch and commit the result there"
}

// A row is what one trait makes of one file.
type row struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	Status  Status `json:"status"`
	vector.Result
	// Score and Peak are null if the file was not scored.
	Score        *float64            `json:"score"`
	Peak         *float64            `json:"peak"`
	Digest       string              `json:"digest"`
	Findings     []finding.Finding   `json:"findings"`
	Notes        []finding.Finding   `json:"notes"`
	Capabilities []capability.Change `json:"capabilities"`
	Passed       bool                `json:"passed"`
	Approved     string              `json:"approved,omitempty"`
	Approvals    []project.Approval  `json:"approvals,omitempty"`
	// Approve accepts the content, and ApproveFindings also each of its findings.
	Approve         string `json:"approve,omitempty"`
	ApproveFindings string `json:"approve_findings,omitempty"`
	scoring.Source
}

func (r *Report) rows(f File, command string) (rows []any) {
	for i, trait := range r.Traits {
		row := row{
			Path: f.Path, OldPath: f.OldPath, Status: f.Status, Digest: f.Wanted().Digest, Passed: f.Passed(), Approvals: f.Approvals, ApproveFindings: command,
			Source: trait, Result: vector.Result{ID: f.Path, Trait: trait.Trait, Passages: []vector.Share{}},
			Capabilities: append([]capability.Change{}, f.Capabilities...),
		}
		row.Findings, row.Notes = finding.Split(slices.DeleteFunc(slices.Clone(f.Findings), func(x finding.Finding) bool { return x.Trait != "" && x.Trait != trait.Trait }))
		if len(f.Results) > 0 {
			row.Result, row.Score, row.Peak = f.Results[i], &f.Results[i].Score, &f.Results[i].Peak
		}
		if command != "" {
			row.Approve = r.command(f, nil)
		}
		if f.Passed() && len(f.Approvals) > 0 {
			row.Approved = f.Approvals[0].Reason
		}
		rows = append(rows, row)
	}
	return rows
}
