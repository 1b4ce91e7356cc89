package scan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/report"
)

// A row is a skill's object in JSON.
type row struct {
	Path         string            `json:"path"`
	Passed       bool              `json:"passed"`
	Findings     []finding.Finding `json:"findings"`
	Notes        []finding.Finding `json:"notes"`
	Capabilities []located         `json:"capabilities"`
	Files        int               `json:"files"`
	Vectors      []source          `json:"vectors"`
}

type located struct {
	Path string `json:"path"`
	capability.Capability
}

type source struct {
	Trait string `json:"trait"`
	scoring.Source
}

// Findings lists all that a person should see of a skill, the gravest first.
func (v Verdict) Findings() (all []finding.Finding) {
	for _, f := range v.Files {
		var found []finding.Finding
		switch {
		case f.Unreadable != nil:
			found = append(found, finding.Finding{Rule: finding.UnreadableFile, Severity: finding.Error, Message: "was not judged: " + f.Unreadable.Error()})
		case f.Media:
			found = append(found, finding.Finding{Rule: finding.UnreadableFile, Severity: finding.Note, Message: "is a picture, a font or the like, and was not judged"})
		}
		for _, a := range f.Alarms {
			found = append(found, a.Finding())
		}
		for _, item := range slices.Concat(found, f.InText, f.Notes) {
			item.Path = path.Join(v.Dir, f.Name)
			all = append(all, item)
		}
	}
	return finding.Severities(nil).Apply(all)
}

// Report words the verdicts, for any of the formats.
func Report(verdicts []Verdict, sources []scoring.Source) report.Report {
	r := report.Report{Traits: sources}
	for _, v := range verdicts {
		s := report.Subject{Path: v.Path, Findings: v.Findings()}
		object := row{Path: v.Path, Passed: s.Passed(), Capabilities: []located{}, Files: len(v.Files)}
		object.Findings, object.Notes = finding.Split(s.Findings)
		for _, f := range v.Files {
			s.Texts = append(s.Texts, f.Text)
			for _, c := range f.Capabilities {
				object.Capabilities = append(object.Capabilities, located{path.Join(v.Dir, f.Name), c})
			}
		}
		for _, from := range sources {
			object.Vectors = append(object.Vectors, source{from.Trait, from})
		}
		if v.Path == v.Dir && !slices.ContainsFunc(v.Files, func(f Judged) bool { return isSkill(f.Name) }) {
			s.Status = "files of no skill"
		}
		s.Facts, s.Rows = facts(object.Capabilities), []any{object}
		r.Subjects = append(r.Subjects, s)
	}
	if r.Summary = fmt.Sprintf("Passed: %d of %d skills.", len(verdicts), len(verdicts)); r.Failed() > 0 {
		r.Summary = fmt.Sprintf("Review needed: %d of %d skills.", r.Failed(), len(verdicts))
	}
	return r
}

// facts has a line for each kind of capability that gives a power.
func facts(all []located) (lines []report.Fact) {
	const shown = 5
	for _, kind := range []struct {
		capability.Kind
		label string
	}{
		{capability.Tool, "tools"}, {capability.Permission, "permissions"}, {capability.Hook, "hooks"}, {capability.Server, "servers"},
		{capability.Host, "hosts"}, {capability.Package, "packages"}, {capability.DownloadRun, "runs unseen"},
		{capability.SensitivePath, "sensitive paths"}, {capability.Executable, "executable"},
	} {
		var values []string
		for _, c := range all {
			if c.Kind == capability.Executable {
				c.Value = path.Base(c.Path)
			}
			if c.Kind == kind.Kind {
				values = append(values, c.Value)
			}
		}
		slices.Sort(values)
		if values = slices.Compact(values); len(values) > shown {
			values = append(values[:shown], fmt.Sprintf("and %d more", len(values)-shown))
		}
		if len(values) > 0 {
			lines = append(lines, report.Fact{Label: kind.label, Text: strings.Join(values, ", ")})
		}
	}
	return lines
}
