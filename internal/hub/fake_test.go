package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	model       = "owner/model"
	commit      = "1111111111111111111111111111111111111111"
	otherCommit = "2222222222222222222222222222222222222222"
	token       = "hf_secret"
	weights     = "model.safetensors"
)

var files = map[string]string{
	"config.json":           `{"a": 1}`,
	"1_Pooling/config.json": `{"b": 2}`,
	weights:                 strings.Repeat("0123456789", 1000),
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// A fake is a hub that redirects to a second server for the weights.
type fake struct {
	mirror  bool                                                     // serve only main, with bare 404s
	storage func(n int, w http.ResponseWriter, r *http.Request) bool // may answer the nth request for the weights
	busy    int                                                      // requests to answer with 503

	root     string // the cache
	mu       sync.Mutex
	requests int
	ranges   []string // of each request for the weights
}

// isolate points every cache into a new folder, and returns the hub cache.
func isolate(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "LocalAppData", "XDG_CACHE_HOME", "HF_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("HF_HUB_CACHE", "")
	t.Setenv("HF_HUB_OFFLINE", "")
	return filepath.Join(home, "hub")
}

func (f *fake) start(t *testing.T) *fake {
	f.root = isolate(t)
	set(t, &retryWait, time.Millisecond)
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached another server")
		}
		f.mu.Lock()
		f.ranges = append(f.ranges, r.Header.Get("Range"))
		n := len(f.ranges)
		f.mu.Unlock()
		if f.storage == nil || !f.storage(n, w, r) {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(files[weights]))
		}
	}))
	t.Cleanup(storage.Close)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { f.serve(w, r, storage.URL) }))
	t.Cleanup(hub.Close)
	t.Setenv("HF_ENDPOINT", hub.URL+"/")
	t.Setenv("HF_TOKEN", token)
	return f
}

func (f *fake) serve(w http.ResponseWriter, r *http.Request, storage string) {
	f.mu.Lock()
	f.requests++
	busy := f.requests <= f.busy
	f.mu.Unlock()
	rest, known := strings.CutPrefix(r.URL.Path, "/"+model+"/resolve/")
	revision, file := rest, ""
	if i := strings.IndexByte(rest, '/'); i >= 0 {
		revision, file = rest[:i], rest[i+1:]
	}
	text, exists := files[file]
	h := w.Header()
	switch {
	case busy:
		w.WriteHeader(http.StatusServiceUnavailable)
	case strings.HasPrefix(r.URL.Path, "/old/name/"):
		http.Redirect(w, r, strings.Replace(r.URL.Path, "old/name", model, 1), http.StatusTemporaryRedirect)
	case !known || r.Header.Get("Authorization") != "Bearer "+token:
		w.WriteHeader(http.StatusUnauthorized)
	case revision != "main" && (f.mirror || revision != commit), f.mirror && !exists:
		w.WriteHeader(http.StatusNotFound)
	case !exists:
		h.Set("X-Repo-Commit", commit)
		h.Set("X-Error-Code", "EntryNotFound")
		w.WriteHeader(http.StatusNotFound)
	case file == weights:
		h.Set("X-Repo-Commit", commit)
		h.Set("X-Linked-Etag", `"`+sum(text)+`"`)
		h.Set("X-Linked-Size", strconv.Itoa(len(text)))
		http.Redirect(w, r, storage+"/?signature=secret", http.StatusFound)
	default:
		h.Set("X-Repo-Commit", commit)
		h.Set("Etag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(text), text))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
	}
}

func (f *fake) seen() (requests int, ranges []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests, f.ranges
}

func (f *fake) path(parts ...string) string {
	return filepath.Join(f.root, "models--owner--model", filepath.Join(parts...))
}

func set[T any](t *testing.T, p *T, v T) {
	old := *p
	*p = v
	t.Cleanup(func() { *p = old })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, name string, o Options) *Repo {
	t.Helper()
	r, err := Open(t.Context(), name, o)
	must(t, err)
	return r
}

// fetch checks that r gives the right contents for file, and returns their path.
func fetch(t *testing.T, r *Repo, file string) string {
	t.Helper()
	path, err := r.Fetch(t.Context(), file)
	if err != nil {
		t.Error(err)
		return ""
	}
	if data, err := os.ReadFile(path); err != nil || string(data) != files[file] {
		t.Errorf("%s has the wrong contents (%d bytes, %v)", file, len(data), err)
	}
	return path
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got error %v, want one with %q and no secret", err, text)
	}
}
