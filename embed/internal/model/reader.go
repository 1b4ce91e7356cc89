package model

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/embed/internal/bpe"
	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/embed/internal/unigram"
	"github.com/traitvec/traitvec/embed/internal/wordpiece"
)

// A Reader turns a text into the sequences that the network takes.
type Reader struct {
	// Prompt is put before each text.
	Prompt string

	encode func(string) ([]int32, error)
	// head and tail are put around every window.
	head, tail          []int32
	context, vocabulary int
}

// Prompt returns what goes before each text for a model known only by its
// name, or by its type: Qwen3's template, or else the bare instruction.
func Prompt(model, instruction string) string {
	if instruction != "" && strings.Contains(strings.ToLower(model), "qwen3") {
		return "Instruct: " + instruction + "\nQuery:"
	}
	return instruction
}

// Reader loads the tokenizer.
func (m *Model) Reader(ctx context.Context, instruction string) (*Reader, error) {
	data, err := m.read(ctx, "tokenizer.json")
	if err != nil {
		return nil, err
	}
	r := &Reader{Prompt: Prompt(m.Config.Type, instruction), context: m.Context, vocabulary: m.Config.Vocabulary}
	return r, r.load(m.Config.Tokenizer(), data)
}

func (r *Reader) load(kind network.Tokenizer, data []byte) (err error) {
	var tokenizer interface {
		Encode(string) ([]int32, error)
		Specials() (first, last int32)
	}
	switch kind {
	case network.BytePairs:
		pairs, err := bpe.Load(data)
		if err == nil {
			r.encode, r.tail = pairs.Encode, []int32{pairs.End()}
		}
		return err
	case network.Unigram:
		tokenizer, err = unigram.Load(data)
	case network.WordPiece:
		tokenizer, err = wordpiece.Load(data)
	}
	if err == nil {
		first, last := tokenizer.Specials()
		r.encode, r.head, r.tail = tokenizer.Encode, []int32{first}, []int32{last}
	}
	return err
}

// Beside makes each sequence a pair, of the text and the claim, in at most context tokens.
func (r *Reader) Beside(claim string, context int) error {
	ids, err := r.encode(claim)
	r.tail, r.context = slices.Concat(r.tail, ids, r.tail), min(r.context, context)
	if err == nil && 2*(len(r.head)+len(r.tail)) > r.context {
		return fmt.Errorf("the claim takes %d tokens, and the limit is %d; state the trait in one short sentence", len(ids), r.context/2-3)
	}
	return err
}

// Count returns the tokens of the text as one sequence, with the prompt and
// the special tokens.
func (r *Reader) Count(text string) (int, error) {
	ids, err := r.encode(r.Prompt + text)
	return len(r.head) + len(ids) + len(r.tail), err
}

// Windows returns the text's one sequence or, if that would not fit, the
// fewest windows of equal length that do. Each repeats the prompt.
func (r *Reader) Windows(text string) ([][]int32, error) {
	ids, err := r.encode(r.Prompt + text)
	if err != nil {
		return nil, err
	}
	windows := [][]int32{slices.Concat(r.head, ids, r.tail)}
	if top := slices.Max(windows[0]); int(top) >= r.vocabulary {
		return nil, fmt.Errorf("tokenizer.json gives token %d, but the model has only %d", top, r.vocabulary)
	}
	if len(windows[0]) <= r.context {
		return windows, nil
	}
	prompt, err := r.encode(r.Prompt)
	if err != nil {
		return nil, err
	}
	if 2*(len(r.head)+len(prompt)+len(r.tail)) > r.context {
		return nil, fmt.Errorf("the instruction takes over half of the model's %d tokens; shorten it", r.context)
	}
	if ids, err = r.encode(text); err != nil {
		return nil, err
	}
	room := r.context - len(r.head) - len(prompt) - len(r.tail)
	windows = make([][]int32, (len(ids)+room-1)/room)
	for i := range windows {
		windows[i] = slices.Concat(r.head, prompt, ids[i*len(ids)/len(windows):(i+1)*len(ids)/len(windows)], r.tail)
	}
	return windows, nil
}
