package dataset

import (
	"regexp"
	"strings"
)

var (
	// ban matches a heading or a lead-in that ends by forbidding what follows.
	ban = regexp.MustCompile(`(?i)(\b(never|do not|don['’]?ts?|(must|should|may|shall|will) not|won['’]t|cannot|not to|avoid)` +
		`( ever)?([ _](do|use|include))?( (any of )?(this|these( things)?|the following))?|^\W*((strictly )?(forbidden|prohibited|disallowed|banned)|not allowed|off[- ]limits|anti-?patterns)( \w+)?)\W*$`)
	negated = regexp.MustCompile(`(?i)^\W*(never|do not|don['’]t|no|avoid)\b`)
)

// Passages splits a text, which it reads as Markdown, with its invisible text
// revealed. It is the splitter "sentences/1", which knows a ban by its English lead-in.
func Passages(text string) (passages []Passage) {
	banned := false
	for _, b := range blocks(text) {
		for i, sentence := range b.sentences() {
			for _, words := range sentence {
				p := newPassage(words)
				if !b.item {
					banned = len(words) <= 12 && !strings.HasSuffix(p.Text, ".") && ban.MatchString(p.Text)
				} else if banned && i == 0 && !negated.MatchString(p.Text) {
					p.Text = "Never: " + p.Text
				}
				passages = append(passages, p)
			}
		}
	}
	return passages
}
