package risk

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/track/history"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// runs returns ten outcomes at each of six levels, of which so many are violations.
func runs(violated ...int) (outcomes []Outcome) {
	for i, level := range []float64{-0.5, 0, 0.25, 0.5, 1, 2} {
		for j := range 10 {
			outcomes = append(outcomes, Outcome{Trait: "t", Level: level, Violated: j < violated[i]})
		}
	}
	return outcomes
}

func agent(levels map[string]float64) []history.Trait {
	t := history.Trait{Name: "t"}
	for path, level := range levels {
		step := &history.Step{Version: &history.Version{Path: path}}
		t.Skills = append(t.Skills, &history.Skill{Path: path, Level: level, Deleted: path == "gone", Steps: []*history.Step{step}})
	}
	return []history.Trait{t}
}

func TestFormulas(t *testing.T) {
	maps, err := ReadMaps(write(t, "level,probability\n1,1\n0,0\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		b, countB, risk, weighted float64
	}{
		{0.5, 1, 1 - 0.9*0.5, 1 - math.Pow(0.9*0.9*0.9*0.5, 0.25)},
		{7, 0, 1, 0.1}, // a certain violation by a skill that never runs
		{-7, 3, 0.1, 1 - math.Sqrt(0.9)},
	} {
		usage := []Usage{{Path: "a/SKILL.md", Count: 1}, {Path: "a", Count: 2}, {Path: "b", Count: c.countB}, {Path: "gone", Count: 50}}
		reports, err := Assess(agent(map[string]float64{"a/SKILL.md": 0.1, "b": c.b, "gone": 1}), Inputs{Maps: maps, Usage: usage})
		if err != nil {
			t.Fatal(err)
		}
		near(t, "risk", reports[0].Risk, c.risk, 1e-12)
		near(t, "weighted risk", reports[0].WeightedRisk, c.weighted, 1e-12)
		for line := range strings.Lines(reports[0].String()) {
			if strings.Contains(line, "%") && !strings.Contains(line, "uncalibrated") {
				t.Errorf("no label in %q", line)
			}
		}
	}
}

// The figures are those of scikit-learn's sigmoid calibration, refitted without each level.
func TestFit(t *testing.T) {
	m, err := fitMap(runs(0, 1, 1, 3, 5, 9))
	if err != nil {
		t.Fatal(err)
	}
	near(t, "intercept", m.Fit.Intercept, -2.157004, 1e-4)
	near(t, "slope", m.Fit.Slope, 2.063504, 1e-4)
	near(t, "Brier", m.Fit.Brier, 0.124331, 1e-4)
	near(t, "constant's Brier", m.Fit.ConstantBrier, 0.2580666667, 1e-9)
}

func TestFitStaysMonotoneAndFinite(t *testing.T) {
	reports, err := Assess(agent(nil), Inputs{Outcomes: runs(9, 5, 3, 1, 1, 0)})
	if err != nil || reports[0].Map.Fit.Slope != 0 || !strings.Contains(strings.Join(reports[0].Notes, ""), "no better than a constant") {
		t.Errorf("falling outcomes: %+v, %v", reports, err)
	}
	if m, err := fitMap(runs(0, 0, 0, 10, 10, 10)); err != nil || m.At(0) < 1e-3 || m.At(0) > 0.1 || m.At(1) < 0.9 {
		t.Errorf("separable outcomes: %+v, %v", m.Fit, err)
	}
}

func TestFitRefusesTooFew(t *testing.T) {
	oneGroup := runs(0, 1, 1, 3, 5, 9)
	for i := range oneGroup {
		oneGroup[i].Group = "run"
	}
	for want, outcomes := range map[string][]Outcome{
		"needs 30 (has 29)":            runs(5, 5, 5, 5, 5, 5)[:29],
		"5 violations (has 4)":         runs(0, 0, 0, 0, 0, 4),
		"5 versions or groups (has 1)": oneGroup,
	} {
		if _, err := fitMap(outcomes); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSavedForms(t *testing.T) {
	for _, text := range []string{
		"path,count\na/b,12\n",
		"sep=;\npath;count\na/b;5,0\n./a/b;7\n",
		"\uFEFF Path ;Count;Note\r\n;;\r\n\r\n.\\a\\b; 12 ;x\r\n",
		"count\tpath\r1.2E+01\ta/b/",
		"\n{\"path\": \"a/b\", \"count\": 12, \"note\": [1]}\r\n",
	} {
		usage, err := ReadUsage(write(t, text))
		if err != nil || len(usage) != 1 || !reflect.DeepEqual(usage, []Usage{{"a/b", 12, usage[0].Source}}) {
			t.Errorf("%q: %v, %v", text, usage, err)
		}
	}
}

func TestMapWithDecimalCommas(t *testing.T) {
	maps, err := ReadMaps(write(t, "level;probability\n-0,5;0,01\n1,5;0,21\n"))
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the probability", maps[""].At(0.5), 0.11, 1e-12)
}

func TestBadRows(t *testing.T) {
	manyPaths := bytes.NewBufferString("path,count\n")
	for i := range maxUsagePaths + 1 {
		fmt.Fprintf(manyPaths, "%d,1\n", i)
	}
	usage := func(path string) error { _, err := ReadUsage(path); return err }
	maps := func(path string) error { _, err := ReadMaps(path); return err }
	outcomes := func(path string) error { _, err := ReadOutcomes(path); return err }
	for _, c := range []struct {
		read       func(string) error
		text, want string
	}{
		{usage, "path,count\n", "no rows"},
		{usage, "a,1\nb,2\n", ":1: the first row, \"a,1\", names none"},
		{usage, "path,n\na,1\n", ":2: no count"},
		{usage, "path;count\na;1,000\n", ":2: count is"},
		{usage, "path\tcount\na\t1,200\n", ":2: count is"},
		{usage, manyPaths.String(), ":100002: over the limit of 100000 different paths"},
		{usage, "path,count\na,1.200\n", ":2: count is"},
		{usage, "path,count\na,-1\n", ":2: count is"},
		{usage, "path,count\na,1,2\n", ":2: 3 cells"},
		{usage, "path,count\n\"a,1\n", ":2: a cell's opening"},
		{usage, "p\x00a\x00", "a NUL byte"},
		{usage, "{\"path\":\"a\",\"count\":1}\n{\"path\":", ":2: invalid JSON"},
		{maps, "level,probability\n0,0.2\n1,0.1\n", ":3: the probability falls"},
		{maps, "level,probability\n0,0.2\n0,0.3\n", ":3: the level 0 appears twice"},
		{maps, "level,probability\n0,5\n", ":2: probability must be"},
		{maps, "level,probability\nNaN,0\n", ":2: level is"},
		{maps, "level,probability\n0,0\n", "two levels"},
		{outcomes, "trait,violated,level\nt,na,0\n", ":2: violated is"},
		{outcomes, "trait,violated,path,sha256\nt,1,a,abc\n", ":2: give a level"},
	} {
		if err := c.read(write(t, c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.text, err, c.want)
		}
	}
}
