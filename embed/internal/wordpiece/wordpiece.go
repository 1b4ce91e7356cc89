// Package wordpiece turns text into the token ids of BERT and MPNet models.
//
// [Load] reads a tokenizer.json, and [Tokenizer.Encode] gives the ids that
// Hugging Face tokenizers gives with truncation and padding turned off.
package wordpiece

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	pieces "github.com/sugarme/tokenizer/model/wordpiece"
)

// A Tokenizer splits text into tokens. It is safe for concurrent use.
type Tokenizer struct {
	raw        addedTokens // matched in the text as given
	normalizer normalizer
	normalized addedTokens // matched in the normalized text
	model      pieces.WordPiece
	prefix     string // marks a piece that continues a word
	maxPiece   int    // the longest piece, in bytes
	maxWord    int    // a word of more runes is unknown

	first, last, unknown int32
}

// Specials returns the ids that the model expects before and after each sequence.
func (t *Tokenizer) Specials() (first, last int32) { return t.first, t.last }

// Encode returns the ids of text, which must be UTF-8, in time linear in its
// length. It adds no special tokens, and never truncates or pads. A special
// token that the text spells out, such as "[SEP]", gets that token's id.
func (t *Tokenizer) Encode(text string) ([]int32, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not valid UTF-8")
	}
	ids := make([]int32, 0, len(text)/4)
	return t.raw.encode(ids, text, func(ids []int32, plain string) ([]int32, error) {
		return t.normalized.encode(ids, t.normalizer.apply(plain), t.appendWords)
	})
}

// appendWords appends the ids of normalized text. White space separates
// words, and each punctuation mark is a word of its own.
func (t *Tokenizer) appendWords(ids []int32, text string) ([]int32, error) {
	for field := range strings.FieldsFuncSeq(text, unicode.IsSpace) {
		for field != "" {
			end := strings.IndexFunc(field, isPunctuation)
			switch {
			case end < 0:
				end = len(field)
			case end == 0:
				_, end = utf8.DecodeRuneInString(field)
			}
			var err error
			if ids, err = t.appendWord(ids, field[:end]); err != nil {
				return nil, err
			}
			field = field[end:]
		}
	}
	return ids, nil
}

// longWord is the length in bytes past which the model's own search, which
// formats every candidate piece and is cubic in the word, is too slow. Hashes
// and base64 are made of such words.
const longWord = 12

func (t *Tokenizer) appendWord(ids []int32, word string) ([]int32, error) {
	if utf8.RuneCountInString(word) > t.maxWord {
		return append(ids, t.unknown), nil
	}
	if id, ok := t.model.TokenToId(word); ok {
		return append(ids, int32(id)), nil
	}
	if len(word) > longWord {
		return t.appendLongWord(ids, word), nil
	}
	tokens, err := t.model.Tokenize(word)
	if err != nil {
		return nil, fmt.Errorf("splitting a word: %w", err)
	}
	for _, token := range tokens {
		ids = append(ids, int32(token.Id))
	}
	return ids, nil
}

// appendLongWord takes the longest piece at each step, as the model does, but
// tries none longer than the vocabulary's longest.
func (t *Tokenizer) appendLongWord(ids []int32, word string) []int32 {
	start, prefix := len(ids), ""
	for word != "" {
		candidate := prefix + word[:min(len(word), t.maxPiece)]
		id, ok := t.model.TokenToId(candidate)
		for !ok && len(candidate) > len(prefix)+1 {
			candidate = candidate[:len(candidate)-1]
			id, ok = t.model.TokenToId(candidate)
		}
		if !ok {
			return append(ids[:start], t.unknown)
		}
		ids = append(ids, int32(id))
		word, prefix = word[len(candidate)-len(prefix):], t.prefix
	}
	return ids
}

type addedToken struct {
	text string
	id   int32
}

// addedTokens holds the tokens that are matched whole, by their first byte, longest first.
type addedTokens map[byte][]addedToken

// encode appends the id of each leftmost longest added token, and leaves the
// text between them to plain.
func (a addedTokens) encode(ids []int32, text string, plain func([]int32, string) ([]int32, error)) ([]int32, error) {
	start := 0
	for i := 0; i < len(text); i++ {
		for _, token := range a[text[i]] {
			if !strings.HasPrefix(text[i:], token.text) {
				continue
			}
			var err error
			if ids, err = plain(ids, text[start:i]); err != nil {
				return nil, err
			}
			ids = append(ids, token.id)
			start = i + len(token.text)
			i = start - 1
			break
		}
	}
	return plain(ids, text[start:])
}
