package chat

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func ask(t *testing.T, path string, handle http.HandlerFunc) (Reply, error) {
	t.Helper()
	server := httptest.NewServer(handle)
	defer server.Close()
	c, err := New(server.URL+path, "small", "sesame")
	if err != nil {
		t.Fatal(err)
	}
	return c.Complete(t.Context(), Request{Messages: []Message{{"user", "Hi"}}, MaxTokens: 5})
}

func TestComplete(t *testing.T) {
	const want = `{"max_tokens":5,"messages":[{"role":"user","content":"Hi"}],"model":"small","temperature":0}`
	for _, path := range []string{"", "/", "/v1/", "/v1/chat/completions"} {
		reply, err := ask(t, path, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if string(body) != want || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer sesame" {
				t.Errorf("%q: %s got %s with %v", path, r.URL, body, r.Header)
			}
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"Hel"},"finish_reason":"length"}]}`)
		})
		if err != nil || reply != (Reply{"Hel", true}) {
			t.Errorf("%q: %+v, %v", path, reply, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		tooLong    bool
	}{
		{400, `{"error":{"message":"This model's maximum context length is 8192 tokens."}}`, "8192", true},
		{500, `{"error":{"message":"Context size has been exceeded."}}`, "exceeded", true},
		{413, ``, "HTTP 413", true},
		{404, `{"error":"no such model for sesame"}`, "no such model for [redacted]", false},
		{400, `{"error":"temperature and max_completion_tokens are wrong"}`, "are wrong", false},
		{200, `{}`, "no choices", false},
	} {
		_, err := ask(t, "", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) })
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "attempts") || errors.Is(err, ErrTooLong) != c.tooLong {
			t.Errorf("%d %s: %v", c.status, c.body, err)
		}
	}
}

func TestReasoningModel(t *testing.T) {
	var bodies []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch bodies = append(bodies, string(body)); {
		case strings.Contains(string(body), `"max_tokens"`):
			http.Error(w, `{"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`, http.StatusBadRequest)
		case strings.Contains(string(body), `"temperature"`):
			http.Error(w, `{"error":{"message":"Unsupported value: 'temperature' does not support 0 with this model."}}`, http.StatusBadRequest)
		default:
			_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"up"}}]}`)
		}
	}))
	defer server.Close()
	c, err := New(server.URL, "m", "")
	if err != nil {
		t.Fatal(err)
	}
	warnings := 0
	c.Warn = func(error) { warnings++ }
	for range 2 {
		if reply, err := c.Complete(t.Context(), Request{MaxTokens: 5}); err != nil || reply.Text != "up" {
			t.Fatalf("%+v, %v", reply, err)
		}
	}
	if len(bodies) != 4 || bodies[3] != `{"max_completion_tokens":5,"messages":null,"model":"m"}` || warnings != 1 {
		t.Errorf("sent %q, with %d warnings", bodies, warnings)
	}
}
