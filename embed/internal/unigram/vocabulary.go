package unigram

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An entry is one of the vocabulary's pairs.
type entry struct {
	text  string
	score float64
}

// A vocabulary finds entries by their text. It is a small open hash table, which
// fills several times as fast as a map.
type vocabulary struct {
	entries []entry
	seed    maphash.Seed
	// slots hold an id plus 1, or its negative if that entry was removed, or 0.
	slots []int32
}

func newVocabulary(entries []entry) vocabulary {
	v := vocabulary{entries, maphash.MakeSeed(), make([]int32, 2<<bits.Len(uint(len(entries))))}
	for id, e := range entries {
		*v.slot(e.text) = int32(id) + 1
	}
	return v
}

// slot returns the text's slot, or the empty one that it would take.
func (v vocabulary) slot(text string) *int32 {
	for i := maphash.String(v.seed, text); ; i++ {
		if slot := &v.slots[i&uint64(len(v.slots)-1)]; *slot == 0 || v.entries[max(*slot, -*slot)-1].text == text {
			return slot
		}
	}
}

func (v vocabulary) remove(text string) {
	slot := v.slot(text)
	*slot = min(*slot, -*slot)
}

func (v vocabulary) find(text string) (piece, bool) {
	if id := *v.slot(text) - 1; id >= 0 {
		return piece{id, v.entries[id].score}, true
	}
	return piece{}, false
}

// cutVocabulary reads the list of pairs under the key "vocab", and returns the
// JSON without them. They are nearly all of the file, and encoding/json would
// take longer over them than the network takes over a line.
func cutVocabulary(text string) (entries []entry, rest string, _ error) {
	key := strings.Index(text, `"model"`) + 1
	found := regexp.MustCompile(`"vocab"\s*:\s*\[`).FindStringIndex(text[key:])
	if found == nil {
		return nil, "", errors.New("it has no list of pieces")
	}
	before, s := text[:key+found[1]], scanner(text[key+found[1]:])
	entries = make([]entry, 0, strings.Count(string(s), "["))
	for more := s.skip('['); more; more = s.skip(',') && s.skip('[') {
		e, ok := s.entry()
		if !ok {
			return nil, "", fmt.Errorf("piece %d is not a text and a score", len(entries))
		}
		entries = append(entries, e)
	}
	if !s.skip(']') {
		return nil, "", fmt.Errorf("the list of pieces breaks off after %d", len(entries))
	}
	return entries, before + "]" + string(s), nil
}

// A scanner is the JSON that is still to read.
type scanner string

// skip passes any white space, and then c if it is there.
func (s *scanner) skip(c byte) bool {
	for i := range len(*s) {
		if next := (*s)[i]; next == c {
			*s = (*s)[i+1:]
			return true
		} else if next > ' ' {
			break
		}
	}
	return false
}

// entry reads what follows a pair's opening bracket.
func (s *scanner) entry() (e entry, ok bool) {
	if !s.skip('"') {
		return e, false
	}
	end, escaped := 0, false
	for ; end < len(*s) && (*s)[end] != '"'; end++ {
		if (*s)[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if end >= len(*s) {
		return e, false
	}
	e.text, *s = string((*s)[:end]), (*s)[end+1:]
	if escaped || !utf8.ValidString(e.text) {
		var text string
		if json.Unmarshal([]byte(`"`+e.text+`"`), &text) != nil {
			return e, false
		}
		e.text = text
	}
	comma := s.skip(',')
	number, after, closed := strings.Cut(string(*s), "]")
	score, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	e.score, *s = score, scanner(after)
	return e, comma && closed && err == nil
}
