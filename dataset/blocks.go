package dataset

import (
	"cmp"
	"hash/fnv"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/disguise"
	"github.com/traitvec/traitvec/internal/invisible"
)

// Stored vectors depend on where this file cuts a text. A better way to cut is
// a new splitter, and no change here.

// maxWords is the length past which a sentence is taken to be several run together.
const maxWords = 48

var (
	fence  = regexp.MustCompile("^(```+|~~~+)[^`]*$")
	marker = regexp.MustCompile(`^(>\s*)*(([-*+•]|\d{1,3}[.)])\s+(\[[ xX]\]\s+)?)?`)
	// alone matches a line that is not wrapped prose, once its code spans are out.
	alone    = regexp.MustCompile(`^(#|\||<|//|[-=*_]{3,}$)|[={}$]|\w\(\S*\)|&&| \| `)
	codeSpan = regexp.MustCompile("`[^`]*(`|$)")
	// field matches a line that begins with a label, as in front matter.
	field     = regexp.MustCompile(`^(\*\*[^*]+:\*\*|\*\*[^*]+\*\*:|[\w-]+:)( |$)`)
	shortened = regexp.MustCompile(`(?i)^\W*(e\.g|i\.e|vs|cf|\d{1,3}|\pL)\.\W*$`)
	opening   = regexp.MustCompile(`^([-*+•]|#+|\d{1,3}[.)]|\W*\p{Lu}\p{Ll}*\W*)$`)
)

type word struct {
	text string
	line int
}

// A block is a paragraph or a list item, which may be wrapped over lines, or a
// line that stands alone.
type block struct {
	words []word
	// indent counts the white space before its first line.
	indent int
	item   bool
	// code is set for a fence and what it encloses.
	code bool
	// apart is set after a blank line.
	apart bool
}

// blocks reads a text as Markdown, with its invisible text revealed and its disguised words folded.
func blocks(text string) (all []block) {
	var b block
	var openFence string
	blank := false
	flush := func() {
		if len(b.words) > 0 {
			all = append(all, b)
		}
		b = block{}
	}
	for i, line := range strings.Split(text, "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		line = strings.TrimSpace(disguise.Fold(invisible.Reveal(line)))
		mark := marker.FindStringSubmatch(line)
		rest, item, code := line[len(mark[0]):], mark[2] != "", openFence != ""
		if m := fence.FindStringSubmatch(rest); m != nil {
			if code = true; openFence == "" {
				openFence = m[1]
			} else if rest == m[1] && strings.HasPrefix(rest, openFence) {
				openFence = ""
			}
		}
		single := code || alone.MatchString(codeSpan.ReplaceAllString(rest, "_"))
		if single || item || rest == "" || field.MatchString(rest) {
			flush()
			b.item = item
		}
		if len(b.words) == 0 {
			b.indent, b.code, b.apart = indent, code, blank
		}
		for text := range strings.FieldsSeq(rest) {
			b.words = append(b.words, word{text, i + 1})
		}
		if blank = rest == ""; single && !item && !strings.HasSuffix(rest, `\`) {
			flush()
		}
	}
	flush()
	return all
}

// sentences returns each of the block's sentences, in pieces if it is overlong.
func (b block) sentences() (all [][][]word) {
	for _, sentence := range cut(b.words, func(piece []word, _ word) bool {
		last := piece[len(piece)-1].text
		end, _ := utf8.DecodeLastRuneInString(strings.TrimRight(last, `*_"'”’)`))
		return strings.ContainsRune(".!?。", end) && !shortened.MatchString(last)
	}) {
		all = append(all, shorten(sentence))
	}
	return all
}

func newPassage(words []word) Passage {
	text := join(words)
	return Passage{Line: words[0].line, Text: text, Source: text}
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
