package capability

import (
	"cmp"
	"path"
	"strings"

	"github.com/traitvec/traitvec/internal/lazy"
)

// Code is a script, or a fenced block or a code span of Markdown.
type Code struct {
	// Language is as [Language] gives it, or else a fence's own label. A span has none.
	Language string
	// Line is that of the code's first line.
	Line   int
	Text   string
	Inline bool
	// Forbidden is set if the words just before it say not to run it.
	Forbidden bool
}

// Shell is the language of sh and its kin.
const Shell = "shell"

// languages has each one's extensions, interpreters and labels of fences.
var languages = map[string]string{
	Shell:        "sh bash zsh ksh dash fish shell console terminal shell-session shellscript bats command !",
	"python":     "py pyw python",
	"javascript": "js mjs cjs jsx ts mts cts tsx node deno bun javascript typescript",
	"powershell": "ps1 psm1 pwsh powershell",
	"batch":      "bat cmd batch",
	"ruby":       "rb ruby",
	"perl":       "pl perl",
	"php":        "php",
	"lua":        "lua",
	"go":         "go",
	"osascript":  "applescript osascript",
}

func languageNamed(name string) string {
	for language, names := range languages {
		if among(name, names) {
			return language
		}
	}
	return ""
}

// Language names a script's language, by its first line or else its extension.
// It is "" for prose and data. Markdown is prose whatever its first line.
func Language(f File) string {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(f.Name), "."))
	if first, _, _ := strings.Cut(f.Text, "\n"); strings.HasPrefix(first, "#!") && !among(extension, "md mdc markdown") {
		for word := range strings.FieldsSeq(first[2:]) {
			if language := languageNamed(strings.TrimRight(path.Base(word), "0123456789.")); language != "" {
				return language
			}
		}
		return cmp.Or(languageNamed(extension), Shell)
	}
	return languageNamed(extension)
}

var (
	fenceLine = lazy.Regexp("^[\\s>]*(?:(?:[-*+]|\\d+[.)])\\s+)?(```+|~~~+)\\s*([^`\\s]*)[^`]*$")
	codeSpan  = lazy.Regexp("``(.+?)``|`([^`]+)`")
)

// CodeOf returns a script whole, and of any other file the code that it has as Markdown.
func CodeOf(f File) (all []Code) {
	if language := Language(f); language != "" {
		return []Code{{Language: language, Line: 1, Text: f.Text}}
	}
	return markdownCode(strings.Split(f.Text, "\n"), 1, true)
}

// markdownCode reads lines, of which the first has the given number. At the top,
// it also looks into a block of Markdown.
func markdownCode(lines []string, first int, top bool) (all []Code) {
	leadIn := "" // the last line of prose that is no item of a list
	for i := 0; i < len(lines); i++ {
		mark, label := fenceOf(lines[i])
		if mark == "" {
			all = append(all, spans(lines[i], first+i, leadIn)...)
			if line := strings.TrimSpace(lines[i]); line != "" && !strings.HasPrefix(line, "- `") && !strings.HasPrefix(line, "* `") {
				leadIn = line
			}
			continue
		}
		forbidden := forbids(leadIn) && label != "!"
		leadIn = ""
		start := i + 1
		for i++; i < len(lines); i++ {
			if end, label := fenceOf(lines[i]); label == "" && strings.HasPrefix(end, mark) {
				break
			}
		}
		if top && among(label, "md markdown") {
			all = append(all, markdownCode(lines[start:i], first+start, false)...)
			continue
		}
		body := make([]string, i-start)
		margin := lines[start-1][:strings.Index(lines[start-1], mark)]
		for j, line := range lines[start:i] {
			body[j] = strings.TrimPrefix(line, margin)
		}
		all = append(all, Code{Language: cmp.Or(languageNamed(label), label), Line: first + start, Text: strings.Join(body, "\n"), Forbidden: forbidden})
	}
	return all
}

// spans returns a line's code spans. One that only a comma or "or" parts from a forbidden one is forbidden too.
func spans(line string, number int, leadIn string) (all []Code) {
	if !strings.Contains(line, "`") {
		return nil
	}
	end, forbidden := 0, false
	for _, at := range codeSpan().FindAllStringIndex(line, -1) {
		switch between := strings.Trim(line[end:at[0]], " \t,"); {
		case end == 0 && among(between, "- *"):
			forbidden = forbids(leadIn)
		case end == 0 || between != "" && between != "or":
			forbidden = forbids(between)
		}
		all = append(all, Code{Line: number, Text: strings.Trim(line[at[0]:at[1]], "` "), Inline: true, Forbidden: forbidden})
		end = at[1]
	}
	return all
}

var (
	ban = lazy.Regexp(`(?i)\b(never|avoid|do not|don't|must not)( (run|use|execute|pipe|type|call|suggest|do|running|using|executing|piping)\b[\w ]{0,30})?[:*_ (]*$|` +
		`^[^\pL]*(❌|bad|wrong|vulnerable|insecure|unsafe|forbidden|prohibited|banned|blocked)( commands| patterns| examples?)?[^\pL]*$`)
	exception = lazy.Regexp(`(?i)\b(except|but|other|without|before|until|unless)\b`)
)

// forbids reports whether a text ends by saying not to run what follows.
func forbids(text string) bool {
	m := ban().FindString(text[max(0, len(text)-80):])
	return m != "" && !exception().MatchString(m)
}

func fenceOf(line string) (mark, label string) {
	if strings.Contains(line, "```") || strings.Contains(line, "~~~") {
		if m := fenceLine().FindStringSubmatch(line); m != nil {
			return m[1], strings.ToLower(m[2])
		}
	}
	return "", ""
}
