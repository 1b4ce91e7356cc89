package unigram

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/sugarme/tokenizer/spm"
)

// A characterMap is SentencePiece's compiled normalization. The zero value changes nothing.
type characterMap struct{ *spm.Precompiled }

func newCharacterMap(data []byte) (characterMap, error) {
	if len(data) < 8 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return characterMap{}, errors.New("the character map is cut off")
	}
	m, err := spm.NewPrecompiledFrom(data)
	return characterMap{m}, err
}

// apply replaces each short grapheme as a whole, and else each of its characters, as the reference does.
func (m characterMap) apply(text string) string {
	if m.Precompiled == nil {
		return text
	}
	var out strings.Builder
	for grapheme, state := "", -1; text != ""; {
		grapheme, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		if replacement, found := m.lookUp(grapheme); found && len(grapheme) < 6 {
			out.WriteString(replacement)
			continue
		}
		for _, r := range grapheme {
			replacement, _ := m.lookUp(string(r))
			out.WriteString(replacement)
		}
	}
	return out.String()
}

// lookUp returns the text itself if the map has nothing for it. The library's
// own Transform cannot tell that from a replacement by nothing.
func (m characterMap) lookUp(text string) (replacement string, found bool) {
	places := m.Trie.CommonPrefixSearch([]byte(text))
	if len(places) == 0 {
		return text, false
	}
	replacement, _, _ = strings.Cut(m.Normalized[places[0]:], "\x00")
	return replacement, true
}
