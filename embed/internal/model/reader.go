package model

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/embed/internal/bpe"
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
	if m.Config.Decoder() {
		tokenizer, err := bpe.Load(data)
		if err != nil {
			return nil, err
		}
		r.encode, r.tail = tokenizer.Encode, []int32{tokenizer.End()}
		return r, nil
	}
	tokenizer, err := wordpiece.Load(data)
	if err != nil {
		return nil, err
	}
	first, last := tokenizer.Specials()
	r.encode, r.head, r.tail = tokenizer.Encode, []int32{first}, []int32{last}
	return r, nil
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
