//go:build integration

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const steps = "Fill the kettle.\nBoil the water.\nWarm the pot.\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sources builds a pairs file and a repository whose second commit renames and
// changes one skill, modifies another and adds a third. It returns that commit.
func sources(t *testing.T) (clone, commit, pairs string) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	clone = t.TempDir()
	do := func(args ...string) string {
		out, err := git(t.Context(), clone, append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		must(t, err)
		return strings.TrimSpace(out)
	}
	save := func(skills map[string]string) {
		for name, text := range skills {
			must(t, os.MkdirAll(filepath.Join(clone, name), 0o755))
			must(t, os.WriteFile(filepath.Join(clone, name, "SKILL.md"), []byte(text), 0o644))
		}
		do("add", ".")
		do("commit", "-m", "Save")
	}
	do("init")
	save(map[string]string{"brew": steps, "toast": "Slice.\n"})
	do("mv", "brew", "tea")
	save(map[string]string{"tea": steps + "Pour.\n", "toast": "Butter.\n", "jam": "Stir.\n"})

	pairs = filepath.Join(t.TempDir(), "pairs.jsonl")
	must(t, os.WriteFile(pairs, []byte(`{"id":"soup@1","before":"Chop.","after":"Simmer."}`), 0o644))
	return clone, do("rev-parse", "HEAD"), pairs
}

const soupLabel = header + "\nawesome-copilot,soup@1,soup,development,-0.5\n"

func TestJoin(t *testing.T) {
	clone, commit, pairs := sources(t)
	tea, toast := commit+":tea/SKILL.md", commit+":toast/SKILL.md"
	labels := soupLabel + "superpowers," + tea + ",tea,test,0.3\nsuperpowers," + toast + ",toast,development,0\n"
	out := filepath.Join(t.TempDir(), "out")
	must(t, run(t.Context(), labels, clone, pairs, out))

	const row = `{"id":%q,"group":%q,"kind":%q,"before":%q,"after":%q,"label":%v}` + "\n"
	for name, want := range map[string]string{
		"development.jsonl": fmt.Sprintf(row, "soup@1", "soup", copilot, "Chop.", "Simmer.", -0.5) +
			fmt.Sprintf(row, toast, "toast", superpowers, "Slice.\n", "Butter.\n", 0),
		"test.jsonl": fmt.Sprintf(row, tea, "tea", superpowers, steps, steps+"Pour.\n", 0.3),
	} {
		got, err := os.ReadFile(filepath.Join(out, name))
		must(t, err)
		if string(got) != want {
			t.Errorf("%s:\n%swant:\n%s", name, got, want)
		}
	}
}

func TestAnythingMissingIsAnError(t *testing.T) {
	clone, commit, pairs := sources(t)
	with := func(id string) string { return soupLabel + "superpowers," + id + ",tea,test,0\n" }
	for name, c := range map[string]struct{ labels, want string }{
		"commit":       {with(strings.Repeat("1", 40) + ":tea/SKILL.md"), "git diff-tree"},
		"file":         {with(commit + ":cake/SKILL.md"), "does not modify"},
		"earlier text": {with(commit + ":jam/SKILL.md"), "does not modify"},
		"pair":         {soupLabel + "awesome-copilot,soup@2,soup,development,0\n", `no edit "soup@2"`},
		"label":        {header, `no label for ["soup@1"]`},
	} {
		out := filepath.Join(t.TempDir(), "out")
		if err := run(t.Context(), c.labels, clone, pairs, out); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("missing %s: error %v, want %q", name, err, c.want)
		}
		if _, err := os.Stat(out); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("missing %s: the output folder was created", name)
		}
	}
}
