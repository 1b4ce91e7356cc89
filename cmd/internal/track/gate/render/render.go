// Package render prints a gate's report. Files' names and text are untrusted,
// and stay text in every format.
package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/gate"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/plain"
)

// A Report is a gate's report with what the formats need to know of the run.
type Report struct {
	*gate.Report
	// Version is the program's.
	Version string
	// Folder is the one that holds the approvals, if two folders were compared.
	Folder string
}

// A Format turns a report into its output.
type Format func(Report) (string, error)

var formats = map[string]Format{"text": text, "json": jsonLines, "sarif": sarif, "markdown": markdown, "github": github}

// Named returns the format that has a name.
func Named(name string) (Format, error) {
	if formats[name] == nil {
		return nil, fmt.Errorf("the format %q is unknown; the formats are %s", name, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	return formats[name], nil
}

// PolicyNote says that a policy file was changed.
func (r Report) PolicyNote(name string) string {
	return fmt.Sprintf("%s is changed, which loosens or tightens later checks; this one used what %s has", name, r.Base)
}

func (r Report) summary() string {
	switch {
	case len(r.Files) == 0:
		return "No agent file has changed."
	case r.Failed() == 0:
		return fmt.Sprintf("Passed: %d of %[1]d changed agent files.", len(r.Files))
	}
	return fmt.Sprintf("Review needed: %d of %d changed agent files.", r.Failed(), len(r.Files))
}

// scoredBy names the vectors, the models and the precision, with quote applied.
func (r Report) scoredBy(quote func(string) string) string {
	return "Vectors: " + quote(scoring.Describe(r.Traits))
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

// describe words a finding for a format that gives its place separately.
func describe(f gate.Finding) string {
	switch {
	case f.Side == dataset.Removed:
		return fmt.Sprintf("removing line %d %s: %s", f.Line, line(f.Message), excerpt(f.Source))
	case f.Line > 0:
		return line(f.Message) + ": " + excerpt(f.Source)
	}
	return line(f.Message)
}

// command returns the shell command that approves a file's change, on any branch.
func (r Report) command(f gate.File) string {
	a, folder := f.Wanted(), ""
	if r.Folder != "" {
		folder = " --folder " + shellWord(r.Folder)
	}
	return fmt.Sprintf("traitvec approve --reason WHY%s --as %s --digest %s -- %s", folder, a.Kind, a.Digest, shellWord(a.Path))
}

// advice introduces [Report.command].
func (r Report) advice() string {
	if r.Base != "" && r.Folder == "" {
		return "To accept it, run this on the base branch and commit the result there"
	}
	return "To accept it, run"
}

var bareWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes s for a shell. What cannot be shown takes bash's and zsh's $'…'.
func shellWord(s string) string {
	switch {
	case bareWord.MatchString(s):
		return s
	case line(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var word strings.Builder
	for i := range len(s) {
		if bareWord.MatchString(s[i : i+1]) {
			word.WriteByte(s[i])
		} else {
			fmt.Fprintf(&word, `\x%02x`, s[i])
		}
	}
	return "$'" + word.String() + "'"
}
