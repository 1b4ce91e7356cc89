//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func want(t *testing.T, path, text string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != text {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, text)
	}
}

func TestModesAndLinksStay(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("a/b", 0o777), os.Symlink("a/b", "short"), os.Symlink("../f", "a/b/link"), os.Symlink("short/link", "first"))
	must(t, WriteBytes("first", []byte("through a dangling link")))
	want(t, "a/f", "through a dangling link")
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o750} {
		must(t, os.Chmod("a/f", mode), WriteBytes("first", []byte(mode.String())))
		want(t, "a/f", mode.String())
		if info, err := os.Stat("a/f"); err != nil || info.Mode() != mode {
			t.Errorf("got %v, %v, want the mode %v", info, err, mode)
		}
	}
}

func TestPipesAndDescriptorsAreStreamedTo(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("fifo", 0o600))
	fifo, errFIFO := os.OpenFile("fifo", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	r, w, errPipe := os.Pipe()
	log, errLog := os.Create("log")
	must(t, errFIFO, errPipe, errLog)
	must(t, WriteBytes("fifo", []byte("piped")), WriteBytes(fmt.Sprint("/dev/fd/", w.Fd()), []byte("piped")), w.Close())
	for _, pipe := range []*os.File{fifo, r} {
		if got, err := io.ReadAll(pipe); errors.Join(err, pipe.Close()) != nil || string(got) != "piped" {
			t.Errorf("%s gave %q, %v", pipe.Name(), got, err)
		}
	}

	_, errBefore := log.WriteString("one ")
	must(t, os.Symlink(fmt.Sprint("/dev/fd/", log.Fd()), "stdout"), WriteBytes("stdout", []byte("two ")))
	_, errAfter := log.WriteString("three")
	must(t, errBefore, errAfter, log.Close())
	want(t, "log", "one two three")
}

func TestOneFailureReplacesNone(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, WriteBytes("good", []byte("old")), os.Mkdir("folder", 0o777), os.Symlink("loop", "loop"))
	empty := func(io.Writer) error { return nil }
	for _, bad := range []string{"folder", "loop", "absent/f", "good/f"} {
		err := WriteAll(File{"good", empty}, File{bad, empty})
		if err == nil || !strings.HasPrefix(err.Error(), bad+": ") || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("%s: got %v", bad, err)
		}
		want(t, "good", "old")
	}
	if entries, err := os.ReadDir("."); err != nil || len(entries) != 3 {
		t.Errorf("the folder holds %v (%v), want no temporary file", entries, err)
	}
}
