package wordpiece

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sugarme/tokenizer/model"
	pieces "github.com/sugarme/tokenizer/model/wordpiece"
)

// spec is the part of tokenizer.json that decides the ids.
type spec struct {
	AddedTokens []struct {
		ID         int32  `json:"id"`
		Content    string `json:"content"`
		SingleWord bool   `json:"single_word"`
		Normalized bool   `json:"normalized"`
	} `json:"added_tokens"`
	Normalizer struct {
		Type         string `json:"type"`
		Clean        bool   `json:"clean_text"`
		Chinese      bool   `json:"handle_chinese_chars"`
		StripAccents *bool  `json:"strip_accents"` // null follows Lowercase
		Lowercase    bool   `json:"lowercase"`
	} `json:"normalizer"`
	PreTokenizer struct {
		Type string `json:"type"`
	} `json:"pre_tokenizer"`
	PostProcessor postProcessor `json:"post_processor"`
	Model         struct {
		Type     string      `json:"type"` // absent in older files
		Unknown  string      `json:"unk_token"`
		Prefix   string      `json:"continuing_subword_prefix"`
		MaxChars int         `json:"max_input_chars_per_word"`
		Vocab    model.Vocab `json:"vocab"`
	} `json:"model"`
}

// Load reads the contents of a tokenizer.json. It refuses any tokenizer but
// WordPiece with BERT's normalization and word splitting.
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
	m := s.Model
	if _, ok := m.Vocab[m.Unknown]; !ok {
		return nil, fmt.Errorf("the vocabulary lacks its unknown token %q", m.Unknown)
	}
	maxPiece := 1
	for token, id := range m.Vocab {
		maxPiece = max(maxPiece, len(token))
		if id < 0 || id > math.MaxInt32 {
			return nil, fmt.Errorf("token %q has the impossible id %d", token, id)
		}
	}
	n := s.Normalizer
	t := &Tokenizer{
		raw:        addedTokens{},
		normalized: addedTokens{},
		normalizer: normalizer{
			clean:           n.Clean,
			spaceIdeographs: n.Chinese,
			stripAccents:    *cmp.Or(n.StripAccents, &n.Lowercase),
			lowercase:       n.Lowercase,
		},
		model: pieces.NewWordPieceBuilder().Vocab(&m.Vocab).UnkToken(m.Unknown).
			ContinuingSubwordPrefix(m.Prefix).MaxInputCharsPerWord(m.MaxChars).Build(),
		prefix:   m.Prefix,
		maxPiece: maxPiece,
		maxWord:  m.MaxChars,
		unknown:  int32(m.Vocab[m.Unknown]),
	}
	if t.first, t.last, err = s.PostProcessor.specials(); err != nil {
		return nil, err
	}
	// lstrip and rstrip only swallow white space, which has no id anyway.
	for _, a := range s.AddedTokens {
		set, text := t.raw, a.Content
		if a.Normalized {
			set, text = t.normalized, t.normalizer.apply(text)
		}
		switch {
		case a.SingleWord:
			return nil, fmt.Errorf("added token %q sets single_word, which is not supported", a.Content)
		case text == "" || a.ID < 0:
			return nil, fmt.Errorf("added token %q (id %d) is empty or has a negative id", a.Content, a.ID)
		}
		rivals := set[text[0]]
		at, _ := slices.BinarySearchFunc(rivals, len(text), func(r addedToken, n int) int { return n - len(r.text) })
		set[text[0]] = slices.Insert(rivals, at, addedToken{text, a.ID})
	}
	return t, nil
}

func (s *spec) checkKind() error {
	const remedy = "choose a model with a BERT or MPNet tokenizer"
	switch m := s.Model; {
	case m.Type != "" && m.Type != "WordPiece":
		return fmt.Errorf("the tokenizer is %q, not WordPiece; %s", m.Type, remedy)
	case m.MaxChars <= 0:
		return fmt.Errorf("the tokenizer is not WordPiece (it has no max_input_chars_per_word); %s", remedy)
	case s.Normalizer.Type != "" && s.Normalizer.Type != "BertNormalizer":
		return fmt.Errorf("the normalizer is %q, not BertNormalizer; %s", s.Normalizer.Type, remedy)
	case s.PreTokenizer.Type != "BertPreTokenizer":
		return fmt.Errorf("the pre-tokenizer is %q, not BertPreTokenizer; %s", s.PreTokenizer.Type, remedy)
	}
	return nil
}

// A postProcessor names the tokens around a sequence, either as [text, id]
// pairs (BertProcessing, RobertaProcessing) or in a template.
type postProcessor struct {
	Type   string             `json:"type"`
	CLS    [2]json.RawMessage `json:"cls"`
	SEP    [2]json.RawMessage `json:"sep"`
	Single []struct {
		SpecialToken struct {
			ID string `json:"id"`
		}
	} `json:"single"`
	SpecialTokens map[string]struct {
		IDs []int32 `json:"ids"`
	} `json:"special_tokens"`
}

func (p postProcessor) specials() (first, last int32, err error) {
	if len(p.Single) == 3 {
		before, after := p.SpecialTokens[p.Single[0].SpecialToken.ID].IDs, p.SpecialTokens[p.Single[2].SpecialToken.ID].IDs
		if len(before) == 1 && len(after) == 1 {
			return before[0], after[0], nil
		}
	}
	if json.Unmarshal(p.CLS[1], &first) == nil && json.Unmarshal(p.SEP[1], &last) == nil {
		return first, last, nil
	}
	return 0, 0, fmt.Errorf("the post-processor %q does not put one token before the text and one after it", p.Type)
}
