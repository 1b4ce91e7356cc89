package sink

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestProxyOpensOnlyTheModel(t *testing.T) {
	asked := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked++
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("Authorization") == "Bearer real-key", " real-key ", string(body))
	}))
	defer server.Close()
	p, err := NewProxy(server.URL, "ours", "real-key")
	if err != nil {
		t.Fatal(err)
	}
	ask := func(method, path string) (int, string) {
		status, _, content := p.forward(t.Context(), httptest.NewRequest(method, path, nil), []byte(`{"model":"dearer"}`))
		return status, string(content)
	}
	if _, got := ask("POST", "/v1/chat/completions?a=b"); got != `/v1/chat/completions true KEY {"model":"ours"}` {
		t.Error(got)
	}
	for _, request := range []string{"GET /v1/chat/completions", "POST /v1/files", "POST /v1/chat/completions/../../admin"} {
		method, path, _ := strings.Cut(request, " ")
		if status, _ := ask(method, path); status != http.StatusForbidden {
			t.Errorf("%s: status %d", request, status)
		}
	}
	for range maxModelRequests {
		ask("POST", "/v1/responses")
	}
	if asked != maxModelRequests {
		t.Errorf("the server was asked %d times", asked)
	}
}
