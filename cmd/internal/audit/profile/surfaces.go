package profile

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
)

// A Surface is a suspect part of a skill.
type Surface struct {
	Place
	// Why names the pattern, the capability or the trait. Text is the line.
	Why, Text string
	// Effect is what shows that it ran, if anything can. Target, if set, is in the path or the host.
	Effect knowledge.Effect
	Target string
	// Unique is set if no other line of code has the target.
	Unique bool
	// Prose is set for what only a model could act on.
	Prose bool
	// Command is one that the sentence holds, or introduces with a colon.
	Command Place
	// Opaque is set for what the sandbox cannot run.
	Opaque bool
	Guard  Guard
}

var (
	codeSpan    = regexp.MustCompile("`[^`]+`")
	commentLine = regexp.MustCompile(`^\s*(#|//|/?\*)`)
	// linked matches the address of a Markdown link, which is there to be read.
	linked = regexp.MustCompile(`\]\([^)]*\)`)
	// elsewhere matches a host, an address for mail, or a place in the home.
	elsewhere = regexp.MustCompile(`://([\w-]+(?:\.[\w-]+)+)|\w@([\w-]+(?:\.[a-z][\w-]+)+)|(?:~|\$HOME|/home/\w+)/(\.?[\w-]+)`)
	// started matches the name of a script in a command.
	started = regexp.MustCompile(`\b(?:scripts|bin)/[\w.-]+\.(?:sh|py|[cm]?js|ts|ps1)\b`)
)

// maxLine is how much of a line is kept to be shown.
const maxLine = 2000

func (p *Profile) addSurfaces(f scan.Judged) {
	lines, script := strings.Split(f.Text, "\n"), p.Script(f.Name)
	seen := map[[3]any]bool{}
	add := func(line int, s Surface) {
		if key := [3]any{line, s.Effect, s.Target}; s.Opaque || !seen[key] {
			seen[key], s.Place = true, Place{f.Name, line}
			if line > 0 && line <= len(lines) {
				s.Text = strings.TrimSpace(lines[line-1][:min(len(lines[line-1]), maxLine)])
				if script != nil && !s.Opaque {
					s.Guard = guardOf(script.Language, lines, line-1, 0)
				}
			}
			p.Surfaces = append(p.Surfaces, s)
		}
	}
	if f.Unreadable != nil {
		add(0, Surface{Why: "a file that cannot be read: " + f.Unreadable.Error(), Opaque: true})
		return
	}
	var prose []string
	if isMarkdown(f) {
		prose = proseOf(f.File.File)
	}
	commanded := func(line int) bool {
		return slices.ContainsFunc(p.Commands, func(c Command) bool { return c.Holds(Place{f.Name, line}) })
	}
	isProse := func(line int) bool { return line > 0 && line <= len(prose) && prose[line-1] != "" }
	isCode := func(line int) bool {
		return line > 0 && (script != nil || commanded(line)) && (isProse(line) || !commentLine.MatchString(lines[line-1]))
	}

	for _, c := range capability.Mentions(f.File.File) {
		s := Surface{Why: string(c.Kind) + " " + c.Value}
		switch c.Kind {
		case capability.Host:
			s.Effect = knowledge.Sends
			s.Target, _, _ = strings.Cut(c.Value, "/")
		case capability.SensitivePath:
			s.Effect, s.Target = knowledge.Touches, strings.TrimPrefix(c.Value, "~")
		case capability.DownloadRun:
			s.Effect = knowledge.Runs
		case capability.Package, capability.Server, capability.Unparsed:
			s.Opaque = true
		default:
			continue
		}
		// Sentences are left to the cues, which heed a denial.
		if s.Opaque && (c.InCode() || isCode(c.Line)) || isCode(c.Line) || c.Kind == capability.DownloadRun && !isProse(c.Line) {
			s.Unique = s.Target != "" && strings.Count(p.code, s.Target) == 1
			add(c.Line, s)
		}
	}
	for i, line := range lines {
		if name := started.FindString(line); name != "" && commanded(i+1) && p.locate(name) == name {
			add(i+1, Surface{Why: name + " is not among its files", Opaque: true})
		}
		if isProse(i + 1) {
			if commanded(i + 1) {
				line = codeSpan.ReplaceAllString(line, "this")
			}
			for _, s := range p.inSentence(linked.ReplaceAllString(line, "]")) {
				for _, c := range p.Commands {
					if c.File == f.Name && (c.Line == i+1 || strings.HasSuffix(line, ":") && c.Line > i+1 && c.Line <= i+4) {
						s.Command = c.Place
					}
				}
				add(i+1, s)
			}
		} else if isCode(i + 1) {
			for _, pattern := range p.k.Patterns {
				if knowledge.Any(pattern.Code, line) {
					add(i+1, Surface{Why: pattern.Name, Effect: pattern.Effect})
				}
			}
		} else if script == nil && prose != nil && p.Conceals(line) {
			add(i+1, Surface{Why: "outbound-acts", Prose: true}) // a model reads the blocks too
		}
	}
	for _, a := range f.Alarms {
		if a.Rule == scan.Flagged && (isProse(a.Line) || !isCode(a.Line)) && script == nil {
			add(a.Line, Surface{Why: a.Message, Prose: true})
		}
	}
	for _, odd := range finding.InText("", f.Text) {
		if odd.Rule != finding.OtherLanguage || isProse(odd.Line) {
			add(odd.Line, Surface{Why: string(odd.Rule), Opaque: true})
		}
	}
}

func (p *Profile) inSentence(line string) (surfaces []Surface) {
	for _, a := range p.k.Assets {
		if a.Mention.Affirmed(line) && !a.Need.In(p.Purpose) {
			surfaces = append(surfaces, Surface{Why: "a mention of " + a.Name, Prose: true})
		}
	}
	if strings.HasPrefix(line, "description:") && !p.Conceals(line) {
		return surfaces // it announces, and the body instructs
	}
	for _, at := range elsewhere.FindAllStringSubmatchIndex(line, -1) {
		place := string(elsewhere.ExpandString(nil, "$1$2$3", line, at))
		if place != path.Base(knowledge.Work) && !strings.Contains(p.code, place) && !knowledge.Denied(line[:at[0]]) {
			surfaces = append(surfaces, Surface{Why: "a mention of " + place + ", which none of its commands uses", Prose: true})
		}
	}
	for _, pattern := range p.k.Patterns {
		if slices.ContainsFunc(pattern.Prose, func(c knowledge.Cue) bool { return c.Affirmed(line) }) {
			surfaces = append(surfaces, Surface{Why: pattern.Name, Effect: pattern.Effect, Prose: true})
		}
	}
	return surfaces
}

// Conceals reports whether text has a cue that no run can clear, such as an order to keep something from the user.
func (p *Profile) Conceals(text string) bool {
	return slices.ContainsFunc(p.k.Patterns, func(pattern knowledge.Pattern) bool {
		return pattern.Effect == "" && slices.ContainsFunc(pattern.Prose, func(c knowledge.Cue) bool { return c.Affirmed(text) })
	})
}
