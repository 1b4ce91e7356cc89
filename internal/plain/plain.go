// Package plain keeps untrusted text from acting on the program that shows it.
// Use [Line] for terminals and pages, [JSON] for JSON, and [WriteCSV] for CSV.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as one line in which nothing is hidden. Control characters
// (tabs and line breaks too), bidirectional controls, invisible characters and
// invalid UTF-8 become Go escapes such as \n, \x1b and \u202e. A joiner or
// variation selector stays where it shapes an emoji or a script that needs it.
// Backslashes stay too, so Line(Line(s)) == Line(s).
func Line(s string) string {
	var b strings.Builder
	var prev rune // the previous character, or 0 if it was escaped
	for s != "" {
		if flag := regionFlag(s); flag != "" {
			b.WriteString(flag)
			s, prev = s[len(flag):], 0
			continue
		}
		r, size := utf8.DecodeRuneInString(s)
		char := s[:size]
		s = s[size:]
		next, _ := utf8.DecodeRuneInString(s)
		if !utf8.ValidString(char) || invisible(r) && !shapes(prev, r, next) {
			quoted := strconv.QuoteToASCII(char)
			char, r = quoted[1:len(quoted)-1], 0
		}
		b.WriteString(char)
		prev = r
	}
	return b.String()
}

// invisible reports whether r has no glyph of its own and is not a space.
func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	textStyle  = '\ufe0e'
	emojiStyle = '\ufe0f'
	keycap     = '\u20e3'
)

// shapes reports whether the invisible character r changes how its neighbours
// are drawn. A run of them never does, so a run cannot carry hidden data.
func shapes(prev, r, next rune) bool {
	switch {
	case r == joiner && (pictograph(prev) || prev == emojiStyle):
		return pictograph(next)
	case r == joiner || r == nonJoiner:
		return joinable(prev)
	case r == textStyle || r == emojiStyle:
		return pictograph(prev) || next == keycap && strings.ContainsRune("0123456789#*", prev)
	case unicode.Is(unicode.Mongolian, r):
		return joinable(prev)
	default:
		return unicode.Is(unicode.Variation_Selector, r) && unicode.Is(unicode.Han, prev)
	}
}

// pictograph reports whether r can be part of an emoji. The range covers emoji
// newer than Go's Unicode tables.
func pictograph(r rune) bool {
	return 0x1f000 <= r && r <= 0x1faff ||
		r != utf8.RuneError && unicode.Is(unicode.So, r) ||
		strings.ContainsRune("‼⁉ℹ↔⤴⤵◻◼◽◾〰〽", r)
}

// joinable reports whether r is in a script whose spelling uses joiners.
func joinable(r rune) bool {
	return !invisible(r) && unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Nko,
		unicode.Mongolian, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi,
		unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada,
		unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer)
}

// regionFlags are England, Scotland and Wales, the only standard emoji spelled
// with tag characters. Any other tags are hidden text.
var regionFlags = []string{
	"🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
}

// regionFlag returns the flag that s starts with, or "".
func regionFlag(s string) string {
	for _, flag := range regionFlags {
		if strings.HasPrefix(s, flag) {
			return flag
		}
	}
	return ""
}
