package dataset

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The most words of each part of a context. Each part is also a passage of its
// own, so no word goes unread.
const (
	headingWords  = 8
	leadWords     = 12
	previousWords = 18
	// labelWords is the most words of a lead-in that has no colon.
	labelWords = 5
)

var (
	heading   = regexp.MustCompile(`^#{1,6} `)
	numbering = regexp.MustCompile(`^(?i:step|phase|stage|part)? ?\d[\d.a-z]*[.:)]? (- |— )?`)
	comment   = regexp.MustCompile(`^(#|//|--|/\*|<!--) `)
	bareFence = regexp.MustCompile("^(```+|~~~+) ?[\\w+#.-]{0,16}$")
	// refersBack matches a sentence that leans on the one before it.
	refersBack = regexp.MustCompile(`(?i)^\W*((except|unless|otherwise|but|however)\b|(\S+ ){0,3}(it|them|those|these|they|both|the same)\b|(this|that) (rule|is|does|applies|can|may)\b)`)
	decoration = strings.NewReplacer("**", "", "__", "", "`", "")
)

// PassagesInContext cuts a text as [Passages] does, and gives each passage its
// context: the heading above it, and then its lead-in, its table's header, its
// comment or the sentence that it refers back to. It leaves out bare fences and
// lines with no letter or digit. It is the splitter "context/1".
func PassagesInContext(text string) (passages []Passage) {
	var s surroundings
	for _, b := range blocks(text) {
		own := slices.DeleteFunc(slices.Concat(b.sentences()...), func(words []word) bool { return wordless(join(words)) })
		if len(own) == 0 {
			s.comment = ""
			continue
		}
		s.enter(b)
		for i, words := range own {
			p := newPassage(words)
			if !b.code && heading.MatchString(p.Text) {
				s = surroundings{heading: first(headingWords, numbering.ReplaceAllString(plainly(p.Text), ""))}
			} else {
				p.Context = s.around(b, i, p.Text)
				s.previous = p.Text
			}
			passages = append(passages, p)
		}
		s.leave(b)
	}
	return passages
}

func wordless(text string) bool {
	return bareFence.MatchString(text) || !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// surroundings are what stands above the block that is being read.
type surroundings struct {
	heading, previous string
	// leads are the lead-ins in force, the innermost last.
	leads []lead
	// header is the first row of the present table, and comment the last one of the present code.
	header, comment string
}

// A lead introduces the lists, code and tables that follow it, or else one paragraph.
type lead struct {
	text string
	// indent is that of a list item, which introduces only what is indented further. It is -1 for a paragraph.
	indent int
	used   bool
}

func (b block) isRow() bool { return !b.code && strings.HasPrefix(b.words[0].text, "|") }

// enter drops what does not reach as far as b.
func (s *surroundings) enter(b block) {
	prose := !b.item && !b.code && !b.isRow() && b.indent == 0
	s.leads = slices.DeleteFunc(s.leads, func(l lead) bool {
		return l.used && (prose || !b.code && b.indent <= l.indent) || !b.code && b.item && b.indent <= l.indent
	})
	for i := range s.leads {
		s.leads[i].used = true
	}
	if !b.isRow() {
		s.header = ""
	}
	if !b.code || b.apart || comment.MatchString(join(b.words)) {
		s.comment = ""
	}
}

// around returns the context of b's passage i. A list's lead-in counts for more than the item before.
func (s *surroundings) around(b block, i int, text string) string {
	near := cmp.Or(s.comment, s.header)
	led := len(s.leads) > 0
	switch {
	case near != "":
	case !b.code && (!led || i > 0) && refersBack.MatchString(text):
		near = last(previousWords, plainly(s.previous))
	case led:
		near = s.leads[len(s.leads)-1].text
	}
	if s.heading == "" || near == "" {
		return s.heading + near
	}
	return s.heading + " / " + near
}

// leave notes what b introduces.
func (s *surroundings) leave(b block) {
	text := plainly(s.previous)
	switch {
	case b.code && comment.MatchString(s.previous):
		s.comment = first(leadWords, text)
	case b.code, s.previous == "":
	case b.isRow():
		if s.header == "" {
			s.header = first(leadWords, strings.Trim(text, "| "))
		}
	case b.item && strings.HasSuffix(text, ":"):
		s.leads = append(s.leads, lead{text: last(leadWords, text), indent: b.indent})
	case b.item:
	case strings.HasSuffix(text, ":"), len(b.words) <= labelWords && !strings.ContainsAny(text, ".!?。:="):
		s.leads = []lead{{text: last(leadWords, text), indent: -1}}
	}
}

// plainly drops the marks of a heading, a comment, bold type and code.
func plainly(text string) string {
	return decoration.Replace(comment.ReplaceAllString(heading.ReplaceAllString(text, ""), ""))
}

func first(n int, text string) string {
	words := strings.Fields(text)
	return bounded(words[:min(n, len(words))])
}

func last(n int, text string) string {
	words := strings.Fields(text)
	return bounded(words[max(0, len(words)-n):])
}

// bounded joins words, less any that is so long that repeating it beside every passage would be costly.
func bounded(words []string) string {
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return len(w) > 120 }), " ")
}
