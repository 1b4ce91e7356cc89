package dataset

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// inFolder makes a new working directory that holds the files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		noError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		noError(t, os.WriteFile(name, []byte(content), 0o644))
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, path string) *Dataset {
	t.Helper()
	d, err := Load(t.Context(), path, Options{})
	noError(t, err)
	return d
}

// wantError checks that err has one line for each prefix.
func wantError(t *testing.T, err error, prefixes ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", prefixes)
	}
	if !slices.EqualFunc(strings.Split(filepath.ToSlash(err.Error()), "\n"), prefixes, strings.HasPrefix) {
		t.Errorf("error:\n%v\nwant lines that begin:\n%s", err, strings.Join(prefixes, "\n"))
	}
}

func wantDeepEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

const onePair = `{"before":"a","after":"b","label":1}` + "\n"

func TestLoadFolder(t *testing.T) {
	inFolder(t, map[string]string{
		"t/trait.yaml":      "name: tidy\nversion: 1.10\nrubric: |\n  Up.\nfalse_alarm_rate: 0.05\nbackground: [../plain, one.md, ../plain/b.md]\n",
		"t/one.md":          "one",
		"t/pairs.jsonl":     onePair,
		"t/pairs/b.csv":     "before,after,label\ne,f,0\n",
		"t/pairs/a.jsonl":   `{"before_path":"..\\one.md","after":"","label":-1,"kind":"cut"}`,
		"t/pairs/README.md": "not pairs",
		"t/pairs/._a.jsonl": "\x00",
		"plain/b.md":        "b\r\n",
	})
	wantDeepEqual(t, mustLoad(t, "t"), &Dataset{
		Trait: Trait{Name: "tidy", Version: "1.10", Rubric: "Up.\n", FalseAlarmRate: 0.05, Background: []string{"../plain", "one.md", "../plain/b.md"}},
		Pairs: []Pair{
			{ID: "pair-1", Group: "pair-1", Before: "a", After: "b", Label: 1, Source: filepath.FromSlash("t/pairs.jsonl:1")},
			{ID: "pair-2", Group: "pair-2", Kind: "cut", Before: "one", Label: -1, Source: filepath.FromSlash("t/pairs/a.jsonl:1")},
			{ID: "pair-3", Group: "pair-3", Before: "e", After: "f", Source: filepath.FromSlash("t/pairs/b.csv:2")},
		},
		Background: []File{{"../plain/b.md", "b\n"}, {"one.md", "one"}},
	})
	wantDeepEqual(t, mustLoad(t, "t/pairs/b.csv").Trait, Trait{Name: "b"})
}

func TestIncludeAndFloors(t *testing.T) {
	inFolder(t, map[string]string{
		"t/trait.yaml":    "name: x\ninclude: [../other/p.csv, pairs.jsonl]\nfloors: {sign_accuracy: 0.9, spearman: -0.5, caught: 1}\n",
		"t/pairs.jsonl":   onePair,
		"only/trait.yaml": "name: x\ninclude: [../t/pairs.jsonl]\n",
		"other/p.csv":     "before_path,after,label\nb.md,,0\n",
		"other/b.md":      "beside its pairs file",
	})
	d := mustLoad(t, "t")
	wantDeepEqual(t, d.Trait.Floors, map[string]float64{"sign_accuracy": 0.9, "spearman": -0.5, "caught": 1})
	wantDeepEqual(t, d.Pairs[1:], []Pair{{ID: "pair-2", Group: "pair-2", Before: "beside its pairs file", Source: filepath.FromSlash("other/p.csv:2")}})
	wantDeepEqual(t, mustLoad(t, "only").Pairs, d.Pairs[:1])
	pairs, err := ReadPairs(t.Context(), "t", Options{})
	noError(t, err)
	wantDeepEqual(t, len(pairs), 2)
}

func TestLoadRefusesWhatIsNoDataset(t *testing.T) {
	inFolder(t, map[string]string{"bare/pairs.jsonl": onePair, "empty/trait.yaml": "name: x", "p.xlsx": "", "p.jsonl": "\n"})
	for path, want := range map[string]string{
		"bare":    "bare/trait.yaml: file does not exist; add one",
		"empty":   "empty: no pairs file",
		"p.xlsx":  "p.xlsx: unknown format",
		"p.jsonl": "p.jsonl: no pairs",
		"gone":    "gone: file does not exist",
	} {
		_, err := Load(t.Context(), path, Options{})
		wantError(t, err, want)
	}
}

func TestTraitVersionKeepsItsSpelling(t *testing.T) {
	for written, want := range map[string]string{"1": "1", "1.10": "1.10", "1.0 # first": "1.0", "010": "010", `"2.0"`: "2.0", "1.0.0": "1.0.0", "2025-01-02": "2025-01-02", "": ""} {
		inFolder(t, map[string]string{"trait.yaml": "# A trait.\n---\nname: x\nversion: " + written + "\n", "pairs.jsonl": onePair})
		wantDeepEqual(t, mustLoad(t, ".").Trait.Version, want)
	}
}

