package hub

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestCachedFilesNeedNoNetwork(t *testing.T) {
	for _, mirror := range []bool{false, true} {
		for _, revision := range []string{"", commit} {
			f := (&fake{mirror: mirror}).start(t)
			use := func() int {
				r := open(t, model, Options{Revision: revision})
				if r.Name != model || r.Revision != commit {
					t.Errorf("opened %s at %s", r.Name, r.Revision)
				}
				for file, text := range files {
					if got, want := fetch(t, r, file), f.path("snapshots", commit, file); got != want {
						t.Errorf("got %s, want %s", got, want)
					}
					if info, err := r.Stat(t.Context(), file); err != nil || info != (Info{int64(len(text)), sum(text), true}) {
						t.Errorf("Stat(%s) = %v, %v", file, info, err)
					}
				}
				if _, err := r.Fetch(t.Context(), "absent.json"); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("absent file: %v", err)
				}
				n, _ := f.seen()
				return n
			}
			if cold, warm := use(), use(); cold != warm {
				t.Errorf("%d requests with a warm cache", warm-cold)
			}
			t.Setenv("HF_HUB_OFFLINE", "1")
			use()
			_, err := os.Stat(f.path(".no_exist", commit, "absent.json"))
			must(t, err)
		}
	}
}

func TestStatLeavesWeightsAlone(t *testing.T) {
	f := new(fake).start(t)
	r := open(t, model, Options{})
	for file, text := range files {
		if info, err := r.Stat(t.Context(), file); err != nil || info != (Info{int64(len(text)), sum(text), file != weights}) {
			t.Errorf("Stat(%s) = %v, %v", file, info, err)
		}
	}
	if _, ranges := f.seen(); len(ranges) != 0 {
		t.Error("the weights were requested")
	}
	if n, err := r.FreeSpace(); err != nil || n <= 0 {
		t.Errorf("FreeSpace() = %d, %v", n, err)
	}
}

func TestOfflineMissIsNotAbsence(t *testing.T) {
	f := new(fake).start(t)
	open(t, model, Options{})
	before, _ := f.seen()
	t.Setenv("HF_HUB_OFFLINE", "true")
	_, err := open(t, model, Options{}).Fetch(t.Context(), weights)
	wantError(t, err, "HF_HUB_OFFLINE")
	if errors.Is(err, fs.ErrNotExist) {
		t.Error("an uncached file passes for an absent one")
	}
	_, err = Open(t.Context(), "owner/other", Options{})
	wantError(t, err, "HF_HUB_OFFLINE")
	if after, _ := f.seen(); after != before {
		t.Error("the network was used")
	}
}

