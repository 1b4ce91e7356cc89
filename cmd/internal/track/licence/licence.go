// Package licence tells the words of well-known licences from whatever else a licence file says.
package licence

import (
	"crypto/sha256"
	_ "embed"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/traitvec/traitvec/internal/invisible"
	"github.com/traitvec/traitvec/internal/lazy"
)

//go:generate go run ./gen phrases.bin

// phrases are the sorted [Phrases] of the licences that gen lists.
//
//go:embed phrases.bin
var phrases string

const (
	phraseWords = 5
	hashBytes   = 5
)

var (
	fileName = lazy.Regexp(`(?i)^(mit-|un)?(licen[cs]e|copying|copyright|notice)([-._](mit|apache|bsd|isc|mpl|[al]?gpl|lesser|cc)[\w.-]*?)?(\.(md|txt|rst))?$`)
	word     = lazy.Regexp(`[\pL\pN]+`)
)

// Is reports whether a path is named like a licence.
func Is(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.ContainsFunc([]string{"licen", "copy", "notice"}, func(part string) bool { return strings.Contains(base, part) }) && fileName().MatchString(base)
}

// Phrases returns a hash for each run of five words in a text, whatever its case and punctuation.
func Phrases(text string) (hashes []string) {
	words := word().FindAllString(text, -1)
	for i := phraseWords; i <= len(words); i++ {
		hash := sha256.Sum256([]byte(strings.ToLower(strings.Join(words[i-phraseWords:i], " "))))
		hashes = append(hashes, string(hash[:hashBytes]))
	}
	return hashes
}

func known(hash string) bool {
	_, found := sort.Find(len(phrases)/hashBytes, func(i int) int { return strings.Compare(hash, phrases[i*hashBytes:][:hashBytes]) })
	return found
}

// Strip empties the lines of a licence file whose every word is in a phrase
// of a well-known licence. Other lines, and other files, stay as they are.
func Strip(name, text string) string {
	if !Is(name) {
		return text
	}
	hashes := Phrases(text)
	legal := make([]bool, len(hashes)+phraseWords)
	for i, hash := range hashes {
		if known(hash) {
			copy(legal[i:], slices.Repeat([]bool{true}, phraseWords))
		}
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		n := len(word().FindAllStringIndex(line, -1))
		if n > 0 && !slices.Contains(legal[:n], false) && invisible.Reveal(line) == line {
			lines[i] = ""
		}
		legal = legal[n:]
	}
	return strings.Join(lines, "\n")
}

// Standard reports whether a file is a well-known licence, with no more words of its own than a title and a copyright take.
func Standard(name, text string) bool {
	const ownWords = 30
	if !Is(name) {
		return false
	}
	all, own := len(word().FindAllStringIndex(text, -1)), len(word().FindAllStringIndex(Strip(name, text), -1))
	return own <= ownWords && 2*own < all
}
