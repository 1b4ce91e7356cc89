package project

import (
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/licence"
	"github.com/traitvec/traitvec/internal/lazy"
)

var (
	threeWords = lazy.Regexp(`\pL[,.:;]?( +[\pL'’-]+[,.:;]?){2}`)
	toolRule   = lazy.Regexp(`"\w+\((?:[^"\\]|\\.)*\)"`)
)

// Scored returns what the traits read of a file. It empties the lines that tell an agent nothing:
// a licence's, and those of settings that have no three words in a row outside a rule for a tool.
func Scored(name, text string) string {
	isPrompt := strings.HasSuffix(name, ".toml") && strings.Contains(rooted(name), "/commands/")
	if isPrompt || !capability.IsSettings(name) {
		return licence.Strip(name, text)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !threeWords().MatchString(toolRule().ReplaceAllString(line, "")) {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}
