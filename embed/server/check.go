package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/httpjson"
)

const (
	probeText = "Check the result before you report that the work is done."
	// sameModel is the least cosine between two servers on probeText, and
	// sameText the least between a text in a batch and alone.
	sameModel, sameText = 0.999, 0.99
	// filler is added to a text to see if the server reads to the end.
	filler = " Quinces ripen slowly in 47 walled orchards beyond the glacier."
	// noise is the 1 − cosine by which a server in half precision may differ from itself.
	noise = 1e-4
	// A request asks for room for at least minContext tokens, and at most
	// maxContext if the model's is unknown.
	minContext, maxContext = 2048, 32768
)

var (
	errTooLong = errors.New("a text is longer than the server's context")
	// lengthWords are in the refusals of llama-server, vLLM, OpenAI, Ollama and TEI.
	lengthWords = regexp.MustCompile(`(?i)context (length|size)|too large to process|maximum (input|model) length|must have less than \d+ (tokens|characters)`)
)

func refusesLength(e *httpjson.StatusError) bool {
	return e.Code == http.StatusRequestEntityTooLarge || lengthWords.MatchString(e.Message) && !crowded(e)
}

// crowded reports that llama-server's slots, which share one context, filled it together.
func crowded(e *httpjson.StatusError) bool {
	return strings.HasPrefix(e.Message, "Context size has been exceeded")
}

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
	got, err := e.api.post(ctx, s.client, r)
	if err != nil {
		return answer{}, e.advise(err)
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

// advise adds the remedy to a failed request's error.
func (e *Embedder) advise(err error) error {
	refusal, refused := errors.AsType[*httpjson.StatusError](err)
	switch {
	case errors.Is(err, httpjson.ErrTimeout):
		return fmt.Errorf("%w; raise --timeout or lower --concurrency", err)
	case !refused:
		return err
	case crowded(refusal):
		return fmt.Errorf("%w; start llama-server with --parallel 1, since its slots share one context", err)
	case refusesLength(refusal):
		return e.tooLong(err)
	case refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden:
		return fmt.Errorf("%w; check TRAITVEC_API_KEY", err)
	case refusal.Code == http.StatusNotFound || refusal.Code/100 == 3:
		return fmt.Errorf("%w; check the URL, --api and --served-as", err)
	}
	return err
}

func (e *Embedder) tooLong(evidence error) error {
	remedy := e.api.longer
	if e.splitter.count == nil {
		remedy += "; or give the model's hub name or folder as --model, so that long texts can be split"
	}
	return fmt.Errorf("%w: %w; %s", errTooLong, evidence, remedy)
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

// compareServers asks every server for probeText. One that fails is left to
// rest, unless all do; one that differs from the first is an error.
func (e *Embedder) compareServers(ctx context.Context) error {
	servers := e.pool.endpoints
	answers, errs := make([]answer, len(servers)), make([]error, len(servers))
	var group sync.WaitGroup
	for i, s := range servers {
		group.Go(func() { answers[i], errs[i] = e.ask(ctx, s, e.splitter.window(probeText, 0)) })
	}
	group.Wait()
	first := slices.Index(errs, nil)
	if ctx.Err() != nil || first < 0 {
		return cmp.Or(ctx.Err(), errors.Join(errs...))
	}
	e.probe = answers[first].vectors[0]
	e.width = len(e.probe)
	for i, s := range servers {
		if errs[i] != nil {
			e.pool.fail(s, errs[i])
		} else if err := e.compare(s, answers[i].vectors[0]); err != nil {
			return fmt.Errorf("compared with %s, %w", servers[first].client, err)
		}
	}
	return nil
}

// compare checks a server's vector for probeText.
func (e *Embedder) compare(s *endpoint, v []float32) error {
	const remedy = "every URL must serve the same weights at the same precision"
	if len(v) != len(e.probe) {
		return fmt.Errorf("%s disagrees on a probe text (%d dimensions, not %d); %s", s.client, len(v), len(e.probe), remedy)
	}
	if cosine := embed.Cosine(v, e.probe); cosine < sameModel {
		return fmt.Errorf("%s disagrees on a probe text (cosine %.4f, under %g); %s", s.client, cosine, sameModel, remedy)
	}
	s.agrees.Store(true)
	return nil
}
