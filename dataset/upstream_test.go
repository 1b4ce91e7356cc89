package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

const (
	someCommit    = "0123456789abcdef0123456789abcdef01234567"
	upstreamTrait = "name: x\nupstream: {repository: https://github.com/o/n, commit: " + someCommit + "}\n"
	cloneRemedy   = "clone https://github.com/o/n, check out " + someCommit + " and pass --upstream DIR"
	oddName       = "skills/a b#1%41.md"
)

func baseRow(name, sum string) string {
	return fmt.Sprintf(`{"base":%q,"base_sha256":%q,"label":1,"edits":[{"line":1,"insert":"new"}]}`+"\n", name, sum)
}

var upstreamRows = baseRow(oddName, hexSHA256("a\n")) + baseRow("b.md", strings.ToUpper(hexSHA256("b\n"))) + baseRow(`.\b.md`, hexSHA256("b\n"))

// inUpstreamFolder makes the dataset "d" and its repository "clone".
func inUpstreamFolder(t *testing.T, rows string) {
	t.Helper()
	inFolder(t, map[string]string{
		"d/trait.yaml": upstreamTrait, "d/pairs.jsonl": rows, "d/b.md": "not upstream\n",
		"clone/" + oddName: "\uFEFFa\r\n", "clone/b.md": "b\n",
	})
}

// serve starts a server under a path prefix, and counts its requests.
func serve(t *testing.T, h http.Handler) (*httptest.Server, Options, *atomic.Int32) {
	var requests atomic.Int32
	s := httptest.NewServer(http.StripPrefix("/raw", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		h.ServeHTTP(w, r)
	})))
	t.Cleanup(s.Close)
	return s, Options{Upstream: s.URL + "/raw/", CacheDir: "cache"}, &requests
}

func wantUpstreamPairs(t *testing.T, o Options) {
	t.Helper()
	d, err := Load(t.Context(), "d", o)
	noError(t, err)
	var got []string
	for _, p := range d.Pairs {
		got = append(got, p.Group, p.Before, p.After)
	}
	wantDeepEqual(t, got, []string{oddName, "a\n", "a\nnew\n", "b.md", "b\n", "b\nnew\n", "b.md", "b\n", "b\nnew\n"})
}

func TestDefaultUpstreamURL(t *testing.T) {
	for _, repository := range []string{"https://github.com/o/n", "https://github.com/o/n.git"} {
		wantDeepEqual(t, Upstream{repository, someCommit}.rawURL(), "https://raw.githubusercontent.com/o/n/"+someCommit)
	}
}

func TestUpstreamFolder(t *testing.T) {
	inUpstreamFolder(t, upstreamRows)
	wantUpstreamPairs(t, Options{Upstream: "clone"})
	pairs, err := ReadPairs(t.Context(), "d", Options{Upstream: "clone"})
	noError(t, err)
	wantDeepEqual(t, pairs[1].Before, "b\n")

	_, err = Load(t.Context(), "d", Options{Upstream: "gone"})
	wantError(t, err, "cannot get the dataset's base files: gone is neither a folder nor an http or https URL; "+cloneRemedy)
	_, err = Load(t.Context(), "d", Options{Upstream: "clone/skills"})
	wantError(t, err, "d/pairs.jsonl:1: base: the file is not in clone/skills; check its path, or "+cloneRemedy+" (the same in all 3 rows)")
}

func TestDownloadsAreCached(t *testing.T) {
	inUpstreamFolder(t, upstreamRows)
	server, o, requests := serve(t, http.FileServer(http.Dir("clone")))
	wantUpstreamPairs(t, o)
	wantDeepEqual(t, requests.Load(), 2)

	noError(t, os.WriteFile(filepath.Join("cache", "upstream", hexSHA256("b\n")), []byte("damaged"), 0o644))
	wantUpstreamPairs(t, o)
	wantDeepEqual(t, requests.Load(), 3)

	_, err := Load(t.Context(), "d", Options{Upstream: o.Upstream, CacheDir: "d/b.md"})
	wantError(t, err, "cannot keep the dataset's base files")

	server.Close()
	wantUpstreamPairs(t, o)
}

