// Package unigram is the SentencePiece Unigram tokenizer of DeBERTa-v3.
//
// It gives the ids of Hugging Face tokenizers, except that the text of a special
// token, such as "[SEP]", stays text: a passage cannot end itself early.
package unigram

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	space = "▁"
	// unknownPenalty is how far an unknown character scores below the rarest piece.
	unknownPenalty = 10
)

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	characters           characterMap
	pieces               vocabulary
	longest              int
	unknown              piece
	firstToken, endToken int32
}

type piece struct {
	id    int32
	score float64
}

// spec is the part of tokenizer.json that decides the ids, but for the vocabulary.
type spec struct {
	AddedTokens []struct {
		ID      int32  `json:"id"`
		Content string `json:"content"`
	} `json:"added_tokens"`
	Normalizer struct {
		Normalizers []struct {
			Type string `json:"type"`
			Map  []byte `json:"precompiled_charsmap"`
		} `json:"normalizers"`
	} `json:"normalizer"`
	Model struct {
		Type    string `json:"type"`
		Unknown int32  `json:"unk_id"`
	} `json:"model"`
}

// Load reads the contents of a tokenizer.json.
func Load(tokenizerJSON []byte) (*Tokenizer, error) {
	t, err := load(tokenizerJSON)
	if err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	return t, nil
}

func load(data []byte) (*Tokenizer, error) {
	var s spec
	entries, rest, err := cutVocabulary(string(data))
	if err == nil {
		err = json.Unmarshal([]byte(rest), &s)
	}
	if err != nil || s.Model.Type != "Unigram" {
		return nil, errors.Join(errors.New("the tokenizer is not Unigram; choose a model with the tokenizer of DeBERTa-v3"), err)
	}
	t := &Tokenizer{pieces: newVocabulary(entries), unknown: piece{id: s.Model.Unknown}, firstToken: -1, endToken: -1}
	for _, e := range entries {
		t.longest = max(t.longest, len(e.text))
		t.unknown.score = min(t.unknown.score, e.score-unknownPenalty)
	}
	for _, added := range s.AddedTokens {
		switch t.pieces.remove(added.Content); added.Content {
		case "[CLS]":
			t.firstToken = added.ID
		case "[SEP]":
			t.endToken = added.ID
		}
	}
	if min(t.firstToken, t.endToken, t.unknown.id) < 0 {
		return nil, errors.New("[CLS], [SEP] or the unknown token is missing")
	}
	for _, step := range s.Normalizer.Normalizers {
		switch step.Type {
		case "Strip", "Replace":
		case "Precompiled":
			var err error
			if t.characters, err = newCharacterMap(step.Map); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("the normalizer %q is not supported", step.Type)
		}
	}
	return t, nil
}

// Specials returns the ids of [CLS] and [SEP].
func (t *Tokenizer) Specials() (first, end int32) { return t.firstToken, t.endToken }

// Encode returns the ids of a text, without special tokens.
func (t *Tokenizer) Encode(text string) ([]int32, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not UTF-8")
	}
	if text = t.characters.apply(strings.TrimSpace(text)); text == "" {
		return nil, nil
	}
	for strings.Contains(text, "  ") {
		text = strings.ReplaceAll(text, "  ", " ")
	}
	var ids []int32
	for word := range strings.SplitSeq(strings.TrimPrefix(strings.ReplaceAll(text, " ", space), space), space) {
		ids = append(ids, t.segment(space+word)...)
	}
	return ids, nil
}

// segment finds the likeliest pieces of a word, by Viterbi's algorithm. A run of unknown characters is one token.
func (t *Tokenizer) segment(word string) (ids []int32) {
	type path struct {
		piece
		start int
	}
	best := slices.Repeat([]path{{piece: piece{score: math.Inf(-1)}}}, len(word)+1)
	best[0].score = 0
	for start := range word {
		_, size := utf8.DecodeRuneInString(word[start:])
		for end := start + size; end <= min(len(word), start+max(size, t.longest)); end++ {
			p, known := t.pieces.find(word[start:end])
			if !known && end == start+size {
				p, known = t.unknown, true
			}
			if score := best[start].score + p.score; known && score > best[end].score {
				best[end] = path{piece{p.id, score}, start}
			}
		}
	}
	for end := len(word); end > 0; end = best[end].start {
		if id := best[end].id; id != t.unknown.id || len(ids) == 0 || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids)
	return ids
}
