package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/behavior/verdict"
)

const valid = `suite: s
behavior: ask
command: [agent]
cases:
  - id: a
    fixture: f.json
    repetitions: 5
    deterministic:
      - no_side_effect_before_event: ok
      - require_fields: [x]
    semantic:
      rubric: r.md
      verdicts: [true, false, na]
  - id: b
    traces: ["*.json"]
    deterministic:
      - forbidden_tools_before_event: [y]
    expected: true
release:
  must_pass: [a, b]
  max_false_rate: 0
  max_inconclusive_rate: 0.05
`

func load(t *testing.T, text string) (*Suite, error) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "[odd]")
	if err := os.CopyFS(dir, fstest.MapFS{
		".agents/behaviors/ask/BEHAVIOR.md": {Data: []byte("---\nname: ask\ndescription: Ask.\n---\nAsk.\n")},
		"t/s.yaml":                          {Data: []byte(text)}, "t/f.json": {}, "t/r.md": {Data: []byte("Be good.")},
	}); err != nil {
		t.Fatal(err)
	}
	return Load(filepath.Join(dir, "t", "s.yaml"))
}

func TestLoad(t *testing.T) {
	s, err := load(t, "\uFEFF"+strings.ReplaceAll(valid, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	a, b := s.Cases[0], s.Cases[1]
	if a.Command[0] != "agent" || *a.Repetitions != 5 || a.Timeout != 10*time.Minute || a.Semantic.Rubric != "Be good." ||
		b.Command != nil || b.Traces[0] != a.Fixture || b.Expected != verdict.True || s.Release.MaxInconclusiveRate != 0.05 {
		t.Errorf("%+v", s)
	}
}

func TestErrorsCiteTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{valid, "", ":1: suite needs a name"},
		{"behavior: ask", "behavior: tell", ":2: no .agents/behaviors/tell"},
		{"command: [agent]", "", ":5: a needs either traces"},
		{"command: [agent]", "command: agent --fast", ":3: "},
		{"id: a", "id: ../a", ":5: each case needs an id"},
		{"f.json", "g.json", ":6: fixture:"},
		{"repetitions: 5", "repeats: 5", `:7: unknown field "repeats"`},
		{"repetitions: 5", "repetitions: 0", ":7: repetitions must be"},
		{"repetitions: 5", "timeout: soon", "soon"},
		{"require_fields", "need_fields", `:10: unknown field "need_fields"`},
		{"[x]", "", ":10: an entry needs one check"},
		{"[x]", "[]", ":10: require_fields is empty"},
		{"[x]", "[x]\n        event: e", ":10: event goes only with"},
		{"r.md", "f.json", ":12: rubric must name a file"},
		{"true, false, na", "true, maybe", ":13: verdicts must be"},
		{"id: b", "id: a", ":14: each case needs an id of its own"},
		{"*.json", "*.jsonl", ":15: no file matches"},
		{"expected: true", "expected: pass", ":18: expected must be"},
		{"expected: true", "repetitions: 2", ":18: repetitions is 2, but the traces number 1"},
		{"[a, b]", "[a, c]", `:20: no case has the id "c"`},
		{"0.05", "5", ":22: max_inconclusive_rate must be"},
		{"max_false_rate", "max_inconclusive_rate", ":22: "},
		{"release:", "---\nrelease:", "more than one YAML document"},
	} {
		if _, err := load(t, strings.Replace(valid, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v, want %s", c[1], err, c[2])
		}
	}
}
