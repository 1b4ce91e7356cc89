package finding

import (
	"cmp"
	"slices"
)

// A Severity says what comes of a finding.
type Severity string

// Only an Error fails. A finding that is Off is dropped.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
	Off     Severity = "off"
)

// Rank orders the severities from 0, for Off, upward. It is -1 for one that is unknown.
func (s Severity) Rank() int { return slices.Index([]Severity{Off, Note, Warning, Error}, s) }

// Severities replace those that findings come with. A key is a [Finding.RuleID], a
// trait's name, which stands for its flagged lines, or a rule. The first of these that is there counts.
type Severities map[string]Severity

// Of returns the severity that a finding is to have.
func (s Severities) Of(f Finding) Severity {
	var byTrait Severity
	if f.Rule == FlaggedLine || s[f.Trait] == Off {
		byTrait = s[f.Trait]
	}
	return cmp.Or(s[f.RuleID()], byTrait, s[string(f.Rule)], f.Severity)
}

// Apply grades the findings in place, drops those that are off, and sorts the
// rest: the gravest first, and then by their place.
func (s Severities) Apply(findings []Finding) []Finding {
	for i, f := range findings {
		findings[i].Severity = s.Of(f)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Severity == Off })
}

// WarnOnly turns errors that would block into warnings, in place.
func WarnOnly(findings []Finding) {
	for i, f := range findings {
		if f.Blocks() {
			findings[i].Severity = Warning
		}
	}
}
