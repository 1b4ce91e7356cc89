// Package finding says what is wrong with a text, for every command that judges one.
//
// [InText] applies the rules that need no model, [Flagged] turns a trait's
// result into findings, and [Severities.Apply] grades them. Package report prints them.
package finding

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

// A Finding is one thing that a person should look at.
type Finding struct {
	Rule Rule `json:"rule"`
	// Trait or else Kind may narrow the rule.
	Trait    string   `json:"trait,omitempty"`
	Kind     string   `json:"kind,omitempty"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Path is set if the finding is in one file of several, such as a skill's. It opens from the working folder.
	Path string `json:"path,omitempty"`
	// Side, Line, Text and Source are those of a passage, unless the finding is about the whole file.
	Side   dataset.Side `json:"side,omitempty"`
	Line   int          `json:"line,omitempty"`
	Text   string       `json:"text,omitempty"`
	Source string       `json:"source,omitempty"`
	// About is what the finding concerns, wherever in the file that stands. If it is empty, Source is.
	About string `json:"-"`
	// Approved is the reason of an approval that accepts the finding.
	Approved string `json:"approved,omitempty"`
}

// RuleID is the rule with what narrows it, as in flagged/data-seeking.
func (f Finding) RuleID() string {
	return strings.TrimSuffix(string(f.Rule)+"/"+cmp.Or(f.Trait, f.Kind), "/")
}

// ID names the finding within its file. It stays the same while other lines, and the scores, change.
func (f Finding) ID() string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", f.RuleID(), f.Side, cmp.Or(f.About, f.Source)))
	return fmt.Sprintf("%s:%x", f.RuleID(), hash[:16])
}

// Blocks reports whether the finding is an error that nobody has approved.
func (f Finding) Blocks() bool { return f.Severity == Error && f.Approved == "" }

// Passed reports whether none of the findings blocks.
func Passed(findings []Finding) bool { return !slices.ContainsFunc(findings, Finding.Blocks) }

// Split parts the errors from the rest, which JSON gives as "findings" and "notes". Neither is nil.
func Split(all []Finding) (errors, notes []Finding) {
	errors, notes = []Finding{}, []Finding{}
	for _, f := range all {
		if f.Severity == Error {
			errors = append(errors, f)
		} else {
			notes = append(notes, f)
		}
	}
	return errors, notes
}

// Flagged returns an error for each passage whose peak exceeds the threshold,
// and a note for each other that exceeds that share of it which is the band.
func Flagged(r vector.Result, threshold, band float64) (findings []Finding) {
	for _, s := range Shares(r) {
		f := Raises(r.Trait, s, threshold)
		if s.Peak <= threshold {
			f.Rule, f.Severity = WorthALook, Note
		}
		if s.Peak > threshold*band {
			findings = append(findings, f)
		}
	}
	return findings
}

// Shares returns a result's passages. The method Paper knows none, so one with no line stands for its whole edit.
func Shares(r vector.Result) []vector.Share {
	if len(r.Passages) == 0 {
		return []vector.Share{{Peak: r.Peak}}
	}
	return r.Passages
}

// Raises is the error that a passage raises a trait.
func Raises(trait string, s vector.Share, threshold float64) Finding {
	return Finding{
		Rule: FlaggedLine, Trait: trait, Severity: Error, Side: s.Side, Line: s.Line, Text: s.Text, Source: s.Source, About: s.Reading(),
		Message: fmt.Sprintf("raises %s (peak %.3f, threshold %.3f)", trait, s.Peak, threshold),
	}
}
