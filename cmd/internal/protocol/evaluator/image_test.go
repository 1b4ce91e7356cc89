//go:build linux

package evaluator

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
)

// staticProgram is the header of one, which is all that Push reads.
func staticProgram(t *testing.T) string {
	t.Helper()
	machine := map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}[runtime.GOARCH]
	header, err := binary.Append(nil, binary.LittleEndian, elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Machine: uint16(machine), Version: 1})
	must(t, err)
	path := filepath.Join(t.TempDir(), "program")
	must(t, os.WriteFile(path, header, 0o600))
	return path
}

// memoryRegistry replaces the first of spoil's two strings by the second in what it serves.
func memoryRegistry(t *testing.T) (repository string, spoil *atomic.Pointer[[2]string]) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	honest, spoil := registry.New(registry.Logger(log.New(io.Discard, "", 0))), &atomic.Pointer[[2]string]{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if change := spoil.Load(); change != nil {
			reply := httptest.NewRecorder()
			honest.ServeHTTP(reply, r)
			w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
			_, _ = io.WriteString(w, strings.Replace(reply.Body.String(), change[0], change[1], 1))
			return
		}
		honest.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/evaluator", spoil
}

func TestTheDigestDependsOnlyOnContents(t *testing.T) {
	repository, _ := memoryRegistry(t)
	first, err := Push(t.Context(), repository, staticProgram(t), tinyModel)
	must(t, err)
	copied := filepath.Join(t.TempDir(), "other-name")
	must(t, os.CopyFS(copied, os.DirFS(tinyModel)))
	must(t, os.WriteFile(filepath.Join(copied, "README.md"), nil, 0o600))
	second, err := Push(t.Context(), repository+":again", staticProgram(t), copied)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(copied, "1_Pooling", "config.json"), []byte("{}"), 0o600))
	third, err := Push(t.Context(), repository, staticProgram(t), copied)
	must(t, err)
	if first != second || first == third {
		t.Errorf("the same files gave %s and %s, and others %s", first, second, third)
	}

	_, err = Push(t.Context(), repository, "image.go", tinyModel)
	wantError(t, err, "CGO_ENABLED=0")
	_, err = Push(t.Context(), repository, staticProgram(t), t.TempDir())
	wantError(t, err, "holds no weights")
}

func TestPullKeepsOnlyWhatMatchesTheDigest(t *testing.T) {
	repository, spoil := memoryRegistry(t)
	image, err := Push(t.Context(), repository, staticProgram(t), tinyModel)
	must(t, err)
	ref, err := pinned(image)
	must(t, err)
	cache := t.TempDir()
	for _, change := range [][2]string{{`"schemaVersion":2`, `"schemaVersion": 2`}, {"Entrypoint", "entrypoint"}, {"max_seq_length", "MAX_seq_length"}} {
		spoil.Store(&change)
		_, err := pull(t.Context(), ref, cache)
		if left, _ := filepath.Glob(cache + "/*/*"); err == nil || len(left) > 0 {
			t.Fatalf("%q: got %v, and kept %v", change, err, left)
		}
	}
	spoil.Store(nil)
	root, err := pull(t.Context(), ref, cache)
	must(t, err)
	got, _ := os.ReadFile(root + "/model/model.safetensors")
	if want, err := os.ReadFile(tinyModel + "/model.safetensors"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the weights differ (%v)", err)
	}
	spoil.Store(&[2]string{"{", "no longer served"})
	_, err = pull(t.Context(), ref, cache)
	must(t, err)

	_, err = pinned(repository + ":latest")
	wantError(t, err, "not pinned")
}

func TestUnpackRefuses(t *testing.T) {
	for want, header := range map[string]tar.Header{
		"escapes":          {Name: "../outside"},
		"only plain files": {Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."},
		"over the limit":   {Name: "large", Size: 11},
	} {
		var archive bytes.Buffer
		must(t, tar.NewWriter(&archive).WriteHeader(&header))
		root, err := os.OpenRoot(t.TempDir())
		must(t, err)
		wantError(t, (&unpacker{root, 10, 10}).layer(&archive), want)
		must(t, root.Close())
	}
}

// The engines here are scripts that record their arguments. PATH holds nothing else.
func TestEngines(t *testing.T) {
	image := "registry.invalid/evaluator@sha256:" + strings.Repeat("a", 64)
	job, _ := tinyJob(t)
	for _, kind := range []string{protocol.Podman, protocol.Docker} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		t.Setenv("TMPDIR", dir)
		fake := func(name, script string) {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
		}
		fake("podman", "echo no engine >&2; exit 1")
		_, err := NewSandbox(t.Context(), Auto, dir)
		wantError(t, err, "no engine")

		fake(kind, `echo "$@" >"$0.args"; echo '{"backend":"local/1"}'`)
		s, err := NewSandbox(t.Context(), Auto, dir)
		must(t, err)
		out, err := s.Run(t.Context(), image, job)
		must(t, err)
		args, _ := os.ReadFile(filepath.Join(dir, kind+".args"))
		before, rest, _ := strings.Cut(string(args), dir+"/traitvec-job-")
		want := "run --rm --network=none --read-only --cap-drop=ALL --security-opt=no-new-privileges --log-driver=none --user=65534:65534 " +
			"--volume=/input:/input:ro,Z --entrypoint=/traitvec " + image + " evaluator run --model /model /input\n"
		if got := before + strings.TrimLeft(rest, "0123456789"); s.Kind != kind || got != want || out.Backend != "local/1" {
			t.Errorf("%s ran %s, and gave %+v", s.Kind, args, out)
		}

		fake(kind, `echo '{"note":"some text"}'`)
		_, err = s.Run(t.Context(), image, job)
		wantError(t, err, "not what traitvec writes")
		if left, _ := filepath.Glob(dir + "/traitvec-job-*"); len(left) > 0 {
			t.Errorf("the texts were left in %v", left)
		}
	}
}
