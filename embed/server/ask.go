package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// A request asks for room for at least minContext tokens, and at most
// maxContext if the model's is unknown.
const minContext, maxContext = 2048, 32768

// An answer is a reply whose vectors have been checked and normalized.
type answer struct {
	vectors [][]float32
	tokens  int
}

// ask sends one request.
func (e *Embedder) ask(ctx context.Context, s *endpoint, windows ...*window) (answer, error) {
	r := request{model: e.servedAs}
	for _, w := range windows {
		// The room only grows, and by doubling, as Ollama loads the model again for each new size.
		need := cmp.Or(w.tokens+w.tokens/50, len(w.input)/2)
		r.context = raise(&e.context, min(max(1<<bits.Len(uint(need)), minContext), cmp.Or(e.splitter.context, maxContext)))
		r.inputs = append(r.inputs, w.input)
	}
	var got reply
	var err error
	if windows[0].input == "" {
		got, err = e.askEmpty(ctx, s, r)
	} else {
		got, err = e.api.post(ctx, s.client, r)
		err = e.advise(err)
	}
	if err != nil {
		return answer{}, err
	}
	if len(got.vectors) != len(windows) {
		return answer{}, fmt.Errorf("%s gave %d vectors for %d texts; check that it speaks the chosen API", s.client, len(got.vectors), len(windows))
	}
	out := answer{tokens: got.tokens}
	for _, v := range got.vectors {
		unit, err := v.normalized(e.width)
		if err != nil {
			return answer{}, fmt.Errorf("%s gave %w", s.client, err)
		}
		out.vectors = append(out.vectors, unit)
	}
	return out, nil
}

// normalized returns v at unit length. A width of 0 allows any.
func (v numbers) normalized(width int) ([]float32, error) {
	const precision = "; run the model in bfloat16 or float32, since float16 can overflow"
	if len(v) == 0 || slices.Contains(v, nil) {
		return nil, errors.New("a vector that is null, or holds null for NaN" + precision)
	}
	if width != 0 && len(v) != width {
		return nil, fmt.Errorf("a vector of %d dimensions, not %d; check that it serves the same model", len(v), width)
	}
	var squares float64
	for _, x := range v {
		squares += *x * *x
	}
	if squares == 0 || math.IsInf(squares, 0) {
		return nil, errors.New("a vector that is zero or infinite" + precision)
	}
	unit, length := make([]float32, len(v)), math.Sqrt(squares)
	for i, x := range v {
		unit[i] = float32(*x / length)
	}
	return unit, nil
}
