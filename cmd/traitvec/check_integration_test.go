//go:build integration

package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// These scripts need git, and use the tiny model.
func TestGateScripts(t *testing.T) {
	scripts(t, "testdata/gate", func(env *testscript.Env) {
		env.Setenv("HF_HUB_OFFLINE", "1")
		env.Setenv("TRAITVEC_MODEL", filepath.Join(env.Getenv("ROOT"), "testdata/models/tiny-mpnet"))
		env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
		env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
		for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
			env.Setenv(role+"_NAME", "test")
			env.Setenv(role+"_EMAIL", "test@example.com")
		}
	})
}
