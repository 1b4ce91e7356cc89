package local

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
)

const petabyte = 1e15

// openHuge opens tiny-qwen3 from a hub that gives each of its two shards a size of one petabyte.
func openHuge(t *testing.T) *Embedder {
	t.Helper()
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.SplitN(r.URL.Path, "/", 6)[5] // after /owner/model/resolve/revision/
		w.Header().Set("X-Repo-Commit", strings.Repeat("1", 40))
		data, err := os.ReadFile("../../testdata/models/tiny-qwen3/" + name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		size := int64(len(data))
		if strings.HasSuffix(name, ".safetensors") {
			if size = petabyte; r.Method != http.MethodHead {
				t.Errorf("%s was downloaded", name)
			}
		}
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
		w.Header().Set("X-Linked-Size", strconv.FormatInt(size, 10))
		_, _ = w.Write(data)
	}))
	t.Cleanup(hub.Close)
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_TOKEN", "")
	e, err := Open(t.Context(), Options{Model: "owner/huge"})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestModelThatWillNotFitIsNotDownloaded(t *testing.T) {
	e := openHuge(t)
	refused := func(want string) {
		t.Helper()
		if _, err := e.Embed(t.Context(), []string{"a"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("owner/huge: the model's 2000000.0 GB do not fit in the")
	e.files.size = 1 // so that only the disk is too small
	refused("owner/huge: the download needs 2000000.0 GB, and the disk has")
}

func TestDownloadedModelThatWillNotFitGetsAWarning(t *testing.T) {
	f := openHuge(t).files
	f.missing = 0
	var warning error
	if err := f.checkRoom(func(err error) { warning = err }); err != nil || !strings.Contains(fmt.Sprint(warning), "of memory here") {
		t.Errorf("got the error %v, and the warning %v", err, warning)
	}
}
