package embed

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const childDirVariable = "TRAITVEC_TEST_CHILD_CACHE"

// A child is the test binary, running the same test as its parent on a shared cache.
type child struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func startChild(t *testing.T, dir string) child {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childDirVariable+"="+dir)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	return child{cmd, in, bufio.NewReader(out)}
}

// await reads the child's next line, which must be a call of announce.
func (c child) await(t *testing.T) {
	t.Helper()
	if line, err := c.out.ReadString('\n'); line != "ready\n" {
		t.Fatalf("the child said %q, error %v", line, err)
	}
}

func announce() { fmt.Println("ready") }

// pause blocks a child until its parent closes its input.
func pause(t *testing.T) {
	_, err := io.Copy(io.Discard, os.Stdin)
	must(t, err)
}

func TestCacheUnderTwoProcesses(t *testing.T) {
	texts := numbered(200)
	if dir := os.Getenv(childDirVariable); dir != "" {
		announce()
		pause(t)
		for i := range texts {
			missed(t, quiet(t, dir, 1), texts[i/2], texts[i])
		}
		return
	}
	dir := t.TempDir()
	children := []child{startChild(t, dir), startChild(t, dir)}
	for _, c := range children {
		c.await(t)
	}
	for _, c := range children {
		must(t, c.in.Close())
	}
	for _, c := range children {
		said, err := io.ReadAll(c.out)
		must(t, err)
		if err := c.cmd.Wait(); err != nil || !strings.Contains(string(said), "PASS") {
			t.Errorf("child: %v\n%s", err, said)
		}
	}
	equal(t, "misses", missed(t, quiet(t, dir, 0), texts...), nil)
}

// The child is killed as it hands a batch to the cache, so the kill lands
// around a write or a merge. No batch before that one may be lost.
func TestCacheSurvivesKill(t *testing.T) {
	texts := numbered(300)
	if dir := os.Getenv(childDirVariable); dir != "" {
		f := newFake()
		f.edit = func(_ int, out []Embedding) ([]Embedding, error) { announce(); return out, nil }
		check(t, Cached(f, quiet(t, dir, 1)), texts...)
		pause(t)
		return
	}
	for _, batches := range []int{2, 8, 17, 64} {
		dir := t.TempDir()
		c := startChild(t, dir)
		for range batches {
			c.await(t)
		}
		must(t, c.cmd.Process.Kill())
		if c.cmd.Wait() == nil {
			t.Fatal("the child was not killed")
		}
		o := quiet(t, dir, 0)
		equal(t, "misses among saved batches", missed(t, o, texts[:batches-1]...), nil)
		missed(t, o, texts...)
		equal(t, "misses after resuming", missed(t, o, texts...), nil)
	}
}
