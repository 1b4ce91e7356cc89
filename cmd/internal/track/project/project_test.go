package project

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/traitvec/traitvec/traits"
)

// folder writes files. A text that begins with "->" makes a link.
func folder(t *testing.T, files map[string]string) *Tree {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(name), 0o777)
		if target, isLink := strings.CutPrefix(text, "->"); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	tree, err := Folder(dir)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestFiles(t *testing.T) {
	watched := map[string]string{
		"AGENTS.md": "", "sub/claude.md": "", ".cursor/rules/a.mdc": "", "memory/today.md": "", "prompts/a.txt": "",
		"s/skill.md": "", "s/deep/run.py": "",
		"SOUL.md": "->vendor/soul.txt", "vendor/soul.txt": "", // excluded, but reached by a link
		"rules/a.txt": "", "s/loop": "->loop", ".codex": "->../outside",
	}
	all := map[string]string{
		"README.md": "", "memory/cache.go": "", "s2/run.py": "", "vendor/x/AGENTS.md": "", "lib": "->/usr/lib",
		".claude/rules": "->../rules", "s/toy/vector.json": "",
	}
	maps.Copy(all, watched)
	files, err := Config{Include: []string{"prompts/*.txt"}, Exclude: []string{"vendor"}, Traits: []string{"s/toy"}}.Files(folder(t, all))
	if got, want := slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(watched)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestRead(t *testing.T) {
	large := strings.Repeat("a", 3<<20)
	tree := folder(t, map[string]string{
		"clean": "a\nb\n", "windows": "\uFEFFa\r\nb\r\n", "dir/link": "->../clean",
		"binary": "a\x00", "latin1": "a\n\xe9", "large": large + "1", "large2": large + "2",
		"lfs": "version https://git-lfs.github.com/spec/v1\n", "out": "->dir/../../clean", "absolute": "->/clean", "loop": "->loop",
	})
	const digest = "sha256:911169ddaaf146aff539f58c26c489af3b892dff0fe283c1c264c65ae5aa59a2" // sha256sum
	for _, name := range []string{"clean", "windows", "dir/link"} {
		if c, err := tree.Read(name); err != nil || c != (Content{Text: "a\nb\n", Digest: digest}) {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
	digests := map[string]bool{}
	for name, why := range map[string]string{
		"binary": "NUL", "latin1": "latin1:2: the text is not UTF-8", "large": "over the limit", "large2": "over the limit",
		"lfs": "LFS", "out": "out of the tree", "absolute": "out of the tree", "loop": "a loop",
	} {
		c, err := tree.Read(name)
		if err != nil || c.Unreadable == nil || !strings.Contains(c.Unreadable.Error(), why) || c.Text != "" || digests[c.Digest] {
			t.Errorf("%s: got %+v, %v, want %q and a digest of its own", name, c, err, why)
		}
		digests[c.Digest] = true
	}
}

func TestLoadDefaultsAndThresholds(t *testing.T) {
	for _, config := range []string{"", "# nothing yet\n", "\uFEFF---\r\nthresholds:\r\n  data-seeking: 2\r\n"} {
		p, err := Load(folder(t, map[string]string{ConfigFile: config}), "")
		if err != nil || len(p.Vectors) != len(traits.Names()) {
			t.Fatalf("%q: got %v", config, err)
		}
		v := p.Vectors[slices.Index(traits.Names(), "data-seeking")]
		if set := *v.Flag.Threshold == 2; set != strings.Contains(config, "thresholds") {
			t.Errorf("%q: the threshold is %g", config, *v.Flag.Threshold)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	const header = `{"format_version":1}` + "\n"
	for _, test := range [][3]string{
		{ConfigFile, "traits: []\nexclud: [a]", `.traitvec.yaml:2: unknown field "exclud"`},
		{ConfigFile, "exclude: a", ".traitvec.yaml:1: "},
		{ConfigFile, "exclude: [a]\n---\ninclude: [b]", "more than one YAML document"},
		{ConfigFile, `exclude: ["a["]`, "not a glob"},
		{ConfigFile, "traits: [nope]", "nope is neither"},
		{ConfigFile, "traits: [data-seeking, data-seeking]", "two are named"},
		{ConfigFile, "thresholds: {nope: 1}", "nope is not among the traits"},
		{ConfigFile, "thresholds: {data-seeking: .nan}", "at least 0"},
		{ConfigFile, "thresholds: {data-seeking: null}", "at least 0"},
		{ConfigFile, "severity: {hiden-text: note}", "hiden-text is neither one of the traits nor a rule"},
		{ConfigFile, "severity: {capability/hok: note}", "capability/hok is neither"},
		{ConfigFile, "severity: {data-seeking: low}", "must be error, warning, note or off"},
		{ConfigFile, "worth_a_look: 70", "a share of the threshold"},
		{ConfigFile, `approvers: ["@org/team"]`, "no team"},
		{ApprovalsFile, header + `{"path":"a","kind":"edit","digest":"sha256:` + strings.Repeat("1", 64) + `","reason":"r","expires":"31/12/2030"}`, "not a day"},
		{ConfigFile, "->elsewhere.yaml", "a link"},
		{ApprovalsFile, `{"format_version":2}`, "jsonl:1: this traitvec reads only"},
		{ConfigFile, strings.Repeat("[", 1000), ".traitvec.yaml:1: nested over the limit"},
		{ApprovalsFile, header + "<<<<<<< HEAD", "jsonl:2: "},
		{ApprovalsFile, header + `{"path":"a","kind":"edit","digest":"abc","reason":"r"}`, "not a digest"},
	} {
		if _, err := Load(folder(t, map[string]string{test[0]: test[1]}), ""); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%q: got %v, want %q", test[1], err, test[2])
		}
	}
}

func TestApprovalsKeepOneBaselineAndSurviveSaving(t *testing.T) {
	one, two := "sha256:"+strings.Repeat("1", 64), "sha256:"+strings.Repeat("2", 64)
	const path = "a\n\"b"
	given := []Approval{
		{Path: path, Kind: Baseline, Digest: one, Reason: "r"},
		{Path: path, Kind: Edit, Digest: one, Reason: "r"},
		{Path: path, Kind: Edit, Digest: two, Reason: "r", Findings: []string{"flagged/t:" + strings.Repeat("a", 32)}, By: "Ann", On: "2020-01-01", Expires: "2020-02-29"},
		{Path: path, Kind: Baseline, Digest: two, Reason: "r", Levels: map[string]float64{"t": 0.5}},
	}
	as, tree := Approvals{}, folder(t, nil)
	for _, a := range given {
		if err := as.Add(a); err != nil {
			t.Fatal(err)
		}
	}
	if err := as.save(tree.dir); err != nil {
		t.Fatal(err)
	}
	if got, err := loadApprovals(tree); err != nil || !reflect.DeepEqual(got, Approvals{path: given[1:]}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestApprovalsMadeAtOnceAreAllKept(t *testing.T) {
	const n = 16
	tree := folder(t, map[string]string{ApprovalsFile + ".lock": "left by a killed process"})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			var p Project
			a := Approval{Path: fmt.Sprint(i), Kind: Edit, Digest: "sha256:" + strings.Repeat("1", 64), Reason: "r"}
			if err := p.UpdateApprovals(t.Context(), tree, func() (bool, error) { return true, p.Approvals.Add(a) }); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got, err := loadApprovals(tree); err != nil || len(got) != n {
		t.Errorf("%d approvals (%v), want %d", len(got), err, n)
	}
	if entries, err := os.ReadDir(tree.dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (%v), want the approvals alone", entries, err)
	}
}

func TestApprovalsWithAnyLineEnds(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		text := `{"format_version":1}` + end + `{"path":"a","kind":"edit","digest":"sha256:` + strings.Repeat("1", 64) + `","reason":"r"}` + end
		if got, err := loadApprovals(folder(t, map[string]string{ApprovalsFile: text})); err != nil || len(got["a"]) != 1 {
			t.Errorf("%q: got %v, %v", end, got, err)
		}
	}
}
