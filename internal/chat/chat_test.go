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
	const want = `{"model":"small","messages":[{"role":"user","content":"Hi"}],"temperature":0,"max_completion_tokens":5}`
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
		{200, `{}`, "no choices", false},
	} {
		_, err := ask(t, "", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.body, c.status) })
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "attempts") || errors.Is(err, ErrTooLong) != c.tooLong {
			t.Errorf("%d %s: %v", c.status, c.body, err)
		}
	}
}
