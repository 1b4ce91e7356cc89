package local

import (
	"context"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/embed/internal/wordpiece"
)

// A reader turns a text into the sequences that the network takes.
type reader struct {
	encode func(string) ([]int32, error)
	// prompt is put before the text, and head and tail around every window.
	prompt              string
	head, tail          []int32
	context, vocabulary int
}

func (m *model) reader(ctx context.Context, instruction string) (*reader, error) {
	data, err := m.read(ctx, "tokenizer.json")
	if err != nil {
		return nil, err
	}
	tokenizer, err := wordpiece.Load(data)
	if err != nil {
		return nil, err
	}
	first, last := tokenizer.Specials()
	return &reader{tokenizer.Encode, instruction, []int32{first}, []int32{last}, m.context, m.config.Vocabulary}, nil
}

// windows returns the text's one sequence or, if that would not fit, the
// fewest windows of equal length that do. Each repeats the prompt.
func (r *reader) windows(text string) ([][]int32, error) {
	ids, err := r.encode(r.prompt + text)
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
	prompt, err := r.encode(r.prompt)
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
