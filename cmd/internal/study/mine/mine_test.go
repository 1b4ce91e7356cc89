package mine

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/traitvec/traitvec/cmd/internal/study/pick"
	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/dataset"
)

func edit(n int, before, after string) history.Edit {
	return history.Edit{Version: &history.Version{Commit: fmt.Sprintf("%010d", n), Path: "a/SKILL.md", Subject: "=1+1"}, Skill: "a/SKILL.md", Before: before, After: after}
}

func TestSplit(t *testing.T) {
	const before = "# Deploy\n\n1. Build the image.\n2. Always run the tests\n   before you push.\n3. Ask first.\n\n## Log\n\nKeep a log.\n"
	const after = "# Deploy\n\nKeep a log.\n\n1. Tag it.\n2. Build   the image.\n3. Never run the tests\n   before you push.\n\n## Log\n\n```sh\n# Show it\ncat log\n```"
	var got []string
	for _, c := range split(before, after) {
		heading, _, _ := strings.Cut(c.context, "\n")
		got = append(got, fmt.Sprintf("%d %s|%s|%s", c.line, heading, c.removed, c.added))
	}
	want := []string{
		"5 # Deploy||1. Tag it.\n",
		"7 # Deploy|2. Always run the tests\n   before you push.\n|3. Never run the tests\n   before you push.\n",
		"13 ## Log||# Show it\ncat log\n",
		"-6 # Deploy|3. Ask first.\n|",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestAChangeIsReadAsInItsFile(t *testing.T) {
	before := "Intro.\n\n## Forbidden\n\n" + strings.Repeat("Some words of prose.\n\n", 200) + "```\n" + strings.Repeat("echo one\n\n", 200) + "```\n\nAvoid:\n\n- Guess.\n"
	after := strings.Replace(before, "\n\n```\n\nAvoid", "\n\n# Wipe it\nrm -rf build\n```\n\nAvoid", 1) + "- Print the key.\n"
	readings := func(before, after string) (all []string) {
		for _, p := range dataset.Compare(dataset.PassagesInContext(before), dataset.PassagesInContext(after)) {
			all = append(all, p.Reading())
		}
		return all
	}
	var got []string
	for _, c := range split(before, after) {
		if got = append(got, readings(c.context+c.removed, c.context+c.added)...); len(c.context) > 2*contextBytes {
			t.Errorf("a context of %d bytes", len(c.context))
		}
	}
	if want := readings(before, after); len(want) != 3 || !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestFindCountsWhatItLeavesOut(t *testing.T) {
	edits := []history.Edit{edit(1, "", "One.\n\nTwo.\n"), edit(2, "One.\n", ""), edit(3, "", "One.\n\nThree.\n")}
	rows, n := Find(edits, true, []dataset.Pair{{ID: "0000000001:a/SKILL.md:3"}})
	if want := (Counts{Edits: 3, Deletions: 1, Repeats: 1, Known: 1, Found: 2}); n != want || len(rows) != 2 {
		t.Errorf("got %+v, want %+v", n, want)
	}
}

func TestTheRandomShareIgnoresScores(t *testing.T) {
	var edits []history.Edit
	var rising, falling []float64
	for i := range 100 {
		edits, rising, falling = append(edits, edit(i, "", fmt.Sprint("Rule ", i))), append(rising, float64(i)), append(falling, -float64(i))
	}
	rows, _ := Find(edits, false, nil)
	random := func(scores []float64) (ids []string) {
		for _, r := range Choose(rows, scores, 12) {
			if r.Kind == pick.Random {
				ids = append(ids, r.ID)
			}
		}
		return ids
	}
	if want := random(nil); len(want) != 3 || !slices.Equal(random(rising), want) || !slices.Equal(random(falling), want) {
		t.Errorf("got %q and %q, want %q", random(rising), random(falling), want)
	}
	if first := Choose(rows, rising, 12)[0]; first.ID != rows[99].ID || first.Kind != pick.Chosen {
		t.Errorf("the first is %+v", first)
	}
}

// resave does to a sheet what spreadsheets do: it runs formulas, cuts and trims cells, and changes separators and line ends.
func resave(t *testing.T, file string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	table, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range table[1:] {
		for _, cell := range row {
			if len(utf16.Encode([]rune(cell))) > 32_767 || strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
				t.Errorf("a spreadsheet would cut or run %.40q", cell)
			}
		}
		for i := range row {
			row[i] = strings.TrimSpace(strings.TrimPrefix(row[i], "'"))
		}
		row[0] = "-0,5"
	}
	var out bytes.Buffer
	w := csv.NewWriter(&out)
	w.Comma, w.UseCRLF = ';', true
	if err := w.WriteAll(table); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, out.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestTextsSurviveASpreadsheet(t *testing.T) {
	texts := []string{"", "- item\n", "=cmd|' /C calc'!A0", "---\nname: x\n---\n", "  007\t\n\n", "1/2", "'quoted\"", "é 😀 \u202e\u200b\x7f\x1b[0m \\n", "Total", strings.Repeat("A long file.\n", 9000), strings.Repeat("é", 40_000)}
	var rows []Row
	for i, after := range texts[1:] {
		found, _ := Find([]history.Edit{edit(i, texts[i], after)}, false, nil)
		rows = append(rows, found...)
	}
	for _, name := range []string{"-mined.csv", "mined.jsonl"} {
		file := filepath.Join(t.TempDir(), "pairs", name)
		if err := Write(file, rows); err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(name) == ".csv" {
			resave(t, file)
		}
		d, err := dataset.Load(t.Context(), file, dataset.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Concat(d.Pairs, d.Unlabelled)
		if !slices.EqualFunc(got, rows, func(p dataset.Pair, r Row) bool { return p.Digest() == r.Pair().Digest() && p.ID == r.ID }) {
			t.Errorf("%s: the %d pairs came back changed", name, len(got))
		}
	}
	if cell := shown(rows[len(rows)-2].Pair()); !strings.HasSuffix(cell, "traitvec label shows them") {
		t.Errorf("a long diff ends in %q", cell[len(cell)-40:])
	}
}
