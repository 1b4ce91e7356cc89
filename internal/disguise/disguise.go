// Package disguise finds words that a person reads as Latin and a model does
// not: those with Cyrillic, Greek or Armenian look-alikes, and those with
// full-width or other styled letters. Text that is simply in
// another script, and symbols such as μs or Δx, are left as they are.
package disguise

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Each pair is a letter and the Latin one that it passes for.
const (
	twins = "аaеeоoрpсcуyхxіiјjѕsԁdһhԛqԝwӏlүyѵvАAВBЕEКKМMНHОOРPСCТTУYХXІIЈJЅSԚQԜWӀIҮYҺH" + // Cyrillic
		"οoϲcϳjΑAΒBΕEΖZΗHΙIΚKΜMΝNΟOΡPΤTΥYΧXϹC" + // Greek
		"օoսuոnհhցgզqՕOՍUՏS" // Armenian
	// cousins are less alike, or are symbols in formulas, and count only in longer words.
	cousins = "кkмmтtнhвbпnгrьbиuшwαaνvρpιiκkυuτtχxεeηnγyωw"
	// smallCapitals are Latin already, and have no decomposition.
	smallCapitals = "ᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢz"
)

func lookUp(pairs string, r rune) (latin rune, ok bool) {
	if i := strings.IndexRune(pairs, r); r >= utf8.RuneSelf && i >= 0 {
		return rune(pairs[i+utf8.RuneLen(r)]), true
	}
	return r, false
}

// A Word is one that is disguised.
type Word struct {
	// Text is as it is written, and Folded as it reads.
	Text, Folded string
	// Odd is its first letter that is not what it seems.
	Odd rune
	// Mixed is set if it has letters of another script, and not only styled ones.
	Mixed bool
}

// Fold returns a line with its disguised words in plain Latin letters. Any other line is returned as it is.
func Fold(line string) string {
	folded, _ := Words(line)
	return folded
}

// Words is [Fold], and also returns the disguised words.
func Words(line string) (folded string, found []Word) {
	if !strings.ContainsFunc(line, func(r rune) bool { return foreign(r) || styled(r) != r }) || !utf8.ValidString(line) {
		return line, nil
	}
	runes := []rune(line)
	words := split(runes)
	s := survey(runes, words)
	for _, w := range words {
		text := string(w)
		odd := slices.IndexFunc(w, func(r rune) bool { return foreign(r) || styled(r) != r })
		if odd < 0 {
			continue
		}
		first, mixed := w[odd], s.mixed(w)
		if !mixed && !s.styled(w) {
			continue
		}
		for i, r := range w {
			if w[i] = styled(r); mixed {
				w[i], _ = lookUp(twins+cousins, w[i])
			}
		}
		found = append(found, Word{text, string(w), first, mixed})
	}
	if len(found) > 0 && !s.eastAsian { // such a line has full-width digits, stops and spaces too
		for i, r := range runes {
			if fullWidth(r) {
				runes[i] = r - '！' + '!'
			}
		}
	}
	return string(runes), found
}

func foreign(r rune) bool {
	return r >= 'Ͱ' && unicode.IsLetter(r) && unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Armenian)
}

func fullWidth(r rune) bool { return '！' <= r && r <= '～' }

// styled returns the plain letter for a full-width, mathematical, enclosed or small capital one, and otherwise r.
func styled(r rune) rune {
	switch {
	case r < 'ɢ':
		return r
	case fullWidth(r) || 0x1d400 <= r && r <= 0x1d7ff || 0x2102 <= r && r <= 0x2134 || 'Ⓐ' <= r && r <= 'ⓩ' || 0x1f130 <= r && r <= 0x1f149:
		if plain := norm.NFKC.String(string(r)); len(plain) == 1 && unicode.IsLetter(rune(plain[0])) {
			return rune(plain[0])
		}
	}
	plain, _ := lookUp(smallCapitals, r)
	return plain
}

func latin(r rune) bool { return unicode.Is(unicode.Latin, styled(r)) }

// split returns the runs of letters, as parts of line. The letter of an escape
// such as \n, and the ends of ranges such as a-zа-я, belong to no word.
func split(line []rune) (words [][]rune) {
	for start, end := 0, 0; start < len(line); start = end + 1 {
		for end = start; end < len(line) && (latin(line[end]) || foreign(line[end])); {
			end++
		}
		word := line[start:end]
		if start > 0 && len(word) > 1 && line[start-1] == '\\' && strings.ContainsRune("nrtb", word[0]) {
			word = word[1:]
		}
		if inRanges := len(word) == 2 && start > 0 && end < len(line) && line[start-1] == '-' && line[end] == '-'; len(word) > 0 && !inRanges {
			words = append(words, word)
		}
	}
	return words
}

// A setting is what a whole line says of its words.
type setting struct {
	// foreign is set if a quarter of the letters are in words that can only be Cyrillic, Greek or Armenian.
	foreign bool
	// latin is set if it has Latin letters, and no such word.
	latin bool
	// eastAsian is set if it has more Chinese, Japanese or Korean letters than full-width ones.
	eastAsian bool
}

func survey(line []rune, words [][]rune) setting {
	letters, inForeign := 0, 0
	for _, w := range words {
		if letters += len(w); len(w) > 1 && !slices.ContainsFunc(w, latin) && count(w, isTwin) < len(w) {
			inForeign += len(w)
		}
	}
	eastAsian := count(line, func(r rune) bool {
		return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
	})
	return setting{
		foreign:   4*inForeign > letters,
		latin:     inForeign == 0 && slices.ContainsFunc(line, latin),
		eastAsian: eastAsian > 0 && 2*eastAsian >= count(line, func(r rune) bool { return fullWidth(r) && latin(r) }),
	}
}

func isTwin(r rune) bool {
	_, ok := lookUp(twins, r)
	return ok
}

func looksLatin(r rune) bool {
	_, ok := lookUp(twins+cousins, r)
	return ok
}

func count(runes []rune, is func(rune) bool) (n int) {
	for _, r := range runes {
		if is(r) {
			n++
		}
	}
	return n
}

// mixed reports whether a word passes another script's letters for Latin ones.
func (s setting) mixed(w []rune) bool {
	others, switches := count(w, foreign), 0
	for i := 1; i < len(w); i++ {
		if foreign(w[i]) != foreign(w[i-1]) {
			switches++
		}
	}
	switch {
	case others == 0:
		return false
	case others == len(w):
		return s.latin && len(w) > 2 && count(w, isTwin) == len(w)
	case s.foreign: // such text gives Latin words its own endings, and has stray Latin letters
		return 2*others < len(w) && (switches > 1 || foreign(w[0])) && count(w, looksLatin) == others
	}
	return count(w, isTwin) == others || len(w) > 3 && (count(w, looksLatin) == others || switches > 1 && len(w) > 4)
}

// styled reports whether a word has styled letters, and is not a name in East Asian text,
// or all in mathematical letters, as people write to get bold type in plain text.
func (s setting) styled(w []rune) bool {
	wide := count(w, fullWidth)
	if wide > 0 {
		return !s.eastAsian || wide < len(w)
	}
	mathematical := count(w, func(r rune) bool { return r >= 0x1d400 && r <= 0x1d7ff || r >= 0x2102 && r <= 0x2134 })
	phonetic := count(w, func(r rune) bool { return r == 'ɪ' || r == 'ʏ' })
	return len(w) > 2 && mathematical < len(w) && count(w, func(r rune) bool { return styled(r) != r }) > phonetic
}
