package report

import (
	"fmt"
	"regexp"
	"strings"
)

var bareWord = regexp.MustCompile(`^[\w./:@-]+$`)

// ShellWord quotes s for a shell. What cannot be shown takes bash's and zsh's $'…'.
func ShellWord(s string) string {
	switch {
	case bareWord.MatchString(s) && !strings.Contains(s, "::"):
		return s
	case line(s) == s:
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	var word strings.Builder
	for i := range len(s) {
		if s[i] != ':' && bareWord.MatchString(s[i:i+1]) {
			word.WriteByte(s[i])
		} else {
			fmt.Fprintf(&word, `\x%02x`, s[i])
		}
	}
	return "$'" + word.String() + "'"
}
