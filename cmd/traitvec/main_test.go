package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"traitvec": main}) }

// scripts runs each script in dir, with $ROOT naming the repository and a cache of its own.
func scripts(t *testing.T, dir string, setup func(*testscript.Env)) {
	t.Helper()
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("TRAITVEC_CACHE", filepath.Join(env.WorkDir, ".cache"))
			setup(env)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command "exits STATUS ARGS...", which runs traitvec.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("traitvec", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

func TestScripts(t *testing.T) {
	scripts(t, "testdata/script", func(env *testscript.Env) {
		env.Setenv("HF_HUB_OFFLINE", "1")
		env.Setenv("TRAITVEC_MODEL", filepath.Join(env.Getenv("ROOT"), "testdata/models/tiny-mpnet"))
	})
}
