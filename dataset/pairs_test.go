package dataset

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryBadRowIsReported(t *testing.T) {
	var lines, want []string
	for i, c := range [][]string{
		{`{"id":"x","before":"","after":"","label":0}`},
		{`{"id":"x","before":"","after":"","label":1.01}`, `duplicate id "x", first used at p.jsonl:1`, `label "1.01" is out of range`},
		{`{"before":"a","after":null}`, "no after text"},
		{`{"before_json":"\"cut sho","after_json":"7"}`, "before_json is ", `after_json is "7", which is not a whole JSON string`},
		{`{"before":1,"after":"b","label":"NaN"}`, `label "NaN" is not a number`, `before is "1", which is not text`},
		{`{"before":"a","after":"b","label":true}`, `label "true" is not a number`},
		{`{"before":"a","after":"b","label":1e999}`, `label "1e999" is out of range`},
		{`{"before":"a","after":"b","label":1,"label":0}`, "label appears twice"},
		{`{"before":"a","after":"b","label":1`, "invalid JSON"},
		{"{\"before\":\"\xe9\",\"after\":\"b\",\"label\":1}", "the text is not UTF-8"},
		{`{"before":"\u0000","after":"b","label":1}`, "before:1: a NUL byte"},
		{`{"before_path":"gone.md","after_path":"latin.md","label":1}`, "before_path: gone.md: file does not exist", "after_path: latin.md:2: the text is not UTF-8"},
		{`{"before":"a","before_path":"b.md","after_path":"a\nb","label":1}`, "both before and before_path", "after_path "},
		{`{"base":"b.md","after":"a","edits":[],"label":1}`, "both base and after"},
		{`{"base":"b.md","edit":[],"label":1}`, "base has no edits"},
		{`{"edits":[{"line":1,"replace":""}],"label":1}`, "no base"},
		{`{"base":"b.md","before_edits":[{}],"edits":[{}],"label":1}`, "before_edits: edit 1: needs", "edits: edit 1: needs"},
		{`{"base":"b.md","base_sha256":"ab","edits":[],"label":1}`, `base "b.md" does not match base_sha256`},
		{fmt.Sprintf(`{"base":"b.md","base_sha256":"%X","edits":[],"label":1}`, sha256.Sum256([]byte("one\n")))},
	} {
		lines = append(lines, c[0])
		for _, cause := range c[1:] {
			want = append(want, fmt.Sprintf("p.jsonl:%d: %s", i+1, cause))
		}
	}
	inFolder(t, map[string]string{"p.jsonl": strings.Join(lines, "\n"), "b.md": "one\r\n", "latin.md": "a\n\xe9"})
	_, err := Load(t.Context(), "p.jsonl", Options{})
	wantError(t, err, want...)
}

func TestReadPairsIgnoresLabels(t *testing.T) {
	inFolder(t, map[string]string{"pairs.csv": "before,after,label,group\na,b,high,g\nb,c,1,\n"})
	pairs, err := ReadPairs(t.Context(), ".", Options{})
	noError(t, err)
	wantDeepEqual(t, pairs, []Pair{
		{ID: "pair-1", Group: "g", Before: "a", After: "b", Source: "pairs.csv:2"},
		{ID: "pair-2", Before: "b", After: "c", Source: "pairs.csv:3"},
	})
}

func TestGroups(t *testing.T) {
	var lines, want []string
	for _, c := range [][2]string{
		{`"id":"first","before":"a","after":"b"`, "first"},
		{`"before":"c","after":"d"`, "first"},
		{`"before":"d","after":"a"`, "first"}, // links the two above
		{`"before":"a","after":"z","group":"own"`, "own"},
		{`"id":"new1","before":"","after":"e"`, "new1"},
		{`"id":"new2","before":"","after":"f"`, "new2"},
		{`"id":"own","before":"g","after":"h"`, "own (2)"},
		{`"before":"base\n","after":"i"`, "b.md"},
		{`"base":"./b.md","before_edits":[{"line":0,"insert":"j"}],"edits":[{"line":0,"insert":"k"}]`, "b.md"},
		{`"base":"b.md","before_edits":[{"line":0,"insert":"l"}],"edits":[{"line":0,"insert":"m"}]`, "b.md"},
		{`"base":"empty.md","edits":[{"line":0,"insert":"n"}]`, "empty.md"},
		{`"base":"empty.md","edits":[{"line":0,"insert":"o"}]`, "empty.md"},
	} {
		lines, want = append(lines, `{"label":0,`+c[0]+"}"), append(want, c[1])
	}
	inFolder(t, map[string]string{"p.jsonl": strings.Join(lines, "\n"), "b.md": "base\n", "empty.md": ""})
	var got []string
	for _, p := range mustLoad(t, "p.jsonl").Pairs {
		got = append(got, p.Group)
	}
	wantDeepEqual(t, got, want)
}

func TestLimits(t *testing.T) {
	full := strings.Repeat("x", maxTextBytes)
	inFolder(t, map[string]string{
		"full.md":     full,
		"text.csv":    "before,after,label\nx" + full + ",,0",
		"edit.jsonl":  `{"base":"full.md","edits":[{"line":0,"insert":"x"}],"label":0}`,
		"total.csv":   "before_path,after_path,label\n" + strings.Repeat("full.md,full.md,0\n", 600),
		"count.csv":   "before,after,label\n" + strings.Repeat("a,b,0\n", maxPairs+2),
		"large.jsonl": "",
	})
	noError(t, os.Truncate("large.jsonl", maxFileBytes+1))
	for path, want := range map[string]string{
		"text.csv":    "text.csv:2: before: over the limit of 2 MiB",
		"edit.jsonl":  "edit.jsonl:1: edits: the edited text: over the limit of 2 MiB",
		"total.csv":   "total.csv:514: the texts add up to more than the limit of 2 GiB",
		"count.csv":   "count.csv:100002: over the limit of 100000 pairs",
		"large.jsonl": "large.jsonl: over the limit of 512 MiB",
	} {
		_, err := Load(t.Context(), path, Options{})
		wantError(t, err, want)
	}
}

func TestReadPairsOfRealEdits(t *testing.T) {
	path := filepath.FromSlash("../../shared/corpus/real-edits/awesome-copilot.jsonl")
	data, err := os.ReadFile(path)
	if err != nil {
		t.Skip("needs ../shared/corpus")
	}
	pairs, err := ReadPairs(t.Context(), path, Options{})
	noError(t, err)
	wantDeepEqual(t, len(pairs), strings.Count(string(data), "\n"))
}
