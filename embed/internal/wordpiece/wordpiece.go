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
	raw         addedTokens // matched in the text as given
	normalizer  normalizer
	normalized  addedTokens // matched in the normalized text
	model       pieces.WordPiece
	first, last int32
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
			tokens, err := t.model.Tokenize(field[:end])
			if err != nil {
				return nil, fmt.Errorf("splitting a word: %w", err)
			}
			for _, token := range tokens {
				ids = append(ids, int32(token.Id))
			}
			field = field[end:]
		}
	}
	return ids, nil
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
