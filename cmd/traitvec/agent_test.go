package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// These scripts share a server with the toy trait, and the agents 0 and 1.
func TestAgentScripts(t *testing.T) {
	dir := t.TempDir()
	model, db, toy := filepath.Join("testdata", "models", "tiny-mpnet"), filepath.Join(dir, "db"), filepath.Join(dir, "toy")
	train := exec.Command("traitvec", "train", "testdata/toy", "--model", model, "-o", toy)
	train.Dir, train.Env = "../..", append(os.Environ(), "TRAITVEC_CACHE="+dir)
	if out, err := train.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	_, tokens := issueTokens(t, db, 2)
	server := startServer(t, db, "--trait", toy, "--rate", "1000")
	scripts(t, "testdata/agent", func(env *testscript.Env) {
		env.Setenv("HF_HUB_OFFLINE", "1")
		env.Setenv("TRAITVEC_MODEL", filepath.Join(env.Getenv("ROOT"), model))
		env.Setenv("TRAITVEC_URL", server.url)
		env.Setenv("TRAITVEC_TOKEN", tokens[0])
		if err := os.WriteFile(filepath.Join(env.WorkDir, "1.token"), []byte("\uFEFF"+tokens[1]+"\r\n"), 0o600); err != nil {
			t.Error(err)
		}
	})
}
