package yamlfile

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

var repeat = strings.Repeat

// numbered fills in a format with each number from 1 to n, and the one before it.
func numbered(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1, i)
	}
	return b.String()
}

func TestRead(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "<nil>",
		"# nothing\n---\n":                     "<nil>",
		"%YAML 1.2\n---\na: 1\n...\n---\n":     "map[a:1]",
		"a: &x\n- 1\nb: &y\n  - *x\n":          "map[a:[1] b:[[1]]]",
		"---\n---\na: 1\n":                     "map[a:1]",
		"a: |\n  ---\n  # b\n":                 "map[a:---\n# b\n]",
		"a: &x {k: 1}\nb: {<<: *x}\nc: [*x]\n": "map[a:map[k:1] b:map[k:1] c:[map[k:1]]]",
		"- &x {k: 1}\n- &y {<<: *x}\n- &x {k: 2}\n- {<<: *y}\n- *x\n": "[map[k:1] map[k:1] map[k:2] map[k:1] map[k:2]]",

		"a: 1\n---\n---\nb: 2\n": "f:4: more than one YAML document; keep one in a file",
		"a: 1\nb: [*.png]\n":     `f:2: the alias "*.png" has no anchor before it; quote a value that begins with *`,
		"a: 1\nb:\u00a02\n":      "f:2: a no-break space stands where YAML needs a plain one; type the space again",
		"a: &x [*x]\n":           `f:1: the alias "*x" has no anchor before it; quote a value that begins with *`,
	} {
		var got any
		if _, err := Read("f", text, &got, "keys"); err != nil {
			got = err
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q gives %v, want %s", text, got, want)
		}
	}
}

func TestLargeSuiteIsRead(t *testing.T) {
	var got struct{ Cases []map[string]any }
	text := "cases:\n" + numbered(2000, "- id: case%d\n  traces:\n  - runs/%d.jsonl\n  deterministic:\n    - require_fields: [a, b]\n  semantic: {rubric: r.md}\n")
	if _, err := Read("f", text, &got, ""); err != nil || len(got.Cases) != 2000 {
		t.Errorf("%d cases, %v", len(got.Cases), err)
	}
}

// Every byte that is allocated counts here, whether or not it is soon freed.
func TestRefusalsAreCheap(t *testing.T) {
	for _, c := range [][2]string{
		{"1 MiB", repeat("a", maxBytes+1)},
		{"punctuation", repeat("[", 200<<10)},
		{"32 levels", repeat("[", maxMarks)},
		{"32 levels", repeat("{a: ", maxMarks/2)},
		{"32 levels", repeat("- ", maxMarks) + "a"},
		{"32 levels", repeat("? ", maxMarks) + "a"},
		{"32 levels", repeat("!a &b ", maxMarks/2) + "a"},
		{"32 levels", numbered(40, "%*d:\n")},
		{"256 bytes", repeat("k", 1<<19) + ": [" + repeat("a,", 20_000) + "]"},
		{"256 bytes", "? " + repeat("k", 1<<19) + "\n: [" + repeat("a,", 20_000) + "]"},
		{"1000 keys", numbered(20_000, "k%d: %d\n")},
		{"no value", repeat("-\n", maxMarks/2)},
		{"aliases expand", "a0: &a0 [x]\n" + numbered(9, "a%[1]d: &a%[1]d ["+repeat("*a%[2]d,", 9)+"]\n")},
		{"aliases expand", "a0: &a0 {k: v}\n" + numbered(40, "a%[1]d: &a%[1]d {<<: [*a%[2]d, *a%[2]d]}\n")},
		{"aliases expand", "a: &a " + repeat("x", 1<<19) + "\nb: [" + repeat("*a,", 9000) + "]"},
		{"has no value", repeat("- !a\n", 16_000)},
		{"has no value", repeat("- &a\n", 16_000) + "- b"},
		{"blanks", `"a` + repeat("\t", 40_000) + `b"`},
		{"in a row", "a: " + repeat("<", 40_000)},
		{"reserved", repeat("@", maxBytes)},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Read("f", c[1], new(any), "")
		runtime.ReadMemStats(&after)
		if mb := (after.TotalAlloc - before.TotalAlloc) / 1e6; err == nil || !strings.Contains(err.Error(), c[0]) || mb >= 100 {
			t.Errorf("%.30q: %v after %d MB, want %q", c[1], err, mb, c[0])
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"name: a\nlist: [b, 'c']\nmap: {d: 0.5}\n", "list: &x\n- |\n  a\nany: *x\n", "? a\n: b\n", "<<: &m {name: a}\nany: [*m]",
		"list: !!str a", "list: !x\n", "map: !!map\n", "any: &a\n", "%TAG !! x\n---\n!!a b", "]: }", "\t- \"a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var v struct {
			Name string
			List []string
			Map  map[string]*float64
			Any  any
		}
		_, err := Read("f", text, &v, "keys")
		if refusal, ok := errors.AsType[*Error](err); err != nil && (!ok || refusal.File != "f" || refusal.Cause == "" || refusal.Remedy == "") {
			t.Errorf("the error %#v lacks its file, cause or remedy", err)
		}
	})
}
