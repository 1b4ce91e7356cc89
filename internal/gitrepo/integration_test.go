//go:build integration

package gitrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// repository commits each text in turn as the file "a[b]", and changes "ab", which that name matches as a pattern.
func repository(t *testing.T, texts ...string) string {
	t.Helper()
	dir := t.TempDir()
	git := func(args string) {
		cmd := exec.CommandContext(t.Context(), "git", strings.Fields("-c user.name=A -c user.email=a@example.com "+args)...)
		cmd.Dir, cmd.Env = dir, append(environment(dir), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("init")
	for _, text := range texts {
		for name, text := range map[string]string{"a[b]": text, "ab": "beside " + text} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		git("add .")
		git("commit --allow-empty -m " + text)
	}
	return dir
}

func open(t *testing.T, dir string) (*Repo, []LogEntry) {
	t.Helper()
	r, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	head, _ := r.Commit("HEAD")
	log, err := r.Log(head)
	if err != nil {
		t.Fatal(err)
	}
	return r, log
}

func TestANamedRepositoryIsReadInsideAnothersHook(t *testing.T) {
	hooked, named := repository(t, "hooked"), repository(t, "named")
	t.Setenv("GIT_DIR", filepath.Join(hooked, ".git"))
	t.Chdir(hooked)
	for dir, want := range map[string]string{named: "named", ".": "hooked"} {
		if _, log := open(t, dir); log[0].Subject != want {
			t.Errorf("%s: read %q, want %q", dir, log[0].Subject, want)
		}
	}
}

func TestVersions(t *testing.T) {
	r, log := open(t, repository(t, "0", "1", "2", "2", "1"))
	if len(log) != 5 || len(log[3].Changes) > 0 || !log[0].Changes[0].Added {
		t.Fatalf("the log is %+v", log)
	}
	got, err := r.Versions(log[0].ID, "a[b]")
	if want := []string{log[1].Changes[0].ID, log[2].Changes[0].ID}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
