package snapshot

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/traitvec/traitvec/cmd/internal/protocol/agent"
)

func TestFoldersAndRevisionsReadAlike(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.CopyFS(dir, fstest.MapFS{
		"AGENTS.md": {Data: []byte("\uFEFFone\r\n")}, "SOUL.md": {Data: []byte{0}},
		"MEMORY.md": {}, "main.go": {}, ".traitvec.yaml": {Data: []byte("exclude: [MEMORY.md]")},
	}))
	folder, err := Read(t.Context(), "", dir)
	must(err)
	want := agent.File{Text: "one\n", Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("one\n")))}
	if len(folder) != 2 || folder["AGENTS.md"] != want || !strings.Contains(folder["SOUL.md"].Unreadable, "NUL") {
		t.Errorf("got %+v", folder)
	}

	for _, args := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -m a"} {
		must(exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).Run())
	}
	must(os.WriteFile(filepath.Join(dir, "AGENTS.md"), []byte("two\n"), 0o600))
	revision, err := Read(t.Context(), dir, "HEAD")
	must(err)
	if !reflect.DeepEqual(revision, folder) {
		t.Errorf("got %+v, want %+v", revision, folder)
	}
}
