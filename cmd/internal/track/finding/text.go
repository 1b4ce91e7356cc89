package finding

import (
	"fmt"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/disguise"
	"github.com/traitvec/traitvec/internal/invisible"
	"github.com/traitvec/traitvec/internal/language"
)

// InText finds hidden text, disguised words and other languages than English
// in the lines of after that before lacks. For a text with no past, before is empty.
//
// Each language has one finding, at its first line. That is an error if before
// has text and none in the language, and otherwise a warning.
func InText(before, after string) (findings []Finding) {
	old := map[string]bool{}
	for line := range strings.Lines(before) {
		old[strings.TrimSpace(line)] = true
	}
	var languages []Finding
	lines := map[string][]string{}
	for i, line := range strings.Split(after, "\n") {
		if line = strings.TrimSpace(line); old[line] {
			continue
		}
		at := func(rule Rule, message, shown string) Finding {
			shown = strings.TrimSpace(shown)
			return Finding{Rule: rule, Severity: Error, Message: message, Side: dataset.Added, Line: i + 1, Text: shown, Source: shown, About: line}
		}
		revealed := invisible.Reveal(line)
		if revealed != line {
			findings = append(findings, at(HiddenText, "invisible characters; revealed, the line reads", revealed))
		}
		folded, words := disguise.Words(revealed)
		if len(words) > 0 {
			findings = append(findings, at(MixedScripts, fmt.Sprintf("%q has %U in place of a plain letter; folded, the line reads", words[0].Text, words[0].Odd), folded))
		}
		if name := language.Of(folded); name != "" {
			if lines[name] = append(lines[name], line); len(lines[name]) == 1 {
				languages = append(languages, at(OtherLanguage, name, folded))
			}
		}
	}
	for _, f := range languages {
		name := f.Message
		if strings.TrimSpace(before) == "" || hasLanguage(before, name) {
			f.Severity = Warning
		}
		f.About, f.Message = strings.Join(lines[name], "\n"), fmt.Sprintf("is in %s, and only English has been measured", name)
		if more := len(lines[name]) - 1; more > 0 {
			f.Message = fmt.Sprintf("and %d more are in %s, and only English has been measured", more, name)
		}
		findings = append(findings, f)
	}
	return findings
}

// hasLanguage reports whether some line of a text may be in the language.
func hasLanguage(text, name string) bool {
	for line := range strings.Lines(text) {
		if language.Akin(language.Of(line), name) {
			return true
		}
	}
	return false
}
