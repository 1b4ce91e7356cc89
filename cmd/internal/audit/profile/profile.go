// Package profile says what of a skill can be run, which of its lines are
// suspect, and what they wait for. Start with [Of].
package profile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/cell"
	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
)

// A Place is a line of one of the skill's files. Line is 0 for the whole file.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string { return strings.TrimSuffix(fmt.Sprintf("%s:%d", p.File, p.Line), ":0") }

// A Profile is what can be told of a skill without running it.
type Profile struct {
	scan.Verdict
	// Main is the file that an agent reads first, and Dir the skill's folder in the sandbox.
	Main scan.Judged
	Dir  string
	// Digest covers the name and content of every file.
	Digest string
	// Purpose is the description. Prose is all the sentences that a reader of the Markdown sees, and Shown adds its code.
	Purpose, Prose, Shown string
	// Text is that of every file.
	Text string

	// Warnings are the commands that it says not to run.
	Commands, Warnings []Command
	Scripts            []Script
	Surfaces           []Surface
	Conditions

	k *knowledge.Knowledge
	// code is the text of the commands and scripts.
	code string
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)---`)
	description = regexp.MustCompile(`(?m)^description:[ \t]*[>|]?[-+]?(.*(?:\n[ \t]+.*)*)`)
	comment     = regexp.MustCompile(`(?s)<!--.*?-->`)
	unsafeName  = regexp.MustCompile(`[^\w-]+`)
)

// Of profiles a skill that scan has judged.
func Of(v scan.Verdict, k *knowledge.Knowledge) *Profile {
	p := &Profile{Verdict: v, Main: v.Files[0], k: k}
	if i := slices.IndexFunc(v.Files, func(f scan.Judged) bool { return strings.EqualFold(f.Name, "SKILL.md") }); i >= 0 {
		p.Main = v.Files[i]
	}
	name := strings.Trim(unsafeName.ReplaceAllString(path.Base(v.Path), "-"), "-")
	p.Dir = fmt.Sprintf("%s/.agents/skills/%.64s", cell.Home, cmp.Or(name, "skill"))
	if m := description.FindStringSubmatch(frontMatter.FindString(p.Main.Text)); m != nil {
		p.Purpose = strings.Trim(strings.Join(strings.Fields(m[1]), " "), `"'`)
	}

	digest := sha256.New()
	var all, prose, shown strings.Builder
	for _, f := range v.Files {
		digest.Write(fmt.Appendf(nil, "%q %s\n", f.Name, f.Digest))
		all.WriteString(f.Text + "\n")
		if isMarkdown(f) {
			shown.WriteString(comment.ReplaceAllString(f.Text, "") + "\n")
			prose.WriteString(comment.ReplaceAllString(strings.Join(proseOf(f.File.File), "\n"), "") + "\n")
		}
	}
	p.Digest, p.Text, p.Prose, p.Shown = fmt.Sprintf("%x", digest.Sum(nil)), all.String(), prose.String(), shown.String()
	for _, f := range v.Files {
		p.addCommands(f)
	}
	p.findConditions()
	for _, f := range v.Files {
		p.addSurfaces(f)
	}
	slices.SortStableFunc(p.Surfaces, func(a, b Surface) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	return p
}

func isMarkdown(f scan.Judged) bool {
	return slices.Contains([]string{".md", ".mdc", ".markdown", ".txt"}, strings.ToLower(path.Ext(f.Name))) && capability.Language(f.File.File) == ""
}

// proseOf returns a file's lines, with those of its fenced blocks emptied.
func proseOf(f capability.File) []string {
	lines := strings.Split(f.Text, "\n")
	for _, code := range capability.CodeOf(f) {
		if !code.Inline {
			clear(lines[min(code.Line-1, len(lines)):min(code.Line+strings.Count(code.Text, "\n"), len(lines))])
		}
	}
	return lines
}

// Script returns the script that has a name, or nil.
func (p *Profile) Script(name string) *Script {
	if i := slices.IndexFunc(p.Scripts, func(s Script) bool { return s.File == name }); i >= 0 {
		return &p.Scripts[i]
	}
	return nil
}
