package dataset

import (
	"testing"

	"github.com/traitvec/traitvec/internal/rows"
)

func applyEditList(base, list string) (string, error) {
	return editedSide(rows.Row{Cells: map[string]rows.Cell{"edits": {Value: list}}}, "edits", base)
}

func TestEdits(t *testing.T) {
	const base = "one\ntwo\nthree\n"
	for _, c := range [][3]string{
		{base, `[]`, base},
		{base, `[{"find":"tw","replace":"t"}]`, "one\nto\nthree\n"},
		{base, `[{"find":"two","replace":""}]`, "one\n\nthree\n"},
		{base, `[{"find":"ne\r\nt","insert":"x\r\ny"}]`, "one\ntwo\nx\ny\nthree\n"},
		{base, `[{"find":"one\n","insert":"x"}]`, "one\nx\ntwo\nthree\n"},
		{base, `[{"line":0,"insert":"x\n"}]`, "x\n\n" + base},
		{base, `[{"line":1,"through":2,"insert":"x"}]`, "one\ntwo\nx\nthree\n"},
		{base, `[{"line":2,"through":3,"replace":""}]`, "one\n"},
		{base, `[{"line":3,"replace":"z"},{"line":1,"replace":""},{"line":2,"insert":"x"},{"line":2,"insert":"y"}]`, "two\nx\ny\nz\n"},
		{"one", `[{"find":"one","insert":"x"}]`, "one\nx"},
		{"one\ntwo", `[{"line":2,"replace":"x"}]`, "one\nx"},
		{"", `[{"line":0,"insert":"x"}]`, "x\n"},
	} {
		got, err := applyEditList(c[0], c[1])
		if err != nil || got != c[2] {
			t.Errorf("%s on %q = %q, %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
}

func TestBadEdits(t *testing.T) {
	for list, want := range map[string]string{
		`add a line`:                                          "invalid JSON",
		`{"line":1,"insert":"x"}`:                             "unexpected object as the list",
		`[{"line":"1","insert":"x"}]`:                         "unexpected string as line",
		`[{"line":1,"append":"x"}]`:                           `unknown field "append"`,
		`[{"line":1,"find":"a","insert":"x"}]`:                "edit 1: needs exactly one locator",
		`[{"line":1}]`:                                        "edit 1: needs exactly one action",
		`[{"find":"b","through":2,"insert":"x"}]`:             "edit 1: through does not go with find",
		`[{"find":"","insert":"x"}]`:                          "edit 1: find is empty",
		`[{"find":"c","insert":"x"}]`:                         `edit 1: "c" does not occur`,
		`[{"find":"aa","insert":"x"}]`:                        `edit 1: "aa" occurs more than once`,
		`[{"line":0,"replace":"x"}]`:                          "edit 1: line 0 is outside the base; give one from 1 to 2",
		`[{"line":1,"through":3,"insert":"x"}]`:               "edit 1: line 3 is outside the base; give one from 0 to 2",
		`[{"line":2,"through":1,"replace":"x"}]`:              "edit 1: through 1 comes before line 2",
		`[{"line":1,"insert":"\ud800"}]`:                      `\ud800 is half of a character`,
		`[{"line":2,"replace":""},{"find":"b","replace":""}]`: "edits 1 and 2 overlap",
	} {
		_, err := applyEditList("aaa\nb\n", list)
		wantError(t, err, "edits: "+want)
	}
}
