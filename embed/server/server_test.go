package server

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/traitvec/traitvec/embed"
)

func TestEveryAPI(t *testing.T) {
	for api := range apis {
		for _, name := range []string{tiny, unknown} {
			warnings := 0
			e := new(fake).open(t, Options{API: api, Model: name, Warn: func(error) { warnings++ }})
			wantVectors(t, e, append(numbered(40), prose(1000), "")...)
			if id := e.Identity(); id.Dimensions != tinyWidth || !strings.HasPrefix(id.Backend, api) || (warnings == 1) != (name == unknown) {
				t.Errorf("%s, %s: identity %+v and %d warnings", api, name, id, warnings)
			}
		}
	}
}

func TestServerThatRefusesEmptyText(t *testing.T) {
	for api, status := range map[string]int{"openai": 400, "tei": 413, "vertex": 422} {
		wantVectors(t, (&fake{strict: status, mute: api == "vertex"}).open(t, Options{API: api}), "before", "", "after")
		for remedy, e := range map[string]*Embedder{
			"set --instruction": (&fake{strict: status, noNumbers: true}).open(t, Options{API: api}),
			"as --model":        (&fake{strict: status}).open(t, Options{API: api, Model: unknown}),
		} {
			_, err := e.Embed(t.Context(), []string{""})
			wantError(t, err, "cannot embed an empty text", remedy)
		}
	}
}

func TestDedicatedEndpoint(t *testing.T) {
	const host = "https://1.l-2.prediction.vertexai.goog"
	if u, err := apis["vertex"].endpointURL(host + endpoints); err != nil || u.String() != host+endpoints+":predict" {
		t.Errorf("got %v, %v", u, err)
	}
	_, err := apis["vertex"].endpointURL(host)
	wantError(t, err, "needs its path")
	f := &fake{before: func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		send(w, 400, object{"error": object{"message": "This endpoint is a dedicated endpoint and cannot be accessed through the Vertex AI API."}})
		return true
	}}
	_, err = f.open(t, Options{API: "vertex"}).Embed(t.Context(), []string{"text"})
	wantError(t, err, "the endpoint's own host")
}

func TestRoutes(t *testing.T) {
	for _, c := range [][3]string{
		{"openai", "", "/v1/embeddings"},
		{"openai", "/v1/", "/v1/embeddings"},
		{"openai", "/proxy/embeddings?v=1", "/proxy/embeddings?v=1"},
		{"ollama", "/", "/api/embed"},
		{"ollama", "/api/embed", "/api/embed"},
		{"tei", "/proxy", "/proxy/embed"},
		{"vertex", endpoints, endpoints + ":predict"},
		{"vertex", endpoints + ":rawPredict", endpoints + ":rawPredict"},
	} {
		if u, err := apis[c[0]].endpointURL("http://host" + c[1]); err != nil || u.RequestURI() != c[2] {
			t.Errorf("%s %q: got %v, %v; want %s", c[0], c[1], u, err, c[2])
		}
	}
}

func TestBadOptions(t *testing.T) {
	urls := []string{new(fake).start(t, "")}
	for want, o := range map[string]Options{
		"unknown API":         {URLs: urls, Model: tiny, API: "grpc"},
		"no server URL":       {Model: tiny},
		"name the model":      {URLs: urls},
		"not be negative":     {URLs: urls, Model: tiny, Concurrency: -1},
		"server 2: not a URL": {URLs: append(urls, "host:8080"), Model: tiny},
		"cannot give 65":      {URLs: urls, Model: tiny, Dimensions: 65},
	} {
		_, err := Open(t.Context(), o)
		wantError(t, err, want)
	}
}

