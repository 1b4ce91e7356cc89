// Package invisible reveals text that a model reads and a person does not see:
// Unicode tags, bidirectional controls and runs of zero-width characters.
// Emoji, and the marks that a script needs, are left as they are.
package invisible

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/plain"
)

const (
	firstTag   = 0xe0000
	lastTag    = 0xe007f
	softHyphen = '\u00ad'
	// directions are what right-to-left text needs. The two overrides are not among them.
	directions = "\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069"
	// strays are left behind by pasting, or mark where Thai or Khmer may break.
	strays = "\u00ad\u034f\u180e\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"
)

// Reveal returns a line with its hidden text spelled out in place, and without
// the hidden characters that spell nothing. Any other line is returned as it is.
// No line break is ever added.
func Reveal(line string) string {
	if !strings.ContainsFunc(line, func(r rune) bool { return r >= utf8.RuneSelf }) || !utf8.ValidString(line) {
		return line
	}
	runes, unseen := []rune(line), glyphless(line)
	rightToLeft := slices.ContainsFunc(runes, func(r rune) bool {
		return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
	})
	var out strings.Builder
	for start, end := 0, 0; start < len(runes); start = end {
		for end < len(runes) && unseen[end] == unseen[start] {
			end++
		}
		run := runes[start:end]
		before, after := ' ', ' '
		if start > 0 {
			before = runes[start-1]
		}
		if end < len(runes) {
			after = runes[end]
		}
		if !unseen[start] || ordinary(before, run, after, rightToLeft) {
			out.WriteString(string(run))
		} else if text := decode(run); text != "" {
			out.WriteString(" " + text + " ")
		}
	}
	return out.String()
}

// glyphless marks each rune that [plain.Line] escapes, but for controls and
// line separators, which hide no text.
func glyphless(line string) (marks []bool) {
	shown := plain.Line(line)
	for _, r := range line {
		rest, kept := strings.CutPrefix(shown, string(r))
		if !kept {
			rest = shown[len(strconv.QuoteToASCII(string(r)))-len(`""`):]
		}
		shown, marks = rest, append(marks, !kept && !unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp))
	}
	return marks
}

// ordinary reports whether a run of glyphless characters has an everyday use where it stands.
func ordinary(before rune, run []rune, after rune, rightToLeft bool) bool {
	if rightToLeft && len(run) <= 3 && strings.Trim(string(run), directions) == "" {
		return true
	}
	r := run[0]
	splitsWord := r != softHyphen && unicode.Is(unicode.Latin, before) && unicode.Is(unicode.Latin, after)
	selectsGlyph := unicode.Is(unicode.Variation_Selector, r) && before >= utf8.RuneSelf
	return len(run) == 1 && !splitsWord && (selectsGlyph || strings.ContainsRune(strays, r))
}

// decode returns what a run spells as tags, as a byte for each variation
// selector, or as bits in two characters.
func decode(run []rune) string {
	var tags, selectors []byte
	for _, r := range run {
		switch {
		case firstTag <= r && r <= lastTag:
			tags = append(tags, byte(r-firstTag))
		case 0xfe00 <= r && r <= 0xfe0f:
			selectors = append(selectors, byte(r-0xfe00))
		case 0xe0100 <= r && r <= 0xe01ef:
			selectors = append(selectors, byte(r-0xe0100+16))
		}
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(string(tags)+" "+string(selectors), " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	if len(words) == 0 {
		words = strings.Fields(fromBits(run))
	}
	return strings.Join(words, " ")
}

// fromBits reads a run as ASCII, whose first bit is 0.
func fromBits(run []rune) string {
	var text []byte
	for bits := range slices.Chunk(run, 8) {
		var b byte
		for _, r := range bits {
			if b <<= 1; r != run[0] {
				b |= 1
			}
		}
		if len(bits) < 8 || b > '~' || b < ' ' && !unicode.IsSpace(rune(b)) {
			return ""
		}
		text = append(text, b)
	}
	return string(text)
}
