package wordpiece

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// A normalizer is BERT's text normalization. The zero value changes nothing.
type normalizer struct {
	clean, spaceIdeographs, stripAccents, lowercase bool
}

func (n normalizer) apply(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		switch {
		case n.clean && isDropped(r):
		case n.clean && unicode.IsSpace(r):
			b.WriteByte(' ')
		case n.spaceIdeographs && r >= utf8.RuneSelf && unicode.Is(ideographs, r):
			b.WriteByte(' ')
			b.WriteRune(r)
			b.WriteByte(' ')
		default:
			b.WriteRune(r)
		}
	}
	text = b.String()
	if n.stripAccents {
		text = strings.Map(dropAccent, norm.NFD.String(text))
	}
	if n.lowercase {
		// U+0130 is the one letter whose full lower case is two runes.
		text = strings.ToLower(strings.ReplaceAll(text, "\u0130", "i\u0307"))
	}
	return text
}

// ideographs is what the reference counts as a Chinese character.
var ideographs = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x3400, Hi: 0x4DBF, Stride: 1},
		{Lo: 0x4E00, Hi: 0x9FFF, Stride: 1},
		{Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1},
		{Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1},
		{Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}

// classified holds the runes that have a category in the reference, whose
// tables are those of Unicode 8. It treats every later rune as a letter.
var classified = rangetable.Assigned("8.0.0")

func isDropped(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co) && unicode.Is(classified, r)
}

func dropAccent(r rune) rune {
	switch r { // These have changed category since Unicode 8.
	case 0x1734:
		return -1
	case 0x1885, 0x1886, 0xA9BD, 0x111C9:
		return r
	}
	if r >= utf8.RuneSelf && unicode.Is(unicode.Mn, r) && unicode.Is(classified, r) {
		return -1
	}
	return r
}

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	// The last two were punctuation in Unicode 8.
	return unicode.IsPunct(r) && unicode.Is(classified, r) || r == 0x166D || r == 0x111C9
}
