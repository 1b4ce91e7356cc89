package embed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A fake derives each embedding from its text's hash, and records its calls.
type fake struct {
	id Identity
	// edit, if set, replaces the answer to a call; the first is call 1.
	edit func(call int, out []Embedding) ([]Embedding, error)

	mu    sync.Mutex
	calls [][]string
}

func newFake() *fake { return &fake{id: Identity{Model: "fake", Dimensions: 5}} }

func (f *fake) Identity() Identity { return f.id }

func (f *fake) Embed(_ context.Context, texts []string) ([]Embedding, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, slices.Clone(texts))
	out := fakeEmbeddings(texts, f.id.Dimensions)
	if f.edit != nil {
		return f.edit(len(f.calls), out)
	}
	return out, nil
}

func fakeEmbeddings(texts []string, dims int) []Embedding {
	out := make([]Embedding, len(texts))
	for i, text := range texts {
		out[i] = Embedding{Tokens: len(text) + 2, Windows: len(text)%3 + 1}
		k := keyOf(text)
		for _, b := range k[:dims] {
			out[i].Vector = append(out[i].Vector, float32(b)/255)
		}
	}
	return out
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// quiet returns options for dir under which a warning fails the test.
func quiet(t *testing.T, dir string, batch int) CacheOptions {
	return CacheOptions{Dir: dir, Batch: batch, Warn: func(err error) { t.Errorf("warning: %v", err) }}
}

// check embeds texts with e, a cached fake, and checks the embeddings.
func check(t *testing.T, e Embedder, texts ...string) []Embedding {
	t.Helper()
	got, err := e.Embed(t.Context(), texts)
	if err != nil {
		t.Error(err)
	}
	equal(t, "embeddings", got, fakeEmbeddings(texts, e.Identity().Dimensions))
	return got
}

// missed embeds texts through a new cache and returns those that reached the backend.
func missed(t *testing.T, o CacheOptions, texts ...string) []string {
	t.Helper()
	f := newFake()
	check(t, Cached(f, o), texts...)
	return slices.Concat(f.calls...)
}

func arrowFiles(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "*.arrow"))
	must(t, err)
	return paths
}

func numbered(n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = fmt.Sprintf("text %04d", i)
	}
	return texts
}

func TestCacheEmbedsEachTextOnce(t *testing.T) {
	var progress [][2]int64
	o := quiet(t, filepath.Join(t.TempDir(), "new", "folder"), 2)
	o.Progress = func(done, total int64) { progress = append(progress, [2]int64{done, total}) }
	f := newFake()
	got := check(t, Cached(f, o), "ccc", "a", "", "bb", "a", "dddd")
	equal(t, "batches", f.calls, [][]string{{"", "a"}, {"bb", "ccc"}, {"dddd"}})
	if &got[1].Vector[0] == &got[4].Vector[0] {
		t.Error("duplicates share a vector")
	}
	equal(t, "warm misses", missed(t, o, "dddd", "", "a", "a"), nil)
	equal(t, "misses of no texts", missed(t, o), nil)
	equal(t, "partly warm misses", missed(t, o, "a", "new"), []string{"new"})
	equal(t, "progress", progress, [][2]int64{{0, 10}, {1, 10}, {6, 10}, {10, 10}, {0, 3}, {3, 3}})
}

func TestCacheIsKeyedByEveryFieldOfIdentity(t *testing.T) {
	o := quiet(t, t.TempDir(), 0)
	missed(t, o, "a")
	for i := range reflect.TypeFor[Identity]().NumField() {
		f := newFake()
		if field := reflect.ValueOf(&f.id).Elem().Field(i); field.CanInt() {
			field.SetInt(field.Int() + 1)
		} else {
			field.SetString("other")
		}
		check(t, Cached(f, o), "a")
		equal(t, fmt.Sprintf("calls for %+v", f.id), len(f.calls), 1)
	}
	equal(t, "misses", missed(t, o, "a"), nil)
}

func TestCacheFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	t.Setenv("TRAITVEC_CACHE", dir)
	size, err := CacheUsage("")
	must(t, err)
	equal(t, "usage of no folder", size, 0)

	missed(t, quiet(t, "", 0), "a private sentence")
	data, err := os.ReadFile(arrowFiles(t, dir)[0])
	must(t, err)
	equal(t, "the text is stored", bytes.Contains(data, []byte("private")), false)
	size, err = CacheUsage(dir)
	must(t, err)
	equal(t, "usage", size, int64(len(data)))

	missed(t, CacheOptions{MaxBytes: 10_000, Batch: 5}, numbered(100)...)
	if size, err = CacheUsage(dir); size == 0 || size > 10_000 || err != nil {
		t.Errorf("%d bytes used of 10000, error %v", size, err)
	}
}

