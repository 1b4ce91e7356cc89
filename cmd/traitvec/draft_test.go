package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestDraftScripts(t *testing.T) {
	var replies atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		}
		text := fmt.Sprintf("CONTEXT: Open box%d.\nMORE: Rush job%[1]d.\nLESS: Delay job%[1]d.\nNEUTRAL: Name job%[1]d.", replies.Add(1))
		_ = json.NewEncoder(w).Encode(map[string]any{"choices": []any{map[string]any{"message": map[string]string{"content": text}}}})
	}))
	t.Cleanup(server.Close)
	scripts(t, "testdata/draft", func(env *testscript.Env) {
		env.Setenv("CHAT", server.URL)
		env.Setenv("TRAITVEC_MODEL", filepath.Join(env.Getenv("ROOT"), "testdata/models/tiny-reader"))
	})
}
