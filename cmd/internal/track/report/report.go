// Package report prints findings as text, Markdown, GitHub's annotations, SARIF or JSON.
//
// Fill a [Report], and give it to the [Format] that [Named] returns. Files' names
// and text are untrusted: they stay text in every format, and secrets in them are masked.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/internal/secret"
)

// A Report is all that one run of a command found.
type Report struct {
	// Version is the program's.
	Version string
	// Summary is the last line, such as "Passed: 3 of 3 skills.". It is trusted.
	Summary string
	// Traits say what gave the scores, if anything did.
	Traits   []scoring.Source
	Subjects []Subject
	// Notices are about no subject, and fail nothing. Each has a Path.
	Notices []finding.Finding
	// Rules explains those that are not among [finding.Rules].
	Rules map[finding.Rule]finding.Help
}

// A Subject is what gets one verdict: a changed file, or a skill.
type Subject struct {
	Path string
	// OldPath is set if it has moved. Removed lines are shown there.
	OldPath string
	// Status, if any, follows the path in brackets. It is trusted.
	Status string
	// Facts come before the findings, as the scores do.
	Facts    []Fact
	Findings []finding.Finding
	// Asides are shown after the findings of a subject that fails, each labelled by its Rule.
	Asides []finding.Finding
	// Advice, which is trusted, introduces the Command that would accept a subject that fails. Both may be empty.
	Advice, Command string
	// Texts are the whole texts that are quoted. They tell what is secret.
	Texts []string
	// Lines is the number of lines at Path, past which nothing is anchored, or 0 if that is unknown.
	Lines int
	// Rows are the subject's objects in JSON, one a line.
	Rows []any
}

// A Fact is a line of a subject, such as its scores. The label is trusted.
type Fact struct{ Label, Text string }

// Passed reports whether no finding blocks.
func (s Subject) Passed() bool { return finding.Passed(s.Findings) }

// Failed counts the subjects that did not pass.
func (r Report) Failed() (n int) {
	for _, s := range r.Subjects {
		if !s.Passed() {
			n++
		}
	}
	return n
}

// A Format turns a report into its output.
type Format func(Report) (string, error)

var formats = map[string]Format{"text": text, "json": jsonLines, "sarif": sarif, "markdown": markdown, "github": github}

// Named returns the format that has a name.
func Named(name string) (Format, error) {
	format := formats[name]
	if format == nil {
		return nil, fmt.Errorf("the format %q is unknown; the formats are %s", name, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	if name == "json" {
		return format, nil
	}
	return func(r Report) (string, error) { return format(r.masked()) }, nil
}

// maskers gives each subject a masker. Those without texts share one, which then masks what they repeat only once.
func maskers() func(Subject) secret.Masker {
	shared := secret.In()
	return func(s Subject) secret.Masker {
		if len(s.Texts) == 0 {
			return shared
		}
		return secret.In(s.Texts...)
	}
}

// masked returns a copy without secrets.
func (r Report) masked() Report {
	r.Subjects = slices.Clone(r.Subjects)
	maskerOf := maskers()
	for i := range r.Subjects {
		s := &r.Subjects[i]
		m := maskerOf(*s)
		s.Facts, s.Findings, s.Asides = slices.Clone(s.Facts), slices.Clone(s.Findings), slices.Clone(s.Asides)
		for j, fact := range s.Facts {
			s.Facts[j].Text = m.Mask(fact.Text)
		}
		for _, findings := range [][]finding.Finding{s.Findings, s.Asides} {
			for j := range findings {
				f := &findings[j]
				f.About = cmp.Or(f.About, f.Source)
				f.Message, f.Source, f.Approved = m.Mask(f.Message), m.Mask(f.Source), m.Mask(f.Approved)
			}
		}
	}
	return r
}

// exactFields are those of JSON that a program uses as they are, and that quote no text.
var exactFields = []string{"path", "old_path", "id", "digest", "approve", "approve_findings", "rule", "trait", "kind", "severity", "side", "status", "version", "model"}

func jsonLines(r Report) (string, error) {
	var out strings.Builder
	maskerOf := maskers()
	for _, s := range r.Subjects {
		m := maskerOf(s)
		for _, row := range s.Rows {
			var data bytes.Buffer
			encoder := json.NewEncoder(&data)
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(row); err != nil {
				return "", err
			}
			_, _ = plain.JSONWriter(&out).Write(m.MaskJSON(data.Bytes(), exactFields...)) // a Builder takes all
		}
	}
	return out.String(), nil
}

func encode(v any) (string, error) {
	var out strings.Builder
	err := plain.JSON(&out).Encode(v)
	return out.String(), err
}

// logCommands are obeyed by CI runners anywhere in a line of output.
var logCommands = strings.NewReplacer("##[", "## [", "##vso[", "## vso[")

// line makes untrusted text one inert line.
func line(s string) string { return logCommands.Replace(plain.Line(s)) }

// excerpt is [line], with an ellipsis in place of what follows 400 characters.
func excerpt(s string) string {
	if short := fmt.Sprintf("%.400s", s); short != s {
		s = short + "…"
	}
	return line(s)
}

// A placed finding is one for a format that gives its place apart from its words.
type placed struct {
	finding.Finding
	path string
	line int
	// words are inert, and may be several lines.
	words string
}

// placed returns the findings and notices that are not approved.
func (r Report) placed() (all []placed) {
	for _, s := range append(slices.Clip(r.Subjects), Subject{Findings: r.Notices}) {
		for _, f := range s.Findings {
			p := placed{f, cmp.Or(f.Path, s.Path), max(1, f.Line), line(f.Message)}
			if s.Lines > 0 && f.Path == "" {
				p.line = min(p.line, s.Lines)
			}
			if f.Side == dataset.Removed && f.Line > 0 {
				p.words = fmt.Sprintf("removing line %d %s", f.Line, p.words)
			}
			if f.Source != "" {
				p.words += ": " + excerpt(f.Source)
			}
			if f.Blocks() && s.Command != "" {
				p.words += "\n" + s.Advice + ":\n" + line(s.Command)
			}
			if f.Approved == "" {
				all = append(all, p)
			}
		}
	}
	return all
}
