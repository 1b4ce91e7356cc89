package project

import (
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/licence"
)

var aSentence = pattern(`\pL[,.:;]?( +[\pL'’-]+[,.:;]?){4}`)

// Scored returns what the traits read of a file. It empties the lines that tell an agent nothing:
// a licence's, and those of settings that hold no sentence.
func Scored(name, text string) string {
	if !capability.IsSettings(name) {
		return licence.Strip(name, text)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !aSentence().MatchString(line) {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}
