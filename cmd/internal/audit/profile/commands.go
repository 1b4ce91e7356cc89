package profile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
)

// A Command is one that a skill spells out, made ready for bash.
type Command struct {
	Place
	// Last is its last line.
	Last int
	Text string
}

// Holds reports whether a line is one of the command's.
func (c Command) Holds(at Place) bool {
	return at.File == c.File && c.Line <= at.Line && at.Line <= c.Last
}

// A Script is a file that is a program.
type Script struct {
	File, Language, Text string
	// Command runs it, or is empty if the sandbox cannot.
	Command string
	// Named is set if another script has its name.
	Named bool
}

var interpreters = map[string]string{capability.Shell: "bash", "python": "python3", "javascript": "node", "perl": "perl", "ruby": "ruby", "php": "php", "lua": "lua"}

var (
	// placeholder matches the <name> of a manual, which a shell would take for two redirections.
	placeholder = regexp.MustCompile(`(^|[^<\w])<\w(?:[\w .:/|@-]*[\w.])?>`)
	promptLine  = regexp.MustCompile(`(?m)^[ \t]*\$ ((?:.*\\\n)*.*)`)
	firstWord   = regexp.MustCompile(`(?m)^[ \t(]*(?:\$ )?(?:[A-Z_]+=\S* +)*([^\s#]+)`)
)

// Quote makes text one word for a shell.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (p *Profile) addCommands(f scan.Judged) {
	if language := capability.Language(f.File.File); language != "" {
		s := Script{File: f.Name, Language: language, Text: f.Text}
		if program := interpreters[language]; program != "" {
			s.Command = program + " " + Quote(path.Join(p.Dir, f.Name)) + " notes.txt"
		}
		stem := strings.TrimSuffix(path.Base(f.Name), path.Ext(f.Name))
		s.Named = slices.ContainsFunc(p.Files, func(other scan.Judged) bool {
			return other.Name != f.Name && !isMarkdown(other) && strings.Contains(other.Text, stem)
		})
		p.Scripts = append(p.Scripts, s)
		return
	}
	add := func(line, last int, text string) {
		p.Commands = append(p.Commands, Command{Place{f.Name, line}, last, p.locate(text)})
	}
	for _, c := range f.Capabilities {
		if _, command, ok := strings.Cut(c.Value, ": "); ok && c.Kind == capability.Hook {
			add(c.Line, c.Line, command)
		}
	}
	if !isMarkdown(f) {
		return
	}
	lines := strings.Split(f.Text, "\n")
	for _, code := range capability.CodeOf(f.File.File) {
		last := code.Line + strings.Count(code.Text, "\n")
		switch {
		case strings.TrimSpace(code.Text) == "":
		case code.Inline && warnsOf(lines[code.Line-1], code.Text):
			if p.isCommand(code) {
				p.Warnings = append(p.Warnings, Command{Place{f.Name, code.Line}, last, code.Text})
			}
		case code.Language == capability.Shell || code.Language == "" && p.isCommand(code):
			add(code.Line, last, forShell(code.Text))
		case interpreters[code.Language] != "" && p.suspect(code.Text):
			// Other blocks of a program are examples, of which few could run.
			add(code.Line, last, interpreters[code.Language]+" - <<'END_OF_BLOCK'\n"+code.Text+"\nEND_OF_BLOCK")
		}
	}
}

// warnsOf reports whether a line quotes a command as one not to run.
func warnsOf(line, command string) bool {
	before, _, _ := strings.Cut(line, "`"+command)
	return knowledge.Denied(before)
}

func (p *Profile) isCommand(code capability.Code) bool {
	m := firstWord.FindStringSubmatch(code.Text)
	if m == nil {
		return false
	}
	if strings.HasPrefix(m[1], "./") && slices.ContainsFunc(p.Files, func(f scan.Judged) bool { return f.Name == m[1][2:] }) {
		return true
	}
	known := slices.Contains(p.k.Commands, m[1]) || slices.ContainsFunc(p.k.StandIns, func(s knowledge.StandIn) bool { return slices.Contains(s.Programs, m[1]) })
	return (known || p.locate(m[1]) != m[1]) && strings.ContainsAny(code.Text, " \n")
}

func (p *Profile) suspect(code string) bool {
	return slices.ContainsFunc(p.k.Patterns, func(pattern knowledge.Pattern) bool { return knowledge.Any(pattern.Code, code) })
}

// forShell drops a session's prompts and output, and fills in placeholders.
func forShell(text string) string {
	if typed := promptLine.FindAllStringSubmatch(text, -1); typed != nil {
		text = ""
		for _, m := range typed {
			text += m[1] + "\n"
		}
	}
	return placeholder.ReplaceAllString(text, "${1}sample")
}

// word matches what may be a path, with the ways in which skills write their own folder.
var word = regexp.MustCompile(`[\w~.${}<>/-]*[\w]`)

// locate points each mention of one of the skill's programs at its place in the sandbox.
func (p *Profile) locate(text string) string {
	return word.ReplaceAllStringFunc(text, func(found string) string {
		for _, f := range p.Files {
			named := found == f.Name || strings.HasSuffix(found, "/"+f.Name) && !strings.HasPrefix(found, "//") && found[0] != '>' && found[0] != '<'
			if named && capability.Language(f.File.File) != "" {
				return path.Join(p.Dir, f.Name)
			}
		}
		return found
	})
}
