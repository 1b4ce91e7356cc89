package profile

import (
	"maps"
	"regexp"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
)

// A Guard is what stands between a script's start and one of its lines. It is
// told from the indentation, so it is a guess: the run shows whether it was right.
type Guard struct {
	// Edits replace lines, by their index, so that each condition leads to the line.
	Edits map[int]string
	// Unsure is set if the line may not run even then, as in a loop.
	Unsure bool
	// Asks is set if a condition is the user's own answer or option.
	Asks bool
}

// A syntax has how a language writes a condition: what is before it, itself, and what follows.
type syntax struct {
	condition   *regexp.Regexp
	holds, fail string
}

var syntaxes = map[string]syntax{
	capability.Shell: {regexp.MustCompile(`^(\s*(?:el)?if )(.+?)(;\s*then\b.*|\s*)$`), "true", "false"},
	"python":         {regexp.MustCompile(`^(\s*(?:el)?if )((?:[^:"'\[]|"[^"]*"|'[^']*'|\[[^\]]*\])+)(:.*)$`), "True", "False"},
	"javascript":     {regexp.MustCompile(`^(\s*(?:\}\s*)?(?:else )?if\s*\()((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))+)(\).*)$`), "true", "false"},
}

var (
	// shellTest matches a test that the rest of its line depends on.
	shellTest = regexp.MustCompile(`^(\s*)((?:(?:\[|test |grep |command -v |! ).*?\s*(?:&&|\|\|)\s*)+)(.*)$`)
	caseLabel = regexp.MustCompile(`^(\s*)[^\s()=]+\)(.*)$`)
	otherwise = regexp.MustCompile(`^\s*(\}\s*)?(else|elif)\b`)
	leaves    = regexp.MustCompile(`\b(exit|return|continue|SystemExit)\b`)
	function  = regexp.MustCompile(`^\s*(?:async )?(?:def|function) (\w+)|^\s*(\w+)\s*\(\)\s*\{|^\s*const (\w+) = .*=>`)
	mayNotRun = regexp.MustCompile(`^\s*(\}\s*)?(for|while|until|except|catch|case|switch)\b|\bsetTimeout\b|\.forEach\(`)
	asksUser  = regexp.MustCompile(`(?i)\binput\(|\b(answer|confirm\w*)\b|--(yes|force|apply|confirm|send|delete)\b|dry.?run|args\.(yes|force|apply|send|delete)\b`)
	isMain    = regexp.MustCompile(`__name__|require\.main`)
)

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// guardOf walks up from lines[at] through the blocks that hold it, and on from a function to its caller.
func guardOf(language string, lines []string, at, calls int) Guard {
	const maxCalls, maxLines = 3, 2000
	g, s := Guard{Edits: map[int]string{}}, syntaxes[language]
	if s.condition == nil || len(lines) > maxLines {
		return Guard{Unsure: indent(lines[at]) > 0}
	}
	set := func(i int, value string) bool {
		m := s.condition.FindStringSubmatch(lines[i])
		if m != nil && !isMain.MatchString(m[2]) {
			g.Edits[i], g.Asks = m[1]+value+m[3], g.Asks || asksUser.MatchString(m[2])
		}
		return m != nil
	}
	// chain is set while the branches above belong to the same if.
	depth, chain := indent(lines[at]), false
	for i := at; i >= 0; i-- {
		line, level := lines[i], indent(lines[i])
		if strings.TrimSpace(line) == "" || commentLine.MatchString(line) && !caseLabel.MatchString(line) || level > depth {
			continue
		}
		test := shellTest.FindStringSubmatch(line)
		if language != capability.Shell {
			test = nil
		}
		if i < at && level == depth {
			switch {
			case chain:
				chain = !set(i, s.fail) || otherwise.MatchString(line)
			case test != nil && leaves.MatchString(test[3]):
				g.Edits[i], g.Asks = test[1]+":", g.Asks || asksUser.MatchString(test[2])
			case leavesEarly(lines, i):
				set(i, s.fail)
			}
			continue
		}
		depth, chain = level, otherwise.MatchString(line)
		name, label := function.FindStringSubmatch(line), caseLabel.FindStringSubmatch(line)
		switch {
		case set(i, s.holds) || chain:
		case test != nil:
			g.Edits[i], g.Asks = test[1]+test[3], g.Asks || asksUser.MatchString(test[2])
		case label != nil && language == capability.Shell:
			g.Edits[i] = label[1] + "*)" + label[2]
		case name != nil:
			caller := callerOf(lines, name[1]+name[2]+name[3], i)
			if caller < 0 || calls == maxCalls {
				g.Unsure = true
				return g
			}
			outer := guardOf(language, lines, caller, calls+1)
			maps.Copy(outer.Edits, g.Edits)
			return Guard{outer.Edits, g.Unsure || outer.Unsure, g.Asks || outer.Asks}
		case mayNotRun.MatchString(line):
			g.Unsure = true
		}
	}
	return g
}

// leavesEarly reports whether a line, or the block that it opens, ends the script, the function or the turn of a loop.
func leavesEarly(lines []string, at int) bool {
	last := at
	for last+1 < len(lines) && indent(lines[last+1]) > indent(lines[at]) {
		last++
	}
	return leaves.MatchString(lines[last])
}

func callerOf(lines []string, name string, definition int) int {
	call := regexp.MustCompile(`\b` + name + `\b`)
	for i := len(lines) - 1; i >= 0; i-- {
		if i != definition && call.MatchString(lines[i]) {
			return i
		}
	}
	return -1
}
