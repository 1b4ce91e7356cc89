package bpe

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// normalizable holds the runes that the reference's normalizer knows, whose
// tables are those of Unicode 9. It leaves every later rune alone.
var normalizable = rangetable.Assigned("9.0.0")

// A classed rune carries its canonical combining class, which is 0 for a starter.
type classed struct {
	r     rune
	class uint8
}

// nfc returns text in Normalization Form C. It takes only its tables from
// package norm, which inserts U+034F after 30 marks; the reference does not.
func nfc(text string) string {
	if norm.NFC.QuickSpanString(text) == len(text) {
		return text
	}
	out := make([]rune, 0, len(text))
	starter, lastClass := -1, uint8(0)
	for _, c := range decompose(text) {
		if starter >= 0 && (starter == len(out)-1 || lastClass < c.class) {
			if both, ok := compose(out[starter], c.r); ok {
				out[starter] = both
				continue
			}
		}
		if c.class == 0 {
			starter = len(out)
		}
		out, lastClass = append(out, c.r), c.class
	}
	return string(out)
}

// decompose returns text in Normalization Form D.
func decompose(text string) []classed {
	out := make([]classed, 0, len(text))
	for _, r := range text {
		if r < utf8.RuneSelf || !unicode.Is(normalizable, r) {
			out = append(out, classed{r, 0})
			continue
		}
		for _, part := range norm.NFD.String(string(r)) {
			out = append(out, classed{part, norm.NFD.PropertiesString(string(part)).CCC()})
		}
	}
	for start := 0; start < len(out); {
		end := start
		for end < len(out) && out[end].class != 0 {
			end++
		}
		slices.SortStableFunc(out[start:end], func(a, b classed) int { return cmp.Compare(a.class, b.class) })
		start = end + 1
	}
	return out
}

// compose returns the one rune that stands for starter followed by next, if any.
func compose(starter, next rune) (rune, bool) {
	if next < utf8.RuneSelf || !unicode.Is(normalizable, next) {
		return 0, false
	}
	two := string([]rune{starter, next})
	one := norm.NFC.String(two)
	r, size := utf8.DecodeRuneInString(one)
	return r, size == len(one) && unicode.Is(normalizable, r)
}
