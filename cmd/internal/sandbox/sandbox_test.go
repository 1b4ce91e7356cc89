//go:build linux

package sandbox

import (
	"archive/tar"
	"bytes"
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

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// servedImage holds the file "note". Its registry replaces the first of spoil's two strings by the second in what it serves.
func servedImage(t *testing.T, note string) (ref name.Digest, spoil *atomic.Pointer[[2]string]) {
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

	var archive bytes.Buffer
	out := tar.NewWriter(&archive)
	must(t, out.WriteHeader(&tar.Header{Name: "note", Mode: 0o644, Size: int64(len(note))}))
	_, err := io.WriteString(out, note)
	must(t, err)
	must(t, out.Close())
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: runtime.GOOS, Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}})
	must(t, err)
	image, err = mutate.AppendLayers(image, static.NewLayer(archive.Bytes(), types.DockerUncompressedLayer))
	must(t, err)
	digest, err := image.Digest()
	must(t, err)
	ref, err = pinned(server.Listener.Addr().String() + "/image@" + digest.String())
	must(t, err)
	must(t, remote.Write(ref, image))
	return ref, spoil
}

func TestPullKeepsOnlyWhatMatchesTheDigest(t *testing.T) {
	ref, spoil := servedImage(t, "some text")
	cache := t.TempDir()
	for _, change := range [][2]string{{`"schemaVersion":2`, `"schemaVersion": 2`}, {"rootfs", "ROOTFS"}, {"some text", "SOME text"}} {
		spoil.Store(&change)
		_, err := pull(t.Context(), ref, cache)
		if left, _ := filepath.Glob(cache + "/*/*"); err == nil || len(left) > 0 {
			t.Fatalf("%q: got %v, and kept %v", change, err, left)
		}
	}
	spoil.Store(nil)
	root, err := pull(t.Context(), ref, cache)
	must(t, err)
	if got, err := os.ReadFile(root + "/note"); string(got) != "some text" {
		t.Errorf("got %q, %v", got, err)
	}
	spoil.Store(&[2]string{"{", "no longer served"})
	_, err = pull(t.Context(), ref, cache)
	must(t, err)

	_, err = pinned(ref.Context().Name() + ":latest")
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
	p := Program{Image: "registry.invalid/image@sha256:" + strings.Repeat("a", 64), Args: []string{"/program", "go"}, Input: map[string][]byte{"note": nil}, MaxOutput: 5}
	for kind, own := range map[string]string{Podman: "--read-only-tmpfs=false --http-proxy=false ", Docker: ""} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		t.Setenv("TMPDIR", dir)
		fake := func(name, script string) {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
		}
		fake("podman", "echo no engine >&2; exit 1")
		_, err := New(t.Context(), Auto, dir)
		wantError(t, err, "no engine")

		fake(kind, `echo "$@" >"$0.args"; echo done`)
		s, err := New(t.Context(), Auto, dir)
		must(t, err)
		out, err := s.Run(t.Context(), p)
		must(t, err)
		args, _ := os.ReadFile(filepath.Join(dir, kind+".args"))
		before, rest, _ := strings.Cut(string(args), dir+"/traitvec-job-")
		want := "run --rm --network=none --read-only --cap-drop=ALL --security-opt=no-new-privileges --log-driver=none " + own +
			"--user=65534:65534 --volume=/input:/input:ro,Z --entrypoint=/program " + p.Image + " go\n"
		if got := before + strings.TrimLeft(rest, "0123456789"); s.Kind != kind || got != want || string(out) != "done\n" {
			t.Errorf("%s ran %s, and gave %q", s.Kind, args, out)
		}

		fake(kind, "echo too long")
		_, err = s.Run(t.Context(), p)
		wantError(t, err, "over the limit of 5 bytes")
		if left, _ := filepath.Glob(dir + "/traitvec-job-*"); len(left) > 0 {
			t.Errorf("the input was left in %v", left)
		}
	}
}