func TestUnreachableUpstreamIsOneError(t *testing.T) {
	inUpstreamFolder(t, upstreamRows)
	for name, h := range map[string]http.HandlerFunc{
		"refuses":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"is cut":   func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") },
	} {
		_, o, requests := serve(t, h)
		o.Upstream = strings.Replace(o.Upstream, "//", "//user:hunter2@", 1)
		_, err := Load(t.Context(), "d", o)
		wantError(t, err, "cannot get the dataset's base files: ")
		if !strings.HasSuffix(err.Error(), cloneRemedy) || strings.Contains(err.Error(), "hunter2") || requests.Load() != 1 {
			t.Errorf("a server that %s: %v, after %d requests", name, err, requests.Load())
		}
	}

	_, o, _ := serve(t, http.NotFoundHandler())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, "d", o); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v, want a cancellation", err)
	}
}

func TestBadUpstreamRows(t *testing.T) {
	sum := hexSHA256("other\n")
	inUpstreamFolder(t, baseRow("b.md", sum)+baseRow("gone.md", sum)+baseRow("b.md", "")+baseRow("b.md", "../x")+
		baseRow("../d/b.md", sum)+baseRow(`skills\..\..\d\b.md`, sum)+baseRow("/b.md", sum))
	_, served, _ := serve(t, http.FileServer(http.Dir("clone")))
	for _, o := range []Options{served, {Upstream: "clone"}} {
		_, err := Load(t.Context(), "d", o)
		wantError(t, err,
			`d/pairs.jsonl:1: base "b.md" does not match base_sha256`,
			"d/pairs.jsonl:2: base: the file is not in",
			"d/pairs.jsonl:3: a base that lives upstream needs base_sha256",
			"d/pairs.jsonl:4: a base that lives upstream needs base_sha256",
			`d/pairs.jsonl:5: base "../d/b.md" is not a path inside`,
			`d/pairs.jsonl:6: base "../d/b.md" is not a path inside`,
			`d/pairs.jsonl:7: base "/b.md" is not a path inside`)
	}
	if _, err := os.Stat("cache"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a download that does not match was cached (%v)", err)
	}
}

func TestLoadFS(t *testing.T) {
	inUpstreamFolder(t, "")
	d, err := LoadFS(t.Context(), fstest.MapFS{
		"trait.yaml":    {Data: []byte(upstreamTrait + "background: [plain]\n")},
		"pairs.jsonl":   {Data: []byte(baseRow("b.md", hexSHA256("b\n")))},
		"pairs/own.csv": {Data: []byte("before_path,after,label\n../plain/b.md,,0\n")},
		"plain/b.md":    {Data: []byte("own")},
	}, Options{Upstream: "clone"})
	noError(t, err)
	wantDeepEqual(t, d.Pairs, []Pair{
		{ID: "pair-1", Group: "b.md", Before: "b\n", After: "b\nnew\n", Label: 1, Source: "pairs.jsonl:1"},
		{ID: "pair-2", Group: "pair-2", Before: "own", Source: filepath.FromSlash("pairs/own.csv:2")},
	})
	wantDeepEqual(t, d.Background, []File{{"plain/b.md", "own"}})
}

func TestPaperExperimentLoads(t *testing.T) {
	clone := filepath.FromSlash("../../shared/corpus/awesome-copilot")
	if _, err := os.Stat(clone); err != nil {
		t.Skip("needs ../shared/corpus")
	}
	d, err := Load(t.Context(), filepath.FromSlash("../experiments/paper"), Options{Upstream: clone})
	noError(t, err)
	groups := map[string]bool{}
	for _, p := range d.Pairs {
		groups[p.Group] = true
	}
	wantDeepEqual(t, []int{len(d.Pairs), len(groups)}, []int{68, 63})
}
