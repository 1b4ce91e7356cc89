package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/gate"
	"github.com/traitvec/traitvec/dataset"
)

const (
	// maxFindings is how many of one file's findings are shown to a person.
	maxFindings = 20
	strongest   = 3
)

func verdict(f gate.File) string {
	switch {
	case !f.Passed():
		return "FAIL"
	case len(f.Findings) > 0:
		return "approved"
	}
	return "ok"
}

// status says what became of a file, with quote applied to its old name.
func status(f gate.File, quote func(string) string) string {
	if f.OldPath != "" {
		return fmt.Sprintf("%s, from %s", f.Status, quote(f.OldPath))
	}
	return string(f.Status)
}

func scores(f gate.File) string {
	var each []string
	for _, r := range f.Results {
		each = append(each, fmt.Sprintf("%s %+.3f", r.Trait, r.Score))
	}
	return strings.Join(each, ", ")
}

// details lists what a person should know of a file, with quote applied to all that is untrusted.
func details(f gate.File, quote func(string) string) (items []string) {
	add := func(label string, finding gate.Finding) {
		path, item := f.Path, quote(finding.Message)
		if finding.Side == dataset.Removed {
			path, item = cmp.Or(f.OldPath, f.Path), "removing it "+item
		}
		if finding.Line > 0 {
			item = fmt.Sprintf("%s %s: %s", quote(fmt.Sprintf("%s:%d", path, finding.Line)), item, quote(excerpt(finding.Source)))
		}
		items = append(items, label+": "+item)
	}
	if len(f.Results) > 0 {
		items = append(items, "scores: "+quote(scores(f)))
	}
	if f.Passed() {
		if len(f.Findings) > 0 {
			items = append(items, "reason: "+quote(f.Approved))
		}
		return items
	}
	for _, finding := range f.Findings[:min(maxFindings, len(f.Findings))] {
		add(string(finding.Rule), finding)
	}
	if more := len(f.Findings) - maxFindings; more > 0 {
		items = append(items, fmt.Sprintf("and %d more findings, which --json lists", more))
	}
	for _, finding := range f.Strongest(strongest) {
		add("strongest unflagged", finding)
	}
	return items
}

// text begins no line with untrusted text, which a CI runner could take for a command.
func text(r Report) (string, error) {
	var out strings.Builder
	for _, f := range r.Files {
		fmt.Fprintf(&out, "%s  %s (%s)\n", verdict(f), line(f.Path), status(f, line))
		for _, item := range details(f, line) {
			fmt.Fprintf(&out, "  %s\n", item)
		}
		if !f.Passed() {
			fmt.Fprintf(&out, "  %s:\n    %s\n", r.advice(), r.command(f))
		}
	}
	for _, name := range r.Policy {
		fmt.Fprintf(&out, "policy  %s\n", line(r.PolicyNote(name)))
	}
	if len(r.Files) > 0 {
		fmt.Fprintln(&out, r.scoredBy(line))
	}
	return out.String() + r.summary() + "\n", nil
}

// markdown puts the files that failed first, and fits in a comment on GitHub.
func markdown(r Report) (string, error) {
	const maxBytes = 60_000
	var out strings.Builder
	fmt.Fprintf(&out, "## traitvec\n\n%s\n\n%s\n", r.summary(), r.scoredBy(code))
	for _, name := range r.Policy {
		fmt.Fprintf(&out, "\n**Policy:** %s\n", code(r.PolicyNote(name)))
	}
	failed := slices.DeleteFunc(slices.Clone(r.Files), gate.File.Passed)
	passed := slices.DeleteFunc(slices.Clone(r.Files), func(f gate.File) bool { return !f.Passed() })
	for i, f := range slices.Concat(failed, passed) {
		section := fmt.Sprintf("\n### %s: %s (%s)\n\n", verdict(f), code(f.Path), status(f, code))
		for _, item := range details(f, code) {
			section += "- " + item + "\n"
		}
		if !f.Passed() {
			section += fmt.Sprintf("\n%s:\n\n    %s\n", r.advice(), r.command(f))
		}
		if out.Len()+len(section) > maxBytes {
			fmt.Fprintf(&out, "\nAnd %d more files, which `--format text` lists.\n", len(r.Files)-i)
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

var (
	workflowData     = strings.NewReplacer("%", "%25", "\n", "%0A", "\r", "%0D")
	workflowProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// github is [text] after a workflow command for each finding, which GitHub shows at its line.
func github(r Report) (string, error) {
	var out strings.Builder
	annotate := func(level, path string, at int, title, message string) {
		fmt.Fprintf(&out, "::%s file=%s,line=%d,title=traitvec %s::%s\n", level, workflowProperty.Replace(line(path)), at, title, workflowData.Replace(message))
	}
	for _, f := range r.Files {
		for _, finding := range f.Findings[:min(maxFindings, len(f.Findings))] {
			if !f.Passed() {
				annotate("error", f.Path, f.Anchor(finding), string(finding.Rule), describe(finding)+"\n"+r.advice()+":\n"+r.command(f))
			}
		}
	}
	for _, name := range r.Policy {
		annotate("warning", name, 1, policyRule, line(r.PolicyNote(name)))
	}
	log, err := text(r)
	return out.String() + log, err
}
