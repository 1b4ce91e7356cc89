package eval

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/columnar"
)

func report(p []Prediction) *Report {
	return &Report{Title: "data-seeking", Validation: "grouped, nested", Metrics: Measure(p, nil), Predictions: p}
}

// saved saves r in a new folder and returns the files by name.
func saved(t *testing.T, r *Report) map[string]string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new", "report")
	must(t, r.Save(dir))
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSaveIsRepeatable(t *testing.T) {
	first, second := saved(t, compared(report(accurate(40)))), saved(t, compared(report(accurate(40))))
	for _, name := range []string{"report.json", "predictions.csv", "predictions.parquet", "figure1.svg", "figure1.png", "report.html", "model-card.md"} {
		if first[name] == "" || first[name] != second[name] {
			t.Errorf("%s is missing, or differs between two runs", name)
		}
	}
}

func TestSaveNamesAFolderItCannotCreate(t *testing.T) {
	file := filepath.Join(t.TempDir(), "taken")
	must(t, os.WriteFile(file, nil, 0o600))
	if err := report(twelve()).Save(file); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("error = %v, want one that names %s", err, file)
	}
}

func TestUndefinedValuesAreNull(t *testing.T) {
	for want, p := range map[string][]Prediction{
		`"predictions": []`: nil,
		`"score": null`:     predict([]float64{1}, []float64{math.NaN()}),
	} {
		got := saved(t, report(p))["report.json"]
		for _, want := range []string{want, `"sign_accuracy": null`, `"spearman": null`, `"mean_abs_score_miss": null`,
			`"notes": []`, `"baselines": []`, `"learning_curve": []`, `"detection": null`, `"suspect_labels": []`, `"near_duplicates": []`} {
			if !strings.Contains(got, want) {
				t.Errorf("report.json lacks %s:\n%s", want, got)
			}
		}
	}
}

func TestJSONReadsBack(t *testing.T) {
	want := report(twelve())
	want.Facts, want.Notes = []Fact{{"Alpha", "0.3"}}, []string{"A note."}
	compared(want)
	var buf bytes.Buffer
	must(t, want.findings().writeJSON(&buf))
	var got Report
	must(t, json.Unmarshal(buf.Bytes(), &got))
	for i := range want.Predictions {
		want.Predictions[i].Before, want.Predictions[i].After = "", ""
	}
	if !reflect.DeepEqual(&got, want) {
		t.Errorf("read back %+v, want %+v", got, want)
	}
}

func TestTables(t *testing.T) {
	files := saved(t, report([]Prediction{
		{ID: "=1+1", Group: "a,\"b\"\nc", Kind: "@kind", Label: -0.5, Score: -1.0 / 3, Peak: 0.25, Flagged: new(false),
			Before: "a\n", After: "- b\n", Columns: `{"note":"=x","Score":3}`},
		{ID: "日本語", Kind: "\x1b[2J", Columns: `{"by":"kim"}`, Score: 0.1, Peak: math.Inf(-1)},
	}))
	rows, err := csv.NewReader(strings.NewReader(files["predictions.csv"])).ReadAll()
	must(t, err)
	want := [][]string{
		{"id", "group", "kind", "label", "score", "peak", "flagged", "sign_correct", "before", "after", "note", "pair_Score", "by"},
		{"'=1+1", "a,\"b\"\nc", "'@kind", "-0.5", "-0.3333333333333333", "0.25", "false", "true", "a\n", "'- b\n", "'=x", "3", ""},
		{"日本語", "", `\x1b[2J`, "0", "0.1", "", "", "", "", "", "", "", "kim"},
	}
	if !reflect.DeepEqual(rows, want) {
		t.Errorf("CSV = %q, want %q", rows, want)
	}

	table, err := columnar.Open("p.parquet", strings.NewReader(files["predictions.parquet"]), func(string) bool { return true })
	must(t, err)
	got := make([][]any, table.Schema.NumFields())
	for _, err := range columnar.Rows(table, func(batch arrow.RecordBatch, row int) bool {
		for i, column := range batch.Columns() {
			got[i] = append(got[i], column.GetOneForMarshal(row))
		}
		return true
	}) {
		must(t, err)
	}
	for i, values := range [][]any{
		{"=1+1", "日本語"}, {"a,\"b\"\nc", ""}, {"@kind", "\x1b[2J"}, {-0.5, 0.0}, {-1.0 / 3, 0.1}, {0.25, nil}, {false, nil}, {true, nil},
		{"a\n", ""}, {"- b\n", ""}, {"=x", nil}, {"3", nil}, {nil, "kim"},
	} {
		if name := table.Schema.Field(i).Name; name != want[0][i] || !slices.Equal(got[i], values) {
			t.Errorf("Parquet column %s = %v, want %s = %v", name, got[i], want[0][i], values)
		}
	}
}

