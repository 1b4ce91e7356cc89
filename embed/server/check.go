package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/embed"
)

const (
	// sameText is the least cosine between a text in a batch and alone.
	sameText = 0.99
	// filler is added to a text to see if the server reads to the end.
	filler = " Quinces ripen slowly in 47 walled orchards beyond the glacier."
	// noise is the 1 − cosine by which a server in half precision may differ from itself.
	noise = 1e-4
)

// embedBatch sets the windows' vectors, once the reply has passed every check.
func (e *Embedder) embedBatch(ctx context.Context, s *endpoint, batch []*window) error {
	if e.probe != nil && !s.agrees.Load() { // it was down in Open
		got, err := e.ask(ctx, s, e.splitter.window(probeText, 0))
		if err != nil {
			return err
		}
		if err := e.compare(s, got.vectors[0]); err != nil {
			return err
		}
	}
	got, err := e.ask(ctx, s, batch...)
	if err != nil {
		return err
	}
	if err := e.checkLength(ctx, s, batch, got); err != nil {
		return err
	}
	if err := e.checkOrder(ctx, s, batch, got); err != nil {
		return err
	}
	for i, w := range batch {
		if w.vector = got.vectors[i]; e.unmeasured(w) {
			w.tokens = got.tokens
		}
	}
	return nil
}

// checkOrder tests a batch, whose indices may be wrong, against its first text
// alone. It does so until a server has passed on texts that can be told apart.
func (e *Embedder) checkOrder(ctx context.Context, s *endpoint, batch []*window, got answer) error {
	if len(batch) == 1 || s.ordered.Load() {
		return nil
	}
	alone, err := e.ask(ctx, s, batch[0])
	if err != nil {
		return err
	}
	cosine, rival := embed.Cosine(alone.vectors[0], got.vectors[0]), -1.0
	for _, v := range got.vectors[1:] { // a file and its edit may be closer than sameText
		rival = max(rival, embed.Cosine(alone.vectors[0], v))
	}
	if cosine < max(sameText, rival-noise) {
		return fmt.Errorf("%s gives a text one vector in a batch and another alone (cosine %.4f), so it reorders or mixes its inputs; update the server", s.client, cosine)
	}
	if cosine > rival+noise {
		s.ordered.Store(true)
	}
	return nil
}

// checkLength makes sure that the server read every token. Equal counts settle
// that. Otherwise the longest text is tested, unless one as long has passed.
func (e *Embedder) checkLength(ctx context.Context, s *endpoint, batch []*window, got answer) error {
	longest := slices.MaxFunc(batch, func(a, b *window) int { return a.tokens - b.tokens })
	size, sent := longest.tokens, 0
	for _, w := range batch {
		sent += w.tokens
	}
	switch {
	case e.unmeasured(longest):
		size = got.tokens
	case sent == 0 || sent == got.tokens:
		return nil
	case got.tokens > 0 && got.tokens < sent-sent/10-2*len(batch): // some leave out the special tokens
		return e.tooLong(fmt.Errorf("%s read %d of %d tokens, so it cuts texts or serves another model", s.client, got.tokens, sent))
	}
	if size > 0 && int64(size) <= s.whole.Load() {
		return nil
	}
	if len(batch) > 1 {
		var err error
		if got, err = e.ask(ctx, s, longest); err != nil {
			return err
		}
	}
	if err := e.checkEnd(ctx, s, longest, got); err != nil {
		return err
	}
	raise(&s.whole, size)
	return nil
}

// checkEnd sends a window again with more at its end. A server that read all
// of it refuses that, or reads more; one that cut it answers as before.
func (e *Embedder) checkEnd(ctx context.Context, s *endpoint, w *window, before answer) error {
	added := strings.Repeat(filler, 1+len(w.input)/4/len(filler))
	after, err := e.ask(ctx, s, &window{input: w.input + added, tokens: w.tokens})
	if errors.Is(err, errTooLong) {
		return nil
	} else if err != nil {
		return err
	}
	cut := 1-embed.Cosine(before.vectors[0], after.vectors[0]) < noise
	if before.tokens > 0 {
		cut = after.tokens <= before.tokens || slices.Equal(before.vectors[0], after.vectors[0])
	}
	if cut {
		return e.tooLong(fmt.Errorf("%s cuts texts: it ignores the end of one of %d bytes", s.client, len(w.input)))
	}
	return nil
}