func TestInstructionAndDimensions(t *testing.T) {
	const sent = "Instruct: Find it\nQuery:Café"
	for _, name := range []string{tiny, unknown} {
		f := new(fake)
		got, err := f.open(t, Options{Model: name, Instruction: "Find it", Dimensions: 8}).Embed(t.Context(), []string{"Cafe\u0301"})
		check(t, err)
		if !slices.Contains(f.received(), sent) {
			t.Errorf("%s: sent %q", name, f.received())
		}
		var squares float64
		for _, x := range got[0].Vector {
			squares += float64(x * x)
		}
		if c := embed.Cosine(got[0].Vector, hashed(sent)[:8]); !(c > 1-1e-6) || math.Abs(squares-1) > 1e-6 {
			t.Errorf("%s: cosine %g and squared length %g", name, c, squares)
		}
	}
}

func TestWindowsLoseNothing(t *testing.T) {
	const prompt = "Instruct: Find it\nQuery:"
	for _, text := range []string{prose(6000), strings.Repeat("版本🙂", 400)} {
		f := new(fake)
		got, err := f.open(t, Options{API: "tei", Instruction: "Find it", Concurrency: 1}).Embed(t.Context(), []string{text})
		check(t, err)
		joined, tokens := "", 0
		for _, input := range f.received() {
			part, prompted := strings.CutPrefix(input, prompt)
			n, _ := f.reader.Count(input)
			if !prompted || n >= 1024 || strings.ContainsRune(input, utf8.RuneError) {
				t.Errorf("sent %.40q, of %d tokens", input, n)
			}
			joined, tokens = joined+part, tokens+n
		}
		if e := got[0]; joined != text || e.Windows < 2 || e.Windows != len(f.received()) || e.Tokens != tokens {
			t.Errorf("sent %d of %d bytes, as %d tokens; reported %d in %d windows", len(joined), len(text), tokens, e.Tokens, e.Windows)
		}
	}
}

func TestBadText(t *testing.T) {
	_, err := new(fake).open(t, Options{}).Embed(t.Context(), []string{"good", "\xff"})
	wantError(t, err, "text 2: not valid UTF-8")
	_, err = new(fake).open(t, Options{Instruction: prose(2000)}).Embed(t.Context(), []string{prose(2000)})
	wantError(t, err, "the instruction takes over half")
}

func TestKeysStayHidden(t *testing.T) {
	const password, token = "open-sesame", "query-token"
	f := &fake{before: func(w http.ResponseWriter, r *http.Request, inputs []string) bool {
		if r.Header.Get("Authorization") != "Bearer "+key || inputs[0] == "echo" {
			send(w, 403, object{"error": fmt.Sprint(r.URL, r.Header, password)})
			return true
		}
		return false
	}}
	url := f.start(t, "")
	e := open(t, Options{URLs: []string{strings.Replace(url, "//", "//me:"+password+"@", 1) + "?key=" + token}, Key: key + "\n"})
	wantVectors(t, e, "text")
	if want := open(t, Options{URLs: []string{url}}).Identity(); e.Identity() != want {
		t.Errorf("the identity is %+v with keys, and %+v without", e.Identity(), want)
	}
	_, err := e.Embed(t.Context(), []string{"echo"})
	wantError(t, err, "HTTP 403", "[redacted]", "TRAITVEC_API_KEY")
	for _, secret := range []string{key, password, token} {
		if strings.Contains(fmt.Sprint(err), secret) {
			t.Errorf("%q is in %v", secret, err)
		}
	}
}

func TestFailureKeepsCache(t *testing.T) {
	for api := range apis {
		texts, broken := numbered(40), true
		f := &fake{before: func(w http.ResponseWriter, _ *http.Request, inputs []string) bool {
			fails := broken && slices.Contains(inputs, texts[32])
			if fails {
				send(w, 500, object{"error": "out of memory"})
			}
			return fails
		}}
		e := embed.Cached(f.open(t, Options{API: api, Concurrency: 1}), embed.CacheOptions{Dir: t.TempDir()})
		_, err := e.Embed(t.Context(), texts)
		wantError(t, err, "after 6 attempts", "out of memory")
		before := len(f.received())
		broken = false
		wantVectors(t, e, texts...)
		if again := f.received()[before:]; slices.Min(again) != texts[32] {
			t.Errorf("%s was asked again for %q", api, again)
		}
	}
}
