package model

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/internal/hub"
)

// A whole download by another client has the files, and no record of those that the model lacks.
func TestSnapshotOpensOffline(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	commit := strings.Repeat("1", 40)
	for name, want := range map[string]error{"tiny-qwen3": nil, "tiny-mpnet": hub.ErrOffline} {
		dir, err := hub.Snapshot("owner/"+name, commit)
		if err == nil {
			err = errors.Join(os.CopyFS(dir, os.DirFS("../../../testdata/models/"+name)), os.RemoveAll(filepath.Join(dir, "sentence_bert_config.json")))
		}
		if err != nil {
			t.Fatal(err)
		}
		m, err := Open(t.Context(), "owner/"+name, hub.Options{Revision: commit})
		if !errors.Is(err, want) {
			t.Fatalf("%s: got %v, want %v", name, err, want)
		}
		if want == nil {
			if shards, err := m.Shards(t.Context()); err != nil || len(shards) != 2 || m.Context != 1024 {
				t.Errorf("%s: shards %v, context %d, %v", name, shards, m.Context, err)
			}
		}
	}
}
