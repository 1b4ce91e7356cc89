package server

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// batchTokens bounds a request of several inputs.
	batchTokens = 2048
	// shortBytes is a length that fits any model's context.
	shortBytes = 256
	// wordBytes is how far a cut moves back so as not to part a word.
	wordBytes = 32
)

// A window is one input of a request: the prompt, and a text or a part of one.
type window struct {
	input  string
	tokens int // 0 if unknown
	vector []float32
}

// A splitter turns a text into windows.
type splitter struct {
	prompt  string
	compose bool // whether to send NFC, which Qwen's tokenizer applies and some servers do not
	// count gives a text's tokens, with the prompt and special tokens, and
	// context is their limit. Both are unset without a tokenizer.
	count   func(string) (int, error)
	context int
	empty   []int32 // the tokens of the empty text, if there is a tokenizer and no prompt
}

// split returns the text's one window or, if that would not fit, the fewest of
// about equal length that do. Each repeats the prompt.
func (s splitter) split(text string) ([]*window, error) {
	if !utf8.ValidString(s.prompt + text) {
		return nil, errors.New("not valid UTF-8")
	}
	if s.compose {
		text = norm.NFC.String(text)
	}
	if s.count == nil {
		return []*window{s.window(text, 0)}, nil
	}
	most := s.context - 1 // llama-server refuses a text that fills its context
	total, err := s.count(text)
	if err != nil || total <= most {
		return []*window{s.window(text, total)}, err
	}
	fixed, err := s.count("")
	if err != nil {
		return nil, err
	}
	if 2*fixed > s.context {
		return nil, fmt.Errorf("the instruction takes over half of the model's %d tokens; shorten it", s.context)
	}
	var windows []*window
	for left, room := total-fixed, most-fixed; text != ""; {
		parts := max(1, (left+room-1)/room)
		limit := most
		if parts > 1 {
			limit = fixed + left/parts
		}
		end, tokens, err := s.prefix(text, limit)
		if err != nil {
			return nil, err
		}
		windows = append(windows, s.window(text[:end], tokens))
		text, left = text[end:], left-(tokens-fixed)
	}
	return windows, nil
}

func (s splitter) window(text string, tokens int) *window {
	input := s.prompt + text
	if s.compose {
		input = norm.NFC.String(input)
	}
	return &window{input: input, tokens: tokens}
}

// prefix finds by doubling and halving the longest start of text that has at
// most limit tokens, and ends before a space if one is near.
func (s splitter) prefix(text string, limit int) (end, tokens int, err error) {
	fits, over := 0, len(text)+1 // places to try, in bytes
	for over-fits > 1 {
		at := min((fits+over)/2, 2*fits+limit)
		cut := cutAt(text, at)
		n, err := s.count(text[:cut])
		if err != nil {
			return 0, 0, err
		}
		if n <= limit {
			fits, end, tokens = at, cut, n
		} else {
			over = at
		}
	}
	if end == 0 {
		return 0, 0, fmt.Errorf("no part of it fits in %d tokens", limit)
	}
	return end, tokens, nil
}

// cutAt returns the place to cut text that is nearest before byte at.
func cutAt(text string, at int) int {
	if at == len(text) {
		return at
	}
	if from := at - wordBytes; from > 0 {
		if i := strings.LastIndexAny(text[from:at+1], " \n"); i >= 0 {
			return from + i
		}
	}
	for !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// batches groups windows into requests, small enough to keep every server busy.
func (e *Embedder) batches(windows []*window) [][]*window {
	most := min(e.api.batch, 1+len(windows)/len(e.pool.endpoints))
	var out [][]*window
	used := 0
	for _, w := range windows {
		size := w.tokens
		if e.unmeasured(w) || w.input == "" {
			size = batchTokens + 1 // alone, so that the server's count or refusal is its own
		}
		if used += size; len(out) == 0 || len(out[len(out)-1]) == most || used > batchTokens {
			out, used = append(out, nil), size
		}
		out[len(out)-1] = append(out[len(out)-1], w)
	}
	return out
}

// unmeasured reports whether only the server can say if a window is too long.
func (e *Embedder) unmeasured(w *window) bool {
	return e.splitter.count == nil && len(w.input) > shortBytes
}
