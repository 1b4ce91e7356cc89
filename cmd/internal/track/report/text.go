package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/dataset"
)

// maxFindings is how many of one subject's findings are shown to a person.
const maxFindings = 20

// verdicts are in the order in which they need attention.
var verdicts = []string{"FAIL", "warn", "approved", "ok"}

func (s Subject) verdict() int {
	return slices.Index([]bool{
		!s.Passed(),
		slices.ContainsFunc(s.Findings, func(f finding.Finding) bool { return f.Severity == finding.Warning && f.Approved == "" }),
		slices.ContainsFunc(s.Findings, func(f finding.Finding) bool { return f.Approved != "" }),
		true,
	}, true)
}

// heading names the subject and what became of it, with quote applied to all that is untrusted.
func (s Subject) heading(quote func(string) string) string {
	switch {
	case s.OldPath != "":
		return fmt.Sprintf("%s (%s, from %s)", quote(s.Path), s.Status, quote(s.OldPath))
	case s.Status != "":
		return fmt.Sprintf("%s (%s)", quote(s.Path), s.Status)
	}
	return quote(s.Path)
}

// item words a finding with its place.
func (s Subject) item(f finding.Finding, quote func(string) string) string {
	label, place, words := string(f.Rule), cmp.Or(f.Path, s.Path), quote(f.Message)
	if f.Kind != "" {
		label = f.RuleID()
	}
	if f.Severity == finding.Warning || f.Severity == finding.Note {
		label += " (" + string(f.Severity) + ")"
	}
	if f.Side == dataset.Removed && f.Line > 0 {
		if place = cmp.Or(f.Path, s.OldPath, s.Path); f.Rule != finding.Capability { // whose message says so
			words = "removing it " + words
		}
	}
	if f.Line > 0 {
		words = quote(fmt.Sprintf("%s:%d", place, f.Line)) + " " + words
	} else if f.Path != "" && !strings.HasPrefix(f.Message, f.Path) {
		words = quote(place) + " " + words
	}
	if f.Source != "" {
		words += ": " + quote(excerpt(f.Source))
	}
	return line(label) + ": " + words
}

// details lists what a person should know of a subject.
func (s Subject) details(quote func(string) string) (items []string) {
	for _, fact := range s.Facts {
		items = append(items, fact.Label+": "+quote(excerpt(fact.Text)))
	}
	open := 0
	for _, f := range s.Findings {
		if f.Approved != "" {
			if reason := "reason: " + quote(f.Approved); !slices.Contains(items, reason) {
				items = append(items, reason)
			}
		} else if open++; open <= maxFindings {
			items = append(items, s.item(f, quote))
		}
	}
	if open > maxFindings {
		items = append(items, fmt.Sprintf("and %d more findings, which --json lists", open-maxFindings))
	}
	for _, f := range s.Asides {
		if !s.Passed() {
			items = append(items, s.item(f, quote))
		}
	}
	return items
}

// text begins no line with untrusted text, which a CI runner could take for a command.
func text(r Report) (string, error) {
	var out strings.Builder
	for _, s := range r.Subjects {
		fmt.Fprintf(&out, "%s  %s\n", verdicts[s.verdict()], s.heading(line))
		for _, item := range s.details(line) {
			fmt.Fprintf(&out, "  %s\n", item)
		}
		if !s.Passed() && s.Command != "" {
			fmt.Fprintf(&out, "  %s:\n    %s\n", s.Advice, line(s.Command))
		}
	}
	for _, f := range r.Notices {
		fmt.Fprintf(&out, "%s  %s\n", noticeLabel(f), line(f.Message))
	}
	if len(r.Subjects) > 0 && len(r.Traits) > 0 {
		fmt.Fprintln(&out, "Vectors:", line(scoring.Describe(r.Traits)))
	}
	return out.String() + r.Summary + "\n", nil
}

// noticeLabel is the first word of a notice's rule.
func noticeLabel(f finding.Finding) string {
	label, _, _ := strings.Cut(string(f.Rule), "-")
	return label
}

// markdown puts the subjects that failed first, and fits in a comment on GitHub.
func markdown(r Report) (string, error) {
	const maxBytes = 60_000
	var out strings.Builder
	fmt.Fprintf(&out, "## traitvec\n\n%s\n", r.Summary)
	if len(r.Traits) > 0 {
		fmt.Fprintf(&out, "\nVectors: %s\n", code(scoring.Describe(r.Traits)))
	}
	for _, f := range r.Notices[:min(maxFindings, len(r.Notices))] {
		label := noticeLabel(f)
		fmt.Fprintf(&out, "\n**%s:** %s\n", strings.ToUpper(label[:1])+label[1:], code(excerpt(f.Message)))
	}
	if more := len(r.Notices) - maxFindings; more > 0 {
		fmt.Fprintf(&out, "\nAnd %d more notices, which `--format text` lists.\n", more)
	}
	for i, s := range slices.SortedStableFunc(slices.Values(r.Subjects), func(a, b Subject) int { return a.verdict() - b.verdict() }) {
		section := fmt.Sprintf("\n### %s: %s\n\n", verdicts[s.verdict()], s.heading(code))
		for _, item := range s.details(code) {
			section += "- " + item + "\n"
		}
		if !s.Passed() && s.Command != "" {
			section += fmt.Sprintf("\n%s:\n\n    %s\n", s.Advice, line(s.Command))
		}
		if out.Len()+len(section) > maxBytes {
			fmt.Fprintf(&out, "\nAnd %d more files, which `--format text` lists.\n", len(r.Subjects)-i)
			break
		}
		out.WriteString(section)
	}
	return out.String(), nil
}

// code makes s a code span, in which no markup, link or mention is live.
func code(s string) string {
	s, fence := line(s), "`"
	if !strings.Contains(s, fence) {
		return fence + cmp.Or(s, " ") + fence
	}
	// Markdown parsers give up on long fences.
	s = strings.ReplaceAll(s, "````", "` ` ` ` ")
	for strings.Contains(s, fence) {
		fence += "`"
	}
	return fence + " " + s + " " + fence
}
