//go:build linux

package evaluator

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/sandbox"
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

func memoryRegistry(t *testing.T) (repository string) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/evaluator"
}

func TestTheDigestDependsOnlyOnContents(t *testing.T) {
	repository := memoryRegistry(t)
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

// The engine here is a script that copies the job and gives a set answer. PATH holds nothing else.
func TestRunImage(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	job, _ := tinyJob(t)
	run := func(answer string) (Output, error) {
		script := `#!/bin/sh
echo "$@" >"$0.args"
for a; do case $a in --volume=*) a=${a#*=}; /bin/cp "${a%%:*}/job.json" "${0%/*}"; esac; done
echo '` + answer + "'"
		must(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(script), 0o700))
		s, err := sandbox.New(t.Context(), protocol.Docker, dir)
		must(t, err)
		return RunImage(t.Context(), s, "registry.invalid/evaluator@sha256:"+strings.Repeat("a", 64), job)
	}
	out, err := run(`{"backend":"local/1"}`)
	must(t, err)
	got, err := ReadJob(dir)
	must(t, err)
	args, _ := os.ReadFile(filepath.Join(dir, "docker.args"))
	if out.Backend != "local/1" || !reflect.DeepEqual(got, job) || !strings.HasSuffix(string(args), " evaluator run --model /model /input\n") {
		t.Errorf("ran %s on %+v, and got %+v", args, got, out)
	}
	_, err = run(`{"note":"some text"}`)
	wantError(t, err, "not what traitvec writes")
}

// A submission names its runtime by the sandbox's kind.
func TestTheProtocolKnowsEveryRuntime(t *testing.T) {
	if protocol.Podman != sandbox.Podman || protocol.Docker != sandbox.Docker || protocol.Bubblewrap != sandbox.Bubblewrap {
		t.Error("the names differ")
	}
}
