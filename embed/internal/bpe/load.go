package bpe

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// spec is the part of tokenizer.json that decides the ids.
type spec struct {
	AddedTokens []struct {
		ID         int32  `json:"id"`
		Content    string `json:"content"`
		SingleWord bool   `json:"single_word"`
		LStrip     bool   `json:"lstrip"`
		RStrip     bool   `json:"rstrip"`
		Normalized bool   `json:"normalized"`
	} `json:"added_tokens"`
	Normalizer struct {
		Type string `json:"type"`
	} `json:"normalizer"`
	PreTokenizer  preTokenizer  `json:"pre_tokenizer"`
	PostProcessor postProcessor `json:"post_processor"`
	Model         struct {
		Type         string           `json:"type"`
		Dropout      float64          `json:"dropout"`
		Prefix       string           `json:"continuing_subword_prefix"`
		Suffix       string           `json:"end_of_word_suffix"`
		IgnoreMerges bool             `json:"ignore_merges"`
		Vocab        map[string]int32 `json:"vocab"`
		Merges       []any            `json:"merges"` // "a b" or ["a", "b"]
	} `json:"model"`
}

const remedy = "choose a Qwen3-Embedding model"

// Load reads the contents of a tokenizer.json. It refuses any tokenizer but
// byte-level BPE with Qwen's normalization and word splitting, and an end token.
func Load(tokenizerJSON []byte) (*Tokenizer, error) {
	t, err := load(tokenizerJSON)
	if err != nil {
		return nil, fmt.Errorf("tokenizer.json: %w", err)
	}
	return t, nil
}

func load(data []byte) (*Tokenizer, error) {
	var s spec
	err := json.Unmarshal(data, &s)
	// Other kinds of model give "vocab" another shape, so their kind is the better message.
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	if err == nil || mistyped {
		if err := s.checkKind(); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	t := new(Tokenizer)
	if t.endOfText, err = s.PostProcessor.end(); err != nil {
		return nil, err
	}
	if err := errors.Join(t.readModel(&s), t.readAdded(&s)); err != nil {
		return nil, err
	}
	return t, nil
}

func (s *spec) checkKind() error {
	switch m := s.Model; {
	case m.Type != "BPE":
		return fmt.Errorf("the tokenizer is %q, not BPE; %s", m.Type, remedy)
	case s.Normalizer.Type != "NFC":
		return fmt.Errorf("the normalizer is %q, not Qwen's NFC; %s", s.Normalizer.Type, remedy)
	case !s.PreTokenizer.isQwen():
		return fmt.Errorf("the pre-tokenizer does not split words as Qwen's does; %s", remedy)
	case m.Dropout != 0 || m.Prefix != "" || m.Suffix != "" || m.IgnoreMerges:
		return fmt.Errorf("the model sets dropout, continuing_subword_prefix, end_of_word_suffix or ignore_merges, which Qwen's does not; %s", remedy)
	}
	return nil
}

func (t *Tokenizer) readModel(s *spec) error {
	vocab := s.Model.Vocab
	for token, id := range vocab {
		if id < 0 {
			return fmt.Errorf("token %q has the impossible id %d", token, id)
		}
	}
	// The vocabulary spells a visible Latin-1 byte as itself, and the others as U+0100 onwards.
	standIn := rune(0x100)
	for b := range rune(256) {
		r := b
		if b <= ' ' || 0x7F <= b && b <= 0xA0 || b == 0xAD {
			r = standIn
			standIn++
		}
		var ok bool
		if t.byteIDs[b], ok = vocab[string(r)]; !ok {
			return fmt.Errorf("the vocabulary has no token for the byte 0x%02X", b)
		}
	}
	t.merges = make(map[pair]merge, len(s.Model.Merges))
	for rank, entry := range s.Model.Merges {
		a, b := halves(entry)
		left, hasLeft := vocab[a]
		right, hasRight := vocab[b]
		both, hasBoth := vocab[a+b]
		if !hasLeft || !hasRight || !hasBoth {
			return fmt.Errorf("merge %d, %q, does not join two tokens of the vocabulary into a third", rank+1, entry)
		}
		t.merges[pair{left, right}] = merge{int32(rank), both}
	}
	return nil
}

// halves returns the tokens of a merge. One that is missing is empty.
func halves(entry any) (left, right string) {
	switch e := entry.(type) {
	case string:
		left, right, _ = strings.Cut(e, " ")
	case []any:
		if len(e) == 2 {
			left, _ = e[0].(string)
			right, _ = e[1].(string)
		}
	}
	return left, right
}

func (t *Tokenizer) readAdded(s *spec) (err error) {
	if len(s.AddedTokens) == 0 {
		return errors.New("there are no added tokens, not even the end token")
	}
	t.addedIDs = map[string]int32{}
	var patterns []string
	for _, a := range s.AddedTokens {
		switch {
		case a.SingleWord || a.LStrip || a.RStrip || a.Normalized:
			return fmt.Errorf("added token %q sets single_word, lstrip, rstrip or normalized, which Qwen's do not; %s", a.Content, remedy)
		case a.Content == "" || a.ID < 0:
			return fmt.Errorf("added token %q (id %d) is empty or has a negative id", a.Content, a.ID)
		}
		t.addedIDs[a.Content] = a.ID
		patterns = append(patterns, regexp.QuoteMeta(a.Content))
	}
	if t.added, err = regexp.Compile(strings.Join(patterns, "|")); err != nil {
		return fmt.Errorf("added tokens: %w", err)
	}
	t.added.Longest()
	return nil
}

type preTokenizer struct {
	Steps []struct {
		Type           string                 `json:"type"`
		Pattern        struct{ Regex string } `json:"pattern"`
		Behavior       string                 `json:"behavior"`
		Invert         bool                   `json:"invert"`
		AddPrefixSpace bool                   `json:"add_prefix_space"`
		UseRegex       *bool                  `json:"use_regex"` // true if absent
	} `json:"pretokenizers"`
}

func (p preTokenizer) isQwen() bool {
	if len(p.Steps) != 2 {
		return false
	}
	split, bytes := p.Steps[0], p.Steps[1]
	return split.Type == "Split" && split.Pattern.Regex == qwenSplit && split.Behavior == "Isolated" && !split.Invert &&
		bytes.Type == "ByteLevel" && !bytes.AddPrefixSpace && bytes.UseRegex != nil && !*bytes.UseRegex
}

// A postProcessor is a template of the tokens around a text, or a sequence
// that holds one.
type postProcessor struct {
	Type       string          `json:"type"`
	Processors []postProcessor `json:"processors"`
	Single     []struct {
		Sequence, SpecialToken struct {
			ID string `json:"id"`
		}
	} `json:"single"`
	SpecialTokens map[string]struct {
		IDs []int32 `json:"ids"`
	} `json:"special_tokens"`
}

func (p postProcessor) end() (int32, error) {
	var steps []postProcessor
	for _, step := range append(p.Processors, p) {
		if step.Type != "Sequence" && step.Type != "ByteLevel" { // these add no token
			steps = append(steps, step)
		}
	}
	if len(steps) == 1 && len(steps[0].Single) == 2 && steps[0].Single[0].Sequence.ID == "A" {
		if ids := steps[0].SpecialTokens[steps[0].Single[1].SpecialToken.ID].IDs; len(ids) == 1 && ids[0] >= 0 {
			return ids[0], nil
		}
	}
	return 0, fmt.Errorf("the post-processor does not put just one token after the text; %s", remedy)
}
