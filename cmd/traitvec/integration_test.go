//go:build integration

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// These scripts use the published models, through the user's own hub cache.
func TestScriptsOnPublishedModels(t *testing.T) {
	home, err := os.UserHomeDir()
	if err != nil {
		t.Fatal(err)
	}
	scripts(t, "testdata/integration", func(env *testscript.Env) {
		env.Setenv("HF_HOME", filepath.Join(home, ".cache", "huggingface"))
		for _, variable := range os.Environ() {
			if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HF_") || strings.HasPrefix(name, "SSL_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
				env.Setenv(name, value)
			}
		}
	})
}

func TestScriptsOnTheCorpus(t *testing.T) {
	corpus, err := filepath.Abs("../../../shared/corpus")
	if _, missing := os.Stat(corpus); err != nil || missing != nil {
		t.Skip("needs ../shared")
	}
	scripts(t, "testdata/corpus", func(env *testscript.Env) { env.Setenv("CORPUS", corpus) })
}