func TestCacheResumesAfterFailure(t *testing.T) {
	texts, failure := numbered(6), errors.New("the backend failed")
	for name, c := range map[string]struct {
		answer func([]Embedding) []Embedding
		left   []string
	}{
		"no answer": {func([]Embedding) []Embedding { return nil }, texts[2:]},
		"partial":   {func(out []Embedding) []Embedding { return []Embedding{{}, out[1]} }, []string{texts[2], texts[4], texts[5]}},
	} {
		o, f := quiet(t, t.TempDir(), 2), newFake()
		f.edit = func(call int, out []Embedding) ([]Embedding, error) {
			if call == 2 {
				return c.answer(out), failure
			}
			return out, nil
		}
		if _, err := Cached(f, o).Embed(t.Context(), texts); !errors.Is(err, failure) {
			t.Errorf("%s: error %v", name, err)
		}
		equal(t, name, missed(t, o, texts...), c.left)
	}
}

func TestCacheResumesAfterCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o, f, texts := quiet(t, t.TempDir(), 2), newFake(), numbered(6)
	f.edit = func(_ int, out []Embedding) ([]Embedding, error) { cancel(); return out, nil }
	if _, err := Cached(f, o).Embed(ctx, texts); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
	equal(t, "misses", missed(t, o, texts...), texts[2:])
}

func TestCacheRefusesBadAnswers(t *testing.T) {
	for want, answer := range map[string][]Embedding{
		"2 embeddings for 1 texts": fakeEmbeddings(numbered(2), 5),
		"4 dimensions, not 5":      fakeEmbeddings(numbered(1), 4),
		"NaN":                      {{Vector: []float32{1, 0, 0, 0, float32(math.NaN())}}},
	} {
		o, f := quiet(t, t.TempDir(), 0), newFake()
		f.edit = func(int, []Embedding) ([]Embedding, error) { return answer, nil }
		if _, err := Cached(f, o).Embed(t.Context(), []string{"a"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
		equal(t, "files", arrowFiles(t, o.Dir), nil)
	}
}

func TestCacheRefusesBadSettings(t *testing.T) {
	dir := t.TempDir()
	for want, e := range map[string]Embedder{
		"batch size -1": Cached(newFake(), CacheOptions{Dir: dir, Batch: -1}),
		"cache size -1": Cached(newFake(), CacheOptions{Dir: dir, MaxBytes: -1}),
		"0 dimensions":  Cached(&fake{}, CacheOptions{Dir: dir}),
	} {
		if _, err := e.Embed(t.Context(), []string{"a"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

func TestCacheWarnsOnceAndGoesOn(t *testing.T) {
	texts := numbered(6)
	var warnings []error
	o := CacheOptions{Dir: t.TempDir(), Batch: 2, Warn: func(err error) { warnings = append(warnings, err) }}
	missed(t, o, texts...)
	for _, path := range arrowFiles(t, o.Dir)[:2] {
		must(t, os.Truncate(path, 100))
	}
	equal(t, "misses after damage", len(missed(t, o, texts...)), 4)
	equal(t, "misses after repair", missed(t, o, texts...), nil)
	equal(t, "warnings of damage", len(warnings), 1)

	warnings, o.Dir = nil, arrowFiles(t, o.Dir)[0] // a file is no folder
	equal(t, "misses with a bad folder", missed(t, o, texts...), texts)
	equal(t, "warnings of a bad folder", len(warnings), 1)

	for _, name := range []string{"TRAITVEC_CACHE", "XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, "")
	}
	warnings, o.Dir = nil, ""
	equal(t, "misses with no folder", missed(t, o, texts...), texts)
	equal(t, "warnings of no folder", len(warnings), 1)
}

func TestCacheIsSafeForConcurrentUse(t *testing.T) {
	o, texts := quiet(t, t.TempDir(), 1), numbered(100)
	e := Cached(newFake(), o)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() { check(t, e, texts[i*20:][:40]...) })
	}
	group.Wait()
	equal(t, "misses", missed(t, o, texts...), nil)
}

func TestBatchLen(t *testing.T) {
	a, b, c := strings.Repeat("a", 100), strings.Repeat("b", 100), strings.Repeat("c", 100)
	for name, test := range map[string]struct {
		texts        []string
		budget, want int
	}{
		"one text":               {[]string{a}, 10, 1},
		"at least two":           {[]string{a, b, c}, 10, 2},
		"by bytes":               {numbered(100), 90, 10},
		"keeps a pair together":  {[]string{a, b + "1", b + "2", c}, 10, 3},
		"takes a last pair":      {[]string{a, b + "1", b + "2"}, 10, 3},
		"cuts where least parts": {[]string{a + a + "1", a + a + "2", a + a + "3", a + b + "1", a + b + "2", a + b + "3"}, 10, 3},
	} {
		equal(t, name, batchLen(test.texts, test.budget), test.want)
	}
}