func TestListOfFilesShowsAbsenceOffline(t *testing.T) {
	f := new(fake).start(t)
	open(t, model, Options{})
	t.Setenv("HF_HUB_OFFLINE", "1")
	const list = `"files":{"config.json":{"size":8,"blob_id":"0"}}}`
	for _, c := range []struct {
		tree, file string
		want       error
	}{
		{`{"format_version":1,` + list, "absent.json", fs.ErrNotExist},
		{`{"format_version":1,` + list, "config.json", ErrOffline},
		{`{"format_version":2,` + list, "absent.json", ErrOffline},
		{`{"format_version":1,`, "absent.json", ErrOffline},
	} {
		must(t, writeFile(f.path("trees", commit+".json"), c.tree))
		if _, err := open(t, model, Options{}).Fetch(t.Context(), c.file); !errors.Is(err, c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestFolderDoesNotShadowTheHub(t *testing.T) {
	new(fake).start(t)
	t.Chdir(t.TempDir())
	for _, dir := range []string{model, model + "@main", "owner/typo", "mine", "run@2"} {
		must(t, os.MkdirAll(dir, 0o777))
	}
	for _, c := range []struct {
		given, name string
		warns       bool
	}{
		{model + "@" + commit, model, false},
		{model + "@main", model, false},
		{model, "model", true},
		{"./" + model, "model", false},
		{"./" + model + "@main", "model@main", false},
		{"mine", "mine", false},
		{"run@2", "run@2", false},
	} {
		name, revision, _ := Split(c.given)
		warned := false
		r := open(t, name, Options{Revision: revision, Warn: func(error) { warned = true }})
		if r.Name != c.name || (r.Revision == commit) != (c.name == model) || warned != c.warns {
			t.Errorf("%s: opened %s at %q, warned %t", c.given, r.Name, r.Revision, warned)
		}
	}
	_, err := Open(t.Context(), "owner/typo", Options{Revision: commit})
	wantError(t, err, "give it as ./owner/typo")
}

func TestQuotaThatLastsTooLong(t *testing.T) {
	(&fake{storage: func(_ int, w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("RateLimit", `"resolvers";r=0;t=3599`)
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}}).start(t)
	_, err := open(t, model, Options{}).Fetch(t.Context(), weights)
	wantError(t, err, "a wait of 1h0m0s; try again later, or set HF_TOKEN")
}

func TestMirrorAtAnotherCommit(t *testing.T) {
	f := (&fake{mirror: true}).start(t)
	_, err := Open(t.Context(), model, Options{Revision: otherCommit})
	wantError(t, err, "only "+commit)

	must(t, os.MkdirAll(f.path("snapshots", otherCommit), 0o777))
	r := open(t, model, Options{Revision: otherCommit})
	for _, file := range []string{weights, "absent.json"} {
		_, err = r.Fetch(t.Context(), file)
		wantError(t, err, "only "+commit)
	}
}

func TestRenamedModelOnBusyHub(t *testing.T) {
	(&fake{busy: 7}).start(t)
	fetch(t, open(t, "old/name", Options{}), weights)
}

func TestOpenErrors(t *testing.T) {
	new(fake).start(t)
	for _, c := range []struct{ name, revision, want string }{
		{"./models/typo", "", "no such folder"},
		{"", "", "no such folder"},
		{"hub.go", "", "is a file"},
		{"owner/typo", "", "check the spelling"},
		{"owner/private", "", "HF_TOKEN"},
		{model, "v9", "at revision v9"},
		{model, "../x", "not a commit, branch or tag"},
	} {
		_, err := Open(t.Context(), c.name, Options{Revision: c.revision})
		wantError(t, err, c.want)
	}
	t.Setenv("HF_ENDPOINT", "no scheme")
	_, err := Open(t.Context(), model, Options{})
	wantError(t, err, "HF_ENDPOINT")
}

func TestCacheLocation(t *testing.T) {
	home := filepath.Dir(isolate(t))
	t.Setenv("HF_HOME", "")
	for _, c := range []struct{ name, value, want string }{
		{"XDG_CACHE_HOME", "", ".cache/huggingface/hub"},
		{"XDG_CACHE_HOME", home, "huggingface/hub"},
		{"HF_HOME", "~/a", "a/hub"},
		{"HF_HUB_CACHE", filepath.Join(home, "b"), "b"},
	} {
		t.Setenv(c.name, c.value)
		if got, err := newCache(model); err != nil || got.root != filepath.Join(home, c.want) {
			t.Errorf("%s=%s: got %s, %v", c.name, c.value, got.root, err)
		}
	}
}

func TestFolder(t *testing.T) {
	isolate(t)
	dir := filepath.Join(t.TempDir(), "mine")
	path := filepath.Join(dir, weights)
	must(t, writeFile(path, files[weights]))
	r := open(t, dir+"/", Options{Revision: commit})
	if r.Name != "mine" || r.Revision != "" || fetch(t, r, weights) != path {
		t.Errorf("opened %+v", r)
	}
	if _, err := r.Fetch(t.Context(), "absent.json"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("absent file: %v", err)
	}
	_, err := r.Fetch(t.Context(), "../mine/"+weights)
	wantError(t, err, "not a path inside the model")

	// The hash is remembered for as long as the size and time stay the same.
	for _, c := range []struct {
		text   string
		mtime  int64
		hashOf string
	}{{"aa", 100, "aa"}, {"bb", 100, "aa"}, {"bb", 200, "bb"}, {"ccc", 200, "ccc"}} {
		must(t, writeFile(path, c.text))
		must(t, os.Chtimes(path, time.Time{}, time.Unix(c.mtime, 0)))
		if info, err := r.Stat(t.Context(), weights); err != nil || info.SHA256 != sum(c.hashOf) {
			t.Errorf("%v: got %v, %v", c, info, err)
		}
	}
}
