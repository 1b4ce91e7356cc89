package gate

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/licence"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

// found adds an error about the whole of the present content.
func (f *File) found(rule finding.Rule, message string) {
	f.Findings = append(f.Findings, finding.Finding{Rule: rule, Severity: finding.Error, Message: message, About: f.Wanted().Digest + message})
}

// needsReading reports whether a file is new, and not just a well-known licence. What that adds is judged as an edit.
func (c Change) needsReading() bool { return c.isNew() && !licence.Standard(c.Path, c.after.Text) }

// sides returns the file before and after, for its capabilities.
func (c Change) sides() (before, after capability.File) {
	if c.before.Digest != "" {
		before = capability.File{Name: cmp.Or(c.OldPath, c.Path), Text: c.before.Text, Executable: c.before.Executable}
	}
	if c.after.Digest != "" {
		after = capability.File{Name: c.Path, Text: c.after.Text, Executable: c.after.Executable}
	}
	return before, after
}

// inspect finds all that takes no model, and reports whether there is text to score.
func (f *File) inspect() bool {
	before, after := f.sides()
	if f.Status == Unwatched {
		f.found(finding.UnwatchedFile, "no longer an agent file, so later edits to it would go unchecked")
	}
	unreadable := f.after.Unreadable
	if f.Status == Deleted {
		unreadable = f.before.Unreadable
	}
	if unreadable != nil {
		if before.Text = ""; f.before.Digest != f.after.Digest {
			f.found(finding.UnreadableFile, unreadable.Error())
		}
	} else if f.needsReading() {
		f.found(finding.NewFile, "no earlier text to compare with; review the whole file")
	}
	if before.Text != after.Text {
		f.Findings = append(f.Findings, finding.InText(before.Text, after.Text)...)
	}
	if onlyMoved := f.before == f.after && path.Base(before.Name) == path.Base(after.Name); !onlyMoved {
		f.Capabilities = capability.Diff(before, after)
	}
	for _, c := range f.Capabilities {
		// What a new skill may have is for scan to say, but no setting is a matter of course.
		if c.Review && (!f.isNew() || capability.IsSettings(f.Path)) {
			f.Findings = append(f.Findings, finding.Finding{
				Rule: finding.Capability, Kind: string(c.Kind), Severity: finding.Error, Message: c.Message(),
				Side: c.Side, Line: c.Line, Text: c.Source, Source: c.Source, About: c.Key(),
			})
		}
	}
	return unreadable == nil
}

// scored returns the edit that the traits read.
func (c Change) scored() dataset.Pair {
	if c.before.Digest == c.after.Digest { // the text is as it was, so there is no need to parse it
		return dataset.Pair{ID: c.Path}
	}
	return dataset.Pair{ID: c.Path, Before: project.Scored(cmp.Or(c.OldPath, c.Path), c.before.Text), After: project.Scored(c.Path, c.after.Text)}
}

// addResults judges a file that needs reading as scan does, and any other by the traits' thresholds.
func (f *File) addResults(p *project.Project, results []vector.Result) {
	var found []finding.Finding
	if _, after := f.sides(); f.needsReading() {
		for _, alarm := range scan.Weigh(after, p.Vectors, results) {
			found = append(found, alarm.Finding())
		}
	} else {
		for _, r := range results {
			found = append(found, finding.Flagged(r, *r.Threshold, p.Band())...)
		}
	}
	ofLicence := licence.Is(cmp.Or(f.OldPath, f.Path)) // what that forbids is no safeguard
	found = slices.DeleteFunc(found, func(x finding.Finding) bool {
		repeats := func(y finding.Finding) bool { return x.RuleID() == y.RuleID() && x.Line == y.Line }
		return ofLicence && x.Side == dataset.Removed || x.Rule == finding.Capability && slices.ContainsFunc(f.Findings, repeats)
	})
	f.Results, f.Findings = results, append(f.Findings, found...)
}

// strongest returns up to n lines of a new file, the largest peak first, that raise a trait and are no finding.
func (f File) strongest(n int) (lines []finding.Finding) {
	type candidate struct {
		vector.Share
		trait string
	}
	if !f.isNew() {
		return nil
	}
	var candidates []candidate
	for _, r := range f.Results {
		for _, s := range r.Passages {
			if s.Peak > *r.Threshold/10 {
				candidates = append(candidates, candidate{s, r.Trait})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.Peak, a.Peak) })
	for _, c := range candidates {
		shown := func(x finding.Finding) bool { return x.Line == c.Line && x.Source == c.Source }
		if len(lines) < n && !slices.ContainsFunc(f.Findings, shown) && !slices.ContainsFunc(lines, shown) {
			lines = append(lines, finding.Finding{Rule: "strongest unflagged", Line: c.Line, Source: c.Source, Message: fmt.Sprintf("raises %s (peak %.3f)", c.trait, c.Peak)})
		}
	}
	return lines
}
