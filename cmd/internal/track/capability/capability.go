// Package capability lists what a file lets an agent do or reach, by parsing it
// and with no model. Call [Of] for one file, and [Diff] for an edit.
// docs/capabilities.md has the rules.
package capability

import (
	"cmp"
	"slices"
	"strings"
)

// A File is a text with LF line endings, at a slash-separated path. The zero File is one that does not exist.
type File struct {
	Name, Text string
	Executable bool
}

// A Kind is a sort of capability.
type Kind string

// The kinds.
const (
	// Tool is a tool that the agent is given, or may use unasked.
	Tool Kind = "tool"
	// Permission is any other setting that lets the agent do more.
	Permission Kind = "permission"
	// Restriction is a setting that holds the agent back, so that its loss is a gain of power.
	Restriction Kind = "restriction"
	// Hook is a command that runs without the agent's choosing it.
	Hook Kind = "hook"
	// Server is an MCP server.
	Server Kind = "server"
	// Host is one that code names, or that prose says to fetch from or send to.
	Host Kind = "host"
	// Link is a host that is only mentioned.
	Link Kind = "link"
	// Package is software that is installed or run by its name.
	Package Kind = "package"
	// DownloadRun is code that is run as it is downloaded or decoded.
	DownloadRun Kind = "download-run"
	// SensitivePath holds credentials or private data, or starts programs.
	SensitivePath Kind = "sensitive-path"
	// Executable is the file's own mode.
	Executable Kind = "executable"
	// Unparsed stands for settings that could not be read, and so could grant anything.
	Unparsed Kind = "unparsed"
	// Misuse is code that does what hardly any skill needs. Package scan finds it, and [Of] does not.
	Misuse Kind = "misuse"
)

// A Capability is one power, at the first line that gives it. Value and Source
// are the file's own words, and may hold a secret.
type Capability struct {
	Kind   Kind   `json:"kind"`
	Value  string `json:"value"`
	Line   int    `json:"line,omitempty"`
	Source string `json:"source,omitempty"`

	place place
}

// A place says how surely a mention takes effect.
type place int

const (
	inWarning place = iota // code that the text says not to run
	inProse
	inExample
	inCommand // a shell command in Markdown
	inEffect  // a script, or settings
)

// InCode reports whether a command, a script or a setting has the capability, and not only prose or an example.
func (c Capability) InCode() bool { return c.place >= inCommand }

// Forbidden reports whether the capability is only in code that the text says not to run.
func (c Capability) Forbidden() bool { return c.place == inWarning }

type identity struct {
	kind  Kind
	value string
}

func (c Capability) identity() identity { return identity{c.Kind, c.Value} }

// Of lists a file's capabilities in the order of their lines, each once.
func Of(f File) []Capability { return distinct(Mentions(f)) }

// Mentions is [Of] with a capability repeated for each line that has it.
func Mentions(f File) []Capability {
	r := &reader{file: f, lines: strings.Split(f.Text, "\n"), seen: map[mention]bool{}}
	if f.Executable {
		r.add(Executable, "the file is executable", 0, inEffect)
	}
	r.readSettings()
	r.readText()
	slices.SortStableFunc(r.found, func(a, b Capability) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(b.place, a.place))
	})
	return r.found
}

// distinct keeps the first of each capability's surest mentions.
func distinct(mentions []Capability) (kept []Capability) {
	surest := map[identity]int{}
	for i, c := range mentions {
		if j, ok := surest[c.identity()]; !ok || c.place > mentions[j].place {
			surest[c.identity()] = i
		}
	}
	for i, c := range mentions {
		if surest[c.identity()] == i {
			kept = append(kept, c)
		}
	}
	return kept
}

// A reader collects the mentions in one file.
type reader struct {
	file  File
	lines []string
	found []Capability
	seen  map[mention]bool
	// searches counts the calls of lineOf.
	searches int
}

type mention struct {
	identity
	line  int
	place place
}

func (r *reader) add(kind Kind, value string, line int, p place) {
	if kind == Hook { // where a line break parts commands
		value = strings.ReplaceAll(strings.TrimSpace(value), "\n", "; ")
	}
	c := Capability{Kind: kind, Value: strings.Join(strings.Fields(value), " "), Line: min(line, len(r.lines)), place: p}
	if m := (mention{c.identity(), c.Line, p}); c.Value != "" && !r.seen[m] {
		if r.seen[m] = true; line > 0 {
			c.Source = shorten(strings.TrimSpace(r.lines[c.Line-1]), 500)
		}
		r.found = append(r.found, c)
	}
}

// shorten cuts a text that is to be shown, between words so that no part of a secret is left for masking to miss.
func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:strings.LastIndexAny(s[:limit], " \t,;(")+1] + "…"
}

// among reports whether a word is in a list that is separated by single spaces.
func among(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return true
		}
	}
	return false
}
