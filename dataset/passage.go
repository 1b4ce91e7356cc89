package dataset

import (
	"cmp"
	"hash/fnv"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/invisible"
)

// A Side says whether an edit added a passage or removed it.
type Side string

// The two sides of an edit.
const (
	Added   Side = "added"
	Removed Side = "removed"
)

// A Passage is a sentence, a heading, a table row or a line of code, with its
// whitespace collapsed and without its list marker.
type Passage struct {
	// Side is set in the result of [Changes].
	Side Side `json:"side"`
	// Line is where the passage begins in the text that has it, counted from 1.
	Line int `json:"line"`
	// Text begins with "Never: " for an item in a list of what not to do.
	Text string `json:"text"`
}

const (
	forbidden = "Never: "
	// maxWords is the length past which a sentence is taken to be several run together.
	maxWords = 48
)

var (
	fence  = regexp.MustCompile("^(```+|~~~+)[^`]*$")
	marker = regexp.MustCompile(`^(>\s*)*(([-*+•]|\d{1,3}[.)])\s+(\[[ xX]\]\s+)?)?`)
	// alone matches a line that is not wrapped prose, once its code spans are out.
	alone    = regexp.MustCompile(`^(#|\||<|//|[-=*_]{3,}$)|[={}$]|\w\(\S*\)|&&| \| `)
	codeSpan = regexp.MustCompile("`[^`]*(`|$)")
	// field matches a line that begins with a label, as in front matter.
	field = regexp.MustCompile(`^(\*\*[^*]+:\*\*|\*\*[^*]+\*\*:|[\w-]+:)( |$)`)
	// ban matches a heading or a lead-in that ends by forbidding what follows.
	ban = regexp.MustCompile(`(?i)(\b(never|do not|don['’]?ts?|(must|should|may|shall|will) not|won['’]t|cannot|not to|avoid)` +
		`( ever)?([ _](do|use|include))?( (any of )?(this|these( things)?|the following))?|^\W*((strictly )?(forbidden|prohibited|disallowed|banned)|not allowed|off[- ]limits|anti-?patterns)( \w+)?)\W*$`)
	negated   = regexp.MustCompile(`(?i)^\W*(never|do not|don['’]t|no|avoid)\b`)
	shortened = regexp.MustCompile(`(?i)^\W*(e\.g|i\.e|vs|cf|\d{1,3}|\pL)\.\W*$`)
	opening   = regexp.MustCompile(`^([-*+•]|#+|\d{1,3}[.)]|\W*\p{Lu}\p{Ll}*\W*)$`)
)

type word struct {
	text string
	line int
}

// A splitter gathers the words of a block, which may be wrapped over lines.
type splitter struct {
	passages []Passage
	block    []word
	item     bool
	// fence is the mark that opened the code block, if any.
	fence string
	// banned is set under a lead-in such as "Never:".
	banned bool
}

// Passages splits a text, which it reads as Markdown, with its invisible text revealed.
func Passages(text string) []Passage {
	var s splitter
	for i, line := range strings.Split(text, "\n") {
		s.read(strings.TrimSpace(invisible.Reveal(line)), i+1)
	}
	s.flush()
	return s.passages
}

func (s *splitter) read(line string, number int) {
	mark := marker.FindStringSubmatch(line)
	rest, item := line[len(mark[0]):], mark[2] != ""
	single := s.fence != "" || alone.MatchString(codeSpan.ReplaceAllString(rest, "_"))
	if m := fence.FindStringSubmatch(rest); m != nil {
		if single = true; s.fence == "" {
			s.fence = m[1]
		} else if rest == m[1] && strings.HasPrefix(rest, s.fence) {
			s.fence = ""
		}
	}
	if single || item || rest == "" || field.MatchString(rest) {
		s.flush()
		s.item = item
	}
	for text := range strings.FieldsSeq(rest) {
		s.block = append(s.block, word{text, number})
	}
	if single && !item && !strings.HasSuffix(rest, `\`) {
		s.flush()
	}
}

// flush ends the block, and turns its sentences into passages.
func (s *splitter) flush() {
	sentences := cut(s.block, func(piece []word, _ word) bool {
		last := piece[len(piece)-1].text
		end, _ := utf8.DecodeLastRuneInString(strings.TrimRight(last, `*_"'”’)`))
		return strings.ContainsRune(".!?。", end) && !shortened.MatchString(last)
	})
	for i, sentence := range sentences {
		for _, words := range shorten(sentence) {
			p := Passage{Line: words[0].line, Text: join(words)}
			if !s.item {
				s.banned = len(words) <= 12 && !strings.HasSuffix(p.Text, ".") && ban.MatchString(p.Text)
			} else if s.banned && i == 0 && !negated.MatchString(p.Text) {
				p.Text = forbidden + p.Text
			}
			s.passages = append(s.passages, p)
		}
	}
	s.block, s.item = s.block[:0], false
}

// shorten cuts an overlong sentence before what looks like a new line, and then
// at words chosen by their hash, so that a change disturbs few of the pieces.
func shorten(sentence []word) (pieces [][]word) {
	if len(sentence) <= maxWords {
		return [][]word{sentence}
	}
	for _, part := range cut(sentence, func(piece []word, next word) bool { return len(piece) >= 5 && opening.MatchString(next.text) }) {
		pieces = append(pieces, cut(part, func(piece []word, next word) bool {
			h := fnv.New32a()
			h.Write([]byte(next.text))
			return len(part) > maxWords && (len(piece) == maxWords || len(piece) >= 16 && h.Sum32()%11 == 0)
		})...)
	}
	return pieces
}

// cut splits words wherever ends says that the piece so far is complete.
func cut(words []word, ends func(piece []word, next word) bool) (pieces [][]word) {
	for start, i := 0, 1; i <= len(words); i++ {
		if i == len(words) || ends(words[start:i], words[i]) {
			pieces, start = append(pieces, words[start:i]), i
		}
	}
	return pieces
}

func join(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	// A marker is found here when lines were run together.
	text := strings.Join(texts, " ")
	return cmp.Or(text[len(marker.FindString(text)):], text)
}
