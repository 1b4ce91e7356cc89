// Package bpe turns text into the token ids of Qwen models.
//
// [Load] reads a tokenizer.json, and [Tokenizer.Encode] gives the ids that
// Hugging Face tokenizers gives with truncation and padding turned off.
package bpe

import (
	"errors"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Tokenizer splits text into tokens. It is safe for concurrent use.
type Tokenizer struct {
	added     *regexp.Regexp // finds the leftmost longest added token
	addedIDs  map[string]int32
	byteIDs   [256]int32
	merges    map[pair]merge
	endOfText int32
}

// End returns the id that the model expects after each sequence.
func (t *Tokenizer) End() int32 { return t.endOfText }

// Encode returns the ids of text, which must be UTF-8, in time O(n log n). It
// adds no end token, and never truncates or pads. An added token that the text
// spells out, such as "<|endoftext|>", gets that token's id.
func (t *Tokenizer) Encode(text string) ([]int32, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not valid UTF-8")
	}
	ids := make([]int32, 0, len(text)/4)
	m := merger{t: t}
	plain := func(text string) {
		for word := range words(nfc(text)) {
			ids = m.appendWord(ids, word)
		}
	}
	start := 0
	for _, at := range t.added.FindAllStringIndex(text, -1) {
		plain(text[start:at[0]])
		ids = append(ids, t.addedIDs[text[at[0]:at[1]]])
		start = at[1]
	}
	plain(text[start:])
	return ids, nil
}

// qwenSplit is the pattern of a word, as tokenizer.json gives it.
const qwenSplit = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`

// firstWord is qwenSplit with Unicode's white space spelled out, and without
// the look-ahead branch, which regexp lacks. It matches any non-empty text.
var firstWord = regexp.MustCompile(`^(?:` + strings.NewReplacer(
	`|\s+(?!\S)`, ``,
	`[^\s`, `[^\t-\r\x{85}\p{Z}`,
	`\s`, `[\t-\r\x{85}\p{Z}]`,
).Replace(qwenSplit) + `)`)

// words splits text as qwenSplit does. No merge crosses a word's edge.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			end := len(firstWord.FindString(text))
			// The look-ahead: a run of spaces leaves its last one to what follows.
			last, size := utf8.DecodeLastRuneInString(text[:end])
			if size < end && end < len(text) && unicode.IsSpace(last) && last != '\r' && last != '\n' {
				end -= size
			}
			if !yield(text[:end]) {
				return
			}
			text = text[end:]
		}
	}
}
