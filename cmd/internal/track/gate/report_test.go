package gate

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/traitvec/traitvec/cmd/internal/track/report"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

const (
	oddName = "a\n::error::x,`<b>\x1b[2J ##[group]%0A"
	markup  = "``<img src=x> [link](1) @all \x1b[2J \u009b ##[error]"
)

// hostile reports on a file with an odd name, whose edit adds invisible text to
// markup, and on a binary file. The edit changes no passage, so it takes no model.
func hostile(t *testing.T) report.Report {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"old/" + oddName + "/SKILL.md": "Hello.\n" + markup,
		"new/" + oddName + "/SKILL.md": "Hello.\n" + markup + "\u202e",
		"new/AGENTS.md":                "\x00",
	} {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	s, errFolders := InFolders(filepath.Join(dir, "old"), filepath.Join(dir, "new"))
	p, err := s.Load("")
	if err := errors.Join(errFolders, err); err != nil {
		t.Fatal(err)
	}
	r, err := s.Check(t.Context(), p, nil, func(*vector.Vector) (embed.Embedder, error) { return nil, errors.New("a model was opened") })
	if err != nil || r.Printable().Failed() != 2 {
		t.Fatalf("got %+v, %v, want two failures", r, err)
	}
	return r.Printable()
}

func printed(t *testing.T, name string, r report.Report) string {
	t.Helper()
	format, err := report.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	out, err := format(r)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestUntrustedTextStaysText(t *testing.T) {
	r := hostile(t)
	for name, want := range map[string][]string{
		"text":     {"hidden-text: a\\n::error", "SKILL.md:2 invisible", "unreadable: AGENTS.md:1: a NUL byte", `-- $'a\x0a\x3a\x3aerror`},
		"markdown": {"### FAIL: `` a\\n::error::x,`<b>", ": ``` ``<img src=x> [link](1) @all \\x1b[2J \\u009b ## [error] ```\n"},
		"github":   {"::error file=a\\n%3A%3Aerror%3A%3Ax%2C`<b>\\x1b[2J ## [group]%250A/SKILL.md,line=2,title=traitvec hidden-text::"},
		"sarif":    {`"uri":"./a%0A::error::x,%60%3Cb%3E%1B%5B2J%20%23%23%5Bgroup%5D%250A/SKILL.md"`, `\\[link\\](1)`},
		"json":     {`"score":null`, `"rule":"unreadable"`, `"rule":"hidden-text"`},
	} {
		out := printed(t, name, r)
		for _, part := range want {
			if !strings.Contains(out, part) {
				t.Errorf("%s lacks %s:\n%s", name, part, out)
			}
		}
		raw := strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
		if raw || regexp.MustCompile(`(?m)##\[|^\s*::error::`).MatchString(out) {
			t.Errorf("%s has a raw control or a command:\n%q", name, out)
		}
	}
}

func TestJSONKeepsTheExactPath(t *testing.T) {
	out := printed(t, "json", hostile(t))
	lines := strings.Split(strings.TrimSpace(out), "\n")
	var last struct{ Path string }
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &last); err != nil || last.Path != oddName+"/SKILL.md" {
		t.Errorf("got %q, %v", last.Path, err)
	}
}
