package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	file  = ".agents/behaviors/a/BEHAVIOR.md"
	start = "---\nname: a\ndescription: d\n"
	valid = start + "---\nBody.\n"
)

// project makes a new working folder with one file in it.
func project(t *testing.T, path, text string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// found gives the valid specs' names, then each diagnostic's code and line.
func found(t *testing.T, path string) string {
	t.Helper()
	specs, diagnostics, err := Discover(path)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, s := range specs {
		words = append(words, s.Name)
	}
	for _, d := range diagnostics {
		words = append(words, fmt.Sprintf("%s:%d", d.Code, d.Line))
	}
	return strings.Join(words, " ")
}

func TestFrontMatter(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF" + strings.ReplaceAll(valid, "\n", " \r\n"):                   "a",
		start + "license: MIT\nmetadata: {1: x}\nother: [1]\n---":             "a",
		"---\nname: a\ndescription: " + strings.Repeat("😀", 1024) + "\n---\n": "a",
		"---\nname: a\ndescription: " + strings.Repeat("x", 1025) + "\n---\n": "description-too-long:3",
		"---\nname: " + strings.Repeat("a", 65) + "\ndescription: d\n---\n":   "name-too-long:2 name-directory-mismatch:2",
		"":                             "frontmatter-missing:1",
		"\n" + valid:                   "frontmatter-missing:1",
		start:                          "frontmatter-unclosed:1",
		"---\n---\n":                   "frontmatter-not-mapping:2",
		"---\n# a\n---\n":              "frontmatter-not-mapping:2",
		"---\n- a\n---\n":              "frontmatter-not-mapping:2",
		start + "name: a\n---\n":       "frontmatter-parse-error:4",
		start + "x: y: z\n---\n":       "frontmatter-parse-error:4",
		start + "x: *nowhere\n---\n":   "frontmatter-parse-error:4",
		start + "x: !odd y\n---\n":     "a frontmatter-parse-warning:4",
		start + "metadata: [1]\n---\n": "metadata-invalid:4",
		start + "metadata:\n---\n":     "metadata-invalid:4",
		start + strings.Repeat("\n", maxFrontMatter) + "---\n": "frontmatter-parse-error:1",
		"---\n\nname: 1\n---\n":                                "name-required:3 description-required:1",
		"---\ndescription: ' '\nname: A--b\n---\n":             "name-invalid:3 name-directory-mismatch:3 description-required:2",
	} {
		project(t, file, text)
		if got := found(t, "."); got != want {
			t.Errorf("%.80q: got %q, want %q", text, got, want)
		}
	}
}

func TestPaths(t *testing.T) {
	for _, c := range []struct{ file, path, want string }{
		{file, ".agents/behaviors/", "a"},
		{file, ".agents/behaviors/a", "a"},
		{file, file, "a"},
		{file, "nowhere", "path-missing:0"},
		{"x", ".", "behaviors-directory-missing:0"},
		{".agents/behaviors", ".", "behaviors-path-not-directory:0"},
		{".agents/behaviors/README.md", ".", "behavior-entry-not-directory:0"},
		{".agents/behaviors/a/x", ".", "behavior-file-missing:0"},
		{".agents/behaviors/a/behavior.md", ".", "behavior-file-missing:0"},
		{".agents/behaviors/a/x", ".agents/behaviors/a/x", "behavior-file-name-invalid:0"},
		{"a/BEHAVIOR.md", "a", "behavior-directory-location-invalid:0"},
		{file, os.DevNull, "path-not-supported:0"},
	} {
		project(t, c.file, valid)
		if got := found(t, c.path); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLoad(t *testing.T) {
	project(t, file, valid)
	t.Chdir(filepath.Dir(file))
	if s, err := Load("."); err != nil || s != (Spec{"a", "d", "BEHAVIOR.md", "Body.\n"}) {
		t.Errorf("got %+v, %v", s, err)
	}
	project(t, file, start)
	if _, err := Load(file); !strings.Contains(fmt.Sprint(err), "BEHAVIOR.md:1: error: the front matter does not end") {
		t.Errorf("got %v", err)
	}
}
