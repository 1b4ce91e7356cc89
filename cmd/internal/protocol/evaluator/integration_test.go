//go:build integration

package evaluator

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/sandbox"
)

// startRegistry runs Debian's docker-registry on loopback, and returns its address.
func startRegistry(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("DOCKER_CONFIG", dir)
	config := filepath.Join(dir, "config.yml")
	must(t, os.WriteFile(config, []byte("version: 0.1\nstorage: {filesystem: {rootdirectory: "+dir+"}}\nhttp: {addr: '127.0.0.1:0'}\n"), 0o600))
	cmd := exec.CommandContext(t.Context(), "docker-registry", "serve", config)
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := regexp.MustCompile(`listening on ([\d.:]+)`).FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return found[1]
		}
	}
	t.Fatal("docker-registry did not start")
	return ""
}

func TestARealRegistryAndBubblewrap(t *testing.T) {
	address := startRegistry(t)
	box, err := sandbox.New(t.Context(), sandbox.Bubblewrap, t.TempDir())
	must(t, err)
	run := func(source string, job Job) Output {
		program := filepath.Join(t.TempDir(), "program")
		build := exec.CommandContext(t.Context(), "go", "build", "-o", program, source)
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		must(t, build.Run())
		image, err := Push(t.Context(), address+"/traitvec/evaluator", program, tinyModel)
		must(t, err)
		out, err := RunImage(t.Context(), box, image, job)
		must(t, err)
		return out
	}

	job, e := tinyJob(t)
	want, err := job.Run(t.Context(), e)
	must(t, err)
	if got := run("../../../../cmd/traitvec", job); !reflect.DeepEqual(got, want) {
		t.Error("the image's vectors are not those of this process")
	}

	t.Setenv("TRAITVEC_TOKEN", "not for the evaluator")
	outside := filepath.Join(t.TempDir(), "outside")
	must(t, os.WriteFile(outside, nil, 0o644))
	if got := run("./testdata/confined", Job{Edits: []Edit{{address, outside}}}).Backend; strings.Count(got, "=false") != 4 {
		t.Errorf("the evaluator is not confined: %s", got)
	}
}