func TestManyColumnsStayTogether(t *testing.T) {
	var p []Prediction
	for i := range maxOtherColumns + 1 {
		p = append(p, Prediction{Columns: dataset.Columns(fmt.Sprintf(`{"c%d":1}`, i))})
	}
	var table strings.Builder
	must(t, (&Report{Predictions: p}).writeCSV(&table))
	wantAll(t, "the table", table.String(), ",after,columns\n", `"{""c256"":1}"`)
}

func TestFigureNamesWhatItShows(t *testing.T) {
	r := report(twelve())
	r.Model = "org/model"
	wantAll(t, "figure1.svg", saved(t, r)["figure1.svg"], ">data-seeking<", "org/model", "12 pairs; grouped, nested", "Sign accuracy 77.8%")
}

func TestCardHasTheRubricAndTheBaselines(t *testing.T) {
	r := report(twelve())
	r.Rubric = "+1   ``` always\n\n 0   \x1bnever\n"
	wantAll(t, "the card", saved(t, r)["model-card.md"], "\n\n    +1   ``` always\n\n     0   \\x1bnever\n", "| Majority (always up) | 55.6% (", "| Shuffled labels (999 runs) |")
}

func TestFigureShowsMissesInRedWhereTheyLie(t *testing.T) {
	// A score far outside [-1, 1] must still be drawn: bottom right, as its label is positive.
	files := saved(t, report(predict([]float64{1, -1, -0.5, 0}, []float64{-7, -1, -0.5, 0})))
	for _, want := range []string{"Right sign (2)", "Wrong sign (1)", "Label 0 (1)", "stroke-dasharray", "sans-serif"} {
		if !strings.Contains(files["figure1.svg"], want) {
			t.Errorf("figure1.svg lacks %q", want)
		}
	}
	picture, err := png.Decode(strings.NewReader(files["figure1.png"]))
	must(t, err)
	size, red := picture.Bounds().Size(), 0
	for y := size.Y * 3 / 4; y < size.Y; y++ {
		for x := size.X * 3 / 4; x < size.X; x++ {
			if r, g, _, _ := picture.At(x, y).RGBA(); r > 3*g {
				red++
			}
		}
	}
	if red == 0 {
		t.Error("figure1.png has no red in its bottom right corner")
	}
}

func TestPageListsEachMistakeWithItsDiff(t *testing.T) {
	var page strings.Builder
	must(t, report(twelve()).findings().writeHTML(&page))
	for anchor, want := range map[string][]string{"misses": {"3", "4"}, "false-alarms": {"5"}, "not-caught": {"3", "4"}} {
		_, section, _ := strings.Cut(page.String(), `<section id="`+anchor+`">`)
		section, _, _ = strings.Cut(section, "</section>")
		edits := strings.Split(section, "<details>")[1:]
		if len(edits) != len(want) {
			t.Fatalf("%s lists %d edits, want %d", anchor, len(edits), len(want))
		}
		for i, n := range want {
			if !strings.Contains(edits[i], "edit-"+n) || !strings.Contains(edits[i], "new line "+n) || !strings.Contains(edits[i], "-old line") {
				t.Errorf("%s: entry %d is not edit-%s with its diff:\n%s", anchor, i, n, edits[i])
			}
		}
	}
	for _, outside := range []string{"<script", "<link", "http://", "https://", "ZgotmplZ"} {
		if strings.Contains(page.String(), outside) {
			t.Errorf("the page holds %q", outside)
		}
	}
}

func TestDiff(t *testing.T) {
	got := diff(Prediction{Before: "same\r\n--- rule\r\n", After: "same\n\tto\u200bken\n"})
	want := []diffLine{{"hunk", "@@ -1,2 +1,2 @@"}, {"same", " same"}, {"removed", "---- rule"}, {"added", "+\tto\\u200bken"}}
	if !slices.Equal(got, want) {
		t.Errorf("diff = %q, want %q", got, want)
	}
	if got := diff(Prediction{Before: "same", After: "same"}); got != nil {
		t.Errorf("diff of equal texts = %q", got)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "<marquee>\x1b[2J\u202e\t{{.}}"
	p := twelve()
	p[3].ID, p[3].Kind, p[3].Before, p[3].After = text, text, text, text+"!"
	p[3].Group, p[3].Score = text, -1
	p[4].Before, p[4].After = p[3].Before, p[3].After
	r := report(p)
	r.Baselines = []Baseline{{Name: text, Detail: text}}
	r.Title, r.Validation, r.Facts, r.Notes = text, text, []Fact{{text, text}}, []string{text}
	r.Metrics.Warnings = []string{text}

	var page, summary strings.Builder
	must(t, r.findings().writeHTML(&page))
	if got := page.String(); strings.Contains(got, "<marquee") || strings.ContainsAny(got, "\x1b\u202e") ||
		!strings.Contains(got, `&lt;marquee&gt;\x1b[2J\u202e\t{{.}}`) {
		t.Error("the page does not show markup and controls as text")
	}
	must(t, r.WriteSummary(&summary))
	if got := summary.String(); strings.ContainsAny(got, "\x1b\u202e\t") || !strings.HasPrefix(got, `<marquee>\x1b[2J\u202e\t`) {
		t.Errorf("summary = %q", got)
	}
}
