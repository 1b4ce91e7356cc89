package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/internal/model"
	"github.com/traitvec/traitvec/internal/hub"
)

const (
	tiny      = "../../testdata/models/tiny-qwen3"
	tinyWidth = 64
	unknown   = "qwen3-embedding:tiny" // neither a folder nor a hub name, so it has no tokenizer
	key       = "sk-test/0123456789"
	endpoints = "/v1/projects/p/locations/l/endpoints/1"
)

func init() { retryWait = time.Millisecond }

type object = map[string]any

// A fake answers on the routes of all four APIs, as their documentation says.
// Its vectors are hashes of the texts, and its token counts the tiny model's.
type fake struct {
	// limit, if set, is the most bytes of a text that it reads. It cuts the
	// rest if cuts is set, or if Ollama or TEI is not told to refuse.
	limit int
	cuts  bool
	// mute leaves out the token counts.
	mute bool
	// strict refuses an empty text with that status, and noNumbers a list of tokens.
	strict    int
	noNumbers bool
	// before may answer in the fake's place, and then returns true.
	before func(w http.ResponseWriter, r *http.Request, inputs []string) bool
	// vectors may change the vectors of a reply, and data OpenAI's list.
	vectors func(inputs []string, v [][]any) [][]any
	data    func([]object)

	reader *model.Reader
	mu     sync.Mutex
	inputs []string
}

// start returns the URL that a user would give for api.
func (f *fake) start(t *testing.T, api string) string {
	m, err := model.Open(t.Context(), tiny, hub.Options{})
	check(t, err)
	f.reader, err = m.Reader(t.Context(), "")
	check(t, err)
	s := httptest.NewServer(f)
	t.Cleanup(s.Close)
	if api == "vertex" {
		return s.URL + endpoints
	}
	return s.URL
}

// open starts the fake, and opens it as the only server.
func (f *fake) open(t *testing.T, o Options) *Embedder {
	o.URLs = []string{f.start(t, o.API)}
	return open(t, o)
}

func (f *fake) received() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.inputs)
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Input, Inputs []any
		Truncate      *bool
		Instances     []struct {
			Inputs   any
			Truncate *bool
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	given := append(body.Input, body.Inputs...)
	for _, instance := range body.Instances {
		given, body.Truncate = append(given, instance.Inputs), instance.Truncate
	}
	var inputs []string
	for _, input := range given {
		text, isText := input.(string)
		empty, _ := f.reader.Windows("") // the only tokens that it knows by number
		if isText && text == "" && f.strict != 0 || !isText && (f.noNumbers || fmt.Sprint(input) != fmt.Sprint(empty[0])) {
			send(w, f.strict, object{"error": "`inputs` cannot be empty"})
			return
		}
		inputs = append(inputs, text)
	}
	f.mu.Lock()
	f.inputs = append(f.inputs, inputs...)
	f.mu.Unlock()
	if f.before != nil && f.before(w, r, inputs) {
		return
	}
	route := r.URL.Path
	cuts := f.cuts || route != "/v1/embeddings" && (body.Truncate == nil || *body.Truncate)
	var vectors [][]any
	tokens := 0
	for _, text := range inputs {
		if f.limit > 0 && len(text) > f.limit {
			if text = text[:f.limit]; !cuts {
				refuseLength(w, route)
				return
			}
		}
		if n, _ := f.reader.Count(text); !f.mute {
			tokens += n
		}
		var v []any
		for _, x := range hashed(text) {
			v = append(v, x)
		}
		vectors = append(vectors, v)
	}
	if f.vectors != nil {
		vectors = f.vectors(inputs, vectors)
	}
	f.reply(w, route, vectors, tokens)
}

func (f *fake) reply(w http.ResponseWriter, route string, vectors [][]any, tokens int) {
	switch route {
	case "/v1/embeddings":
		var data []object
		for i, v := range vectors {
			data = append(data, object{"object": "embedding", "index": i, "embedding": v})
		}
		if f.data != nil {
			f.data(data)
		}
		send(w, 200, object{"object": "list", "data": data, "usage": object{"prompt_tokens": tokens, "total_tokens": tokens}})
	case "/api/embed":
		send(w, 200, object{"embeddings": vectors, "prompt_eval_count": tokens})
	case "/embed":
		w.Header().Set("x-compute-tokens", fmt.Sprint(tokens))
		send(w, 200, vectors)
	case endpoints + ":predict":
		send(w, 200, object{"predictions": []any{vectors}, "deployedModelId": "2"})
	default:
		http.Error(w, "404 page not found", http.StatusNotFound)
	}
}

func refuseLength(w http.ResponseWriter, route string) {
	switch route {
	case "/v1/embeddings":
		send(w, 400, object{"error": object{"message": "This model's maximum context length is 512 tokens.", "type": "BadRequestError"}})
	case "/api/embed":
		send(w, 400, object{"error": "the input length exceeds the context length"})
	default:
		send(w, 422, object{"error": "Input validation error: `inputs` must have less than 512 tokens. Given: 620", "error_type": "Validation"})
	}
}

func send(w http.ResponseWriter, code int, body any) {
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

// hashed returns a fake's vector for a text. It is not of unit length.
func hashed(text string) []float32 {
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(text))))
	v := make([]float32, tinyWidth)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return v
}

func open(t *testing.T, o Options) *Embedder {
	t.Helper()
	o.Model = cmp.Or(o.Model, tiny)
	e, err := Open(t.Context(), o)
	check(t, err)
	return e
}

// wantVectors embeds texts, and compares the result with a fake's own vectors.
func wantVectors(t *testing.T, e embed.Embedder, texts ...string) {
	t.Helper()
	got, err := e.Embed(t.Context(), texts)
	check(t, err)
	for i, text := range texts {
		if c := embed.Cosine(got[i].Vector, hashed(text)); !(c > 1-1e-6) {
			t.Errorf("%.30q has cosine %.4f to its vector", text, c)
		}
	}
}

func numbered(n int) (texts []string) {
	for i := range n {
		texts = append(texts, fmt.Sprintf("Step %03d: run the tests.", i))
	}
	return texts
}

func prose(bytes int) string { return strings.Join(numbered(bytes), " ")[:bytes] }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
