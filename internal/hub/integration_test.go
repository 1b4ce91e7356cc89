//go:build integration

package hub

import (
	"errors"
	"io/fs"
	"os"
	"testing"
)

func TestRealHub(t *testing.T) {
	const name = "sentence-transformers/all-MiniLM-L6-v2"
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	r := open(t, name, Options{})
	published, err := r.Stat(t.Context(), weights)
	must(t, err)
	if published.Local || published.Size < 80e6 {
		t.Errorf("before the download: %+v", published)
	}
	for _, offline := range []string{"0", "1"} {
		t.Setenv("HF_HUB_OFFLINE", offline)
		r = open(t, name, Options{Revision: r.Revision})
		for file := range files {
			path, err := r.Fetch(t.Context(), file)
			must(t, err)
			data, err := os.ReadFile(path)
			must(t, err)
			info, err := r.Stat(t.Context(), file)
			must(t, err)
			if info != (Info{int64(len(data)), sum(string(data)), true}) || file == weights && info.SHA256 != published.SHA256 {
				t.Errorf("%s: %+v does not describe its %d bytes", file, info, len(data))
			}
		}
		if _, err := r.Fetch(t.Context(), "absent.json"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("absent file: %v", err)
		}
	}
}