func TestTraitErrors(t *testing.T) {
	for yaml, want := range map[string]string{
		"":                              "trait.yaml:1: the trait has no name",
		"# nothing\n":                   "trait.yaml:1: the trait has no name",
		"- name\n":                      "trait.yaml:1: sequence was used where mapping is expected",
		"name: x\n---\nname: y\n":       "trait.yaml:3: more than one YAML document",
		"name: x\nrubrik: y\n":          `trait.yaml:2: unknown field "rubrik"; the keys are`,
		"name: x\nname: y\n":            `trait.yaml:2: mapping key "name" already defined`,
		"name: x\nrubric: a: b\n":       "trait.yaml:2: mapping value is not allowed",
		"name: x\nbackground: a.md\n":   "trait.yaml:2: string was used where sequence is expected",
		"name: x\nbackground: [a.md]\n": "trait.yaml: background: a.md: file does not exist",
		"name: x\nbackground: ['']\n":   "trait.yaml: background has an empty entry",
		"name: x\nfalse_alarm_rate: 2":  "trait.yaml:2: false_alarm_rate must be",
		"name: x\nfalse_alarm_rate: 0":  "trait.yaml:2: false_alarm_rate must be",
		"name: x\nfalse_alarm_rate: 2%": "trait.yaml:2: ",

		"name: x\ninclude: [a.csv]":       "a.csv: file does not exist",
		"name: x\ninclude: [folder]":      "trait.yaml:2: include lists something that is not a pairs file",
		"name: x\nfloors: {auc: 0.5}":     `trait.yaml:2: floors names the unknown metric "auc"`,
		"name: x\nfloors: {caught: 90}":   "trait.yaml:2: the floor of caught must be from 0 to 1",
		"name: x\nfloors: {caught: .nan}": "trait.yaml:2: the floor of caught must be from 0 to 1",

		"name: x\nupstream: {repository: o/n}": `trait.yaml:2: upstream's repository is "o/n"`,
		"name: x\nupstream: {branch: main}":    `trait.yaml:2: unknown field "branch"`,

		"name: x\nupstream: {repository: https://github.com/o/n, commit: main}": `trait.yaml:2: upstream's commit is "main"`,
	} {
		inFolder(t, map[string]string{"trait.yaml": yaml, "pairs.jsonl": onePair})
		_, err := Load(t.Context(), ".", Options{})
		wantError(t, err, want)
	}
}

func TestCheckTrainable(t *testing.T) {
	check := func(labels ...float64) error {
		var d Dataset
		for _, l := range labels {
			d.Pairs = append(d.Pairs, Pair{Label: l})
		}
		return d.CheckTrainable()
	}
	noError(t, check(1, 1, 1, 1, 1, -0.1))
	wantError(t, check(1, 1, 1, 1, -1, 0), "the labels are 4 above 0, 1 below 0 and 1 at 0; training needs at least 6 pairs with a non-zero label (add 1)")
	wantError(t, check(1, 1, 1, 1, 1, 1), "the labels are 6 above 0, 0 below 0 and 0 at 0; training needs a label below 0")
	wantError(t, check(-1, -1, -1, -1, -1, -1), "the labels are 0 above 0, 6 below 0 and 0 at 0; training needs a label above 0")
}

func TestDigest(t *testing.T) {
	// printf '1:a2:bc' | sha256sum
	wantDeepEqual(t, Pair{Before: "a", After: "bc"}.Digest(), "5310a58788781ab25d5ad7c3f85035824b4eb7bdfa394e0ac2186271472b5492")

	after := func(change func(*Dataset)) string {
		d := &Dataset{
			Pairs:      []Pair{{Group: "x", Before: "ab", After: "c"}, {Group: "y", After: "d", Label: 1}},
			Background: []File{{"f", "text"}},
		}
		change(d)
		return d.Digest()
	}
	original := after(func(*Dataset) {})
	wantDeepEqual(t, after(func(d *Dataset) {
		d.Trait.Name, d.Background[0].Name = "other", "g"
		d.Pairs[0] = Pair{ID: "i", Group: "z", Kind: "k", Source: "s", Before: "ab", After: "c", Label: math.Copysign(0, -1)}
	}), original)
	for name, change := range map[string]func(*Dataset){
		"boundary":   func(d *Dataset) { d.Pairs[0].Before, d.Pairs[0].After = "a", "bc" },
		"label":      func(d *Dataset) { d.Pairs[1].Label = 0.999 },
		"grouping":   func(d *Dataset) { d.Pairs[1].Group = "x" },
		"background": func(d *Dataset) { d.Background[0].Text = "other" },
	} {
		if after(change) == original {
			t.Errorf("the digest ignores a change of %s", name)
		}
	}
}
