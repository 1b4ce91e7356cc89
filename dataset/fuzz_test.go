package dataset

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEdits(f *testing.F) {
	f.Add("one\ntwo\nthree", `[{"line":0,"insert":"a"},{"line":2,"through":3,"replace":""}]`)
	f.Add("é one\n", `[{"find":"one","insert":"b"},{"find":"é","replace":"c\r\n"}]`)
	f.Add("", `[{"line":-1,"replace":"a"},{"find":""},null]`)
	f.Fuzz(func(t *testing.T, base, list string) {
		edits, err := parseEdits(list)
		if err != nil || !utf8.ValidString(base) {
			return
		}
		text, err := applyEdits(base, edits)
		if err != nil {
			return
		}
		if !utf8.ValidString(text) || len(edits) == 0 && text != base {
			t.Errorf("got %q", text)
		}
		for _, e := range edits {
			for _, added := range []*string{e.Insert, e.Replace} {
				if added != nil && !strings.Contains(text+"\n", *added) {
					t.Errorf("%q lacks %q", text, *added)
				}
			}
		}
	})
}

func FuzzSplitters(f *testing.F) {
	for _, seed := range []string{
		"---\nname: a\n---\n# Step 1: Go\nNever:\n- Ask, e.g. Dr. X. It is fine.\n  1. [ ] b\n", "| a | b |\n|---|---|\n| 1 | 2 |\n",
		"```sh\n# note\nrm x\n", "> a\u200b\u200bb\U000e0068。次\n\n-\n<!-- c -->\n#\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		text, err := Decode("f", []byte(raw))
		if err != nil {
			return
		}
		for _, split := range []func(string) []Passage{Passages, PassagesInContext} {
			line, passages := 1, split(text)
			for _, p := range passages {
				if p.Line < line || p.Line > 1+strings.Count(text, "\n") || p.Text == "" || !utf8.ValidString(p.Reading()) {
					t.Errorf("%+v follows line %d", p, line)
				}
				line = p.Line
			}
			if changes := Compare(passages, split(text)); len(changes) > 0 {
				t.Errorf("the text differs from itself by %+v", changes)
			}
		}
	})
}
