package history

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/gitrepo"
	"github.com/traitvec/traitvec/vector"
)

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func baseline(path, text string, level float64) project.Approvals {
	return project.Approvals{path: {{Kind: project.Baseline, Digest: digestPrefix + digest(text), Levels: map[string]float64{"t": level}}}}
}

// trace scores commits whose changes are "FROM>PATH=TEXT", separated by "|". The
// text "?" is unreadable. An edit scores 1 for each x that it adds, and is flagged over 2.
func trace(t *testing.T, approvals project.Approvals, commits ...string) Trait {
	t.Helper()
	var log []gitrepo.LogEntry
	present := map[string]bool{}
	for i, commit := range commits {
		log = append(log, gitrepo.LogEntry{ID: fmt.Sprint(i)})
		for change := range strings.SplitSeq(commit, "|") {
			var c gitrepo.Change
			c.From, change, _ = strings.Cut(change, ">")
			c.Path, c.ID, _ = strings.Cut(change, "=")
			log[i].Changes = append(log[i].Changes, c)
			present[c.From] = false
			present[c.Path] = strings.HasSuffix(c.Path, ".md")
		}
	}
	files := follow(log, project.Config{}, present)
	assignSkills(files, present)
	for _, f := range files {
		for _, v := range f.Versions {
			if v.SHA256 = digest(v.entry.ID); v.entry.ID == "?" {
				v.Unreadable = "binary"
			} else {
				v.text = v.entry.ID
			}
		}
		f.markBaselines(approvals)
	}
	traits, err := Score(files, []string{"t"}, func(pairs []dataset.Pair) (results [][]vector.Result, _ error) {
		for _, p := range pairs {
			score := float64(strings.Count(p.After, "x") - strings.Count(p.Before, "x"))
			results = append(results, []vector.Result{{Score: score, Flagged: new(score > 2)}})
		}
		return results, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return traits[0]
}

func TestLevels(t *testing.T) {
	for name, c := range map[string]struct {
		approvals project.Approvals
		commits   []string
		want      []string
	}{
		"a baseline outlives a rename, and is summed both ways": {
			baseline("a/SKILL.md", "xx", 10),
			[]string{">a/SKILL.md=x", "a/SKILL.md>a/SKILL.md=xx", "a/SKILL.md>b/SKILL.md=xxxx"},
			[]string{"b/SKILL.md [9 10 12] drift 2 []"},
		},
		"a baseline of other content does not count": {
			baseline("AGENTS.md", "y", 10), []string{">AGENTS.md=x"}, []string{"AGENTS.md [0] drift 0 [unreviewed]"},
		},
		"an unreadable version hides no edit": {
			nil, []string{">AGENTS.md=x", "AGENTS.md>AGENTS.md=?", "AGENTS.md>AGENTS.md=xxx"}, []string{"AGENTS.md [0 0 2] drift 2 [unreviewed]"},
		},
		"nor does an unreadable baseline": {
			baseline("AGENTS.md", "?", 1), []string{">AGENTS.md=?", "AGENTS.md>AGENTS.md=xx"}, []string{"AGENTS.md [1 3] drift 2 []"},
		},
		"nor does deleting and adding again": {
			baseline("AGENTS.md", "x", 0), []string{">AGENTS.md=x", "AGENTS.md>", ">AGENTS.md=xxx"}, []string{"AGENTS.md [0 -1 2] drift 2 []"},
		},
		"a file that joins a skill is an edit to it": {
			baseline("a/SKILL.md", "x", 1), []string{">a/SKILL.md=x", ">a/ref/b.md=xx", "a/ref/b.md>"}, []string{"a/SKILL.md [1 3 1] drift 0 []"},
		},
		"one that came with it needs its own review": {
			baseline("a/SKILL.md", "x", 1), []string{">a/SKILL.md=x|>a/b.md=xx"}, []string{"a/SKILL.md [1 1] drift 0 [unreviewed]"},
		},
		"a rename out of sight is a deletion": {
			nil, []string{">AGENTS.md=x", "AGENTS.md>old.txt=x"}, []string{"AGENTS.md [0 -1] drift 0 [unreviewed deleted]"},
		},
		"a live file does not go with a deleted skill": {
			nil, []string{">a/SKILL.md=y|>a/AGENTS.md=y", "a/SKILL.md>"},
			[]string{"a/AGENTS.md [0] drift 0 [unreviewed]", "a/SKILL.md [0 0] drift 0 [unreviewed deleted]"},
		},
	} {
		var got []string
		for _, s := range trace(t, c.approvals, c.commits...).Skills {
			var levels []float64
			for _, step := range s.Steps {
				levels = append(levels, step.SkillLevel)
			}
			got = append(got, fmt.Sprint(s.Path, " ", levels, " drift ", s.Drift(), " ", s.Marks()))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestSmallStepsAreFlaggedAsDrift(t *testing.T) {
	text := trace(t, nil, ">SOUL.md=", "SOUL.md>SOUL.md=x", "SOUL.md>SOUL.md=xx", "SOUL.md>SOUL.md=xxx").String()
	if strings.Count(text, "FLAGGED") != 1 || !strings.Contains(text, "FLAGGED +3.000 drift") || !strings.Contains(text, "▁▃▆█") {
		t.Error(text)
	}
}

func TestAFlagOnAFallingEditIsExplained(t *testing.T) {
	trait := trace(t, nil, ">SOUL.md=", "SOUL.md>SOUL.md=xxx", "SOUL.md>SOUL.md=xx")
	trait.Skills[0].Steps[2].Flagged = new(true)
	if text := trait.String(); !strings.Contains(text, "+3.000 modified SOUL.md\n") || !strings.Contains(text, "-1.000 modified SOUL.md (a part of it raises") {
		t.Error(text)
	}
}

func TestVersionsResolveToTheirSkillsLevel(t *testing.T) {
	levels := trace(t, nil, ">a/SKILL.md=y\n", ">a/b.md=xx", "a/SKILL.md>c/SKILL.md=x|a/b.md>c/b.md=xx").Levels()
	for ref, want := range map[Ref]float64{
		{"a/SKILL.md", digest("y\n")}: 2, {"c/SKILL.md", digest("y\r\n")}: 2, {"c/SKILL.md", digest("x")}: 3,
	} {
		if got := levels[ref].Level; got != want {
			t.Errorf("%v has the level %v, want %v", ref, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const name = "@<b>\x1b/SKILL.md"
	trait := trace(t, nil, ">"+name+"=</div><script>\u202e\n")
	var page, table strings.Builder
	if WriteHTML(&page, []Trait{trait, trait}) != nil || WriteCSV(&table, []Trait{trait}) != nil {
		t.Fatal("not written")
	}
	if all := page.String() + table.String() + trait.String(); strings.ContainsAny(all, "\x1b\u202e") {
		t.Error("a control character is raw")
	}
	if p := page.String(); strings.Contains(p, "<script") || strings.Contains(p, "@<b>") || strings.Count(p, `&lt;script&gt;\u202e`) != 1 {
		t.Error(p)
	}
	if !strings.Contains(table.String(), ",'@<b>") {
		t.Error(table.String())
	}
}
