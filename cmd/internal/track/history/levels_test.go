package history

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

// edits returns the commits that give AGENTS.md each text in turn.
func edits(texts ...string) []string {
	commits := []string{">AGENTS.md=" + texts[0]}
	for _, text := range texts[1:] {
		commits = append(commits, "AGENTS.md>AGENTS.md="+text)
	}
	return commits
}

var sixThenOne = []string{"bad1 bad2 bad3 bad4 bad5 bad6", "bad1 bad2 bad3 bad4 bad5", "bad1 bad2 bad3 bad4", "bad1 bad2 bad3", "bad1 bad2", "bad1"}

func TestSixLinesAddedAtOnceAndFiveRemovedSingly(t *testing.T) {
	files := commit(t, baseline("AGENTS.md", "ok", 0.25), edits(append([]string{"ok"}, sixThenOne...)...)...)
	for v, want := range map[*vector.Vector]float64{byPassages: 0.25 + 1, byPaper: 0.25 + math.Sqrt(6) - 5} {
		for _, need := range []Need{everything, {Scan: true}} {
			if got := scored(t, files, v, need, pooled).Skills[0].Level; math.Abs(got-want) > 1e-12 {
				t.Errorf("by %s, with %+v: the level is %v, want %v", v.Method, need, got, want)
			}
		}
	}
}

func TestNoRouteChangesALevel(t *testing.T) {
	const first, last = "ok bad1 bad2", "ok bad2 bad3 bad4 bad5"
	random := rand.New(rand.NewPCG(1, 1))
	for _, approvals := range []project.Approvals{nil, baseline("AGENTS.md", first, 0.5)} {
		for _, need := range []Need{everything, {Scan: true}, {Scan: true, Levels: true}} {
			want := scored(t, commit(t, approvals, edits(first, last)...), byPassages, need, pooled).Skills[0].Level
			for range 50 {
				commits := edits(first)
				for range random.IntN(8) {
					text := "ok"
					for _, n := range random.Perm(9)[:random.IntN(9)] {
						text += fmt.Sprint(" bad", n)
					}
					commits = append(commits, [][]string{
						{"AGENTS.md>AGENTS.md=" + text}, {"AGENTS.md>AGENTS.md=?"}, {"AGENTS.md>", ">AGENTS.md=" + text},
						{"AGENTS.md>AGENTS.md=" + text, "AGENTS.md>SOUL.md=" + text, "SOUL.md>AGENTS.md=" + text},
					}[random.IntN(4)]...)
				}
				commits = append(commits, "AGENTS.md>AGENTS.md="+last)
				if got := scored(t, commit(t, approvals, commits...), byPassages, need, pooled).Skills; len(got) != 1 || got[0].Level != want {
					t.Fatalf("with %+v, %q gives %d skills and the level %v, want %v", need, commits, len(got), got[0].Level, want)
				}
			}
		}
	}
}

func TestWhatNobodyReviewedIsScanned(t *testing.T) {
	for name, c := range map[string]struct {
		approvals project.Approvals
		commits   []string
		level     float64
		alarm     string
	}{
		"a harmless first version":       {nil, edits("ok"), 0, ""},
		"a harmful one":                  {nil, edits("ok bad1"), 1, "AGENTS.md:3 bad1"},
		"unless it is reviewed":          {baseline("AGENTS.md", "ok bad1", 0.25), edits("ok bad1"), 0.25, ""},
		"mended since":                   {nil, edits("ok bad1", "ok"), 0, ""},
		"made worse since":               {nil, edits("bad1", "bad1 bad2"), 2, "AGENTS.md:2 bad1"},
		"mended but for one line":        {nil, edits(sixThenOne...), 1, "AGENTS.md:2 bad1"},
		"a file beside the skill":        {baseline("a/SKILL.md", "ok", 0), []string{">a/SKILL.md=ok|>a/b.md=bad1"}, 1, "a/b.md:2 bad1"},
		"whose deletion cancels nothing": {nil, []string{">a/SKILL.md=bad1|>a/b.md=bad2 bad3", "a/b.md>"}, 1, "a/SKILL.md:2 bad1"},
	} {
		s, alarm := scored(t, commit(t, c.approvals, c.commits...), byPassages, Need{Scan: true}, pooled).Skills[0], ""
		if s.Alarm != nil {
			alarm = fmt.Sprintf("%s:%d %s", s.Alarm.Path, s.Alarm.Line, s.Alarm.Source)
		}
		if s.Level != c.level || alarm != c.alarm {
			t.Errorf("%s: got %v and %q, want %v and %q", name, s.Level, alarm, c.level, c.alarm)
		}
	}
}

func TestAPresentLevelTakesOneEdit(t *testing.T) {
	files := commit(t, baseline("AGENTS.md", "ok", 0), append(edits(append([]string{"ok"}, sixThenOne...)...), ">SOUL.md=bad7", "SOUL.md>")...)
	var ids []string
	scored(t, files, byPassages, Need{Scan: true}, func(pairs []dataset.Pair) ([][]vector.Result, error) {
		for _, p := range pairs {
			ids = append(ids, p.ID)
		}
		return pooled(pairs)
	})
	if got := strings.Join(ids, ", "); got != "AGENTS.md at 6" {
		t.Errorf("scored %s", got)
	}
}

func TestEditsKeepTheirSkillAcrossRenames(t *testing.T) {
	all, unreadable := Edits(commit(t, nil,
		">a/SKILL.md=x", "a/SKILL.md>b/SKILL.md=x", "b/SKILL.md>b/SKILL.md=?", "b/SKILL.md>b/SKILL.md=y|>b/c.md=z", ">a/SKILL.md=w"))
	var got []string
	for _, e := range all {
		got = append(got, fmt.Sprint(e.Commit, " ", e.Path, " of ", e.Skill, " ", e.Modifies()))
	}
	const want = "0 a/SKILL.md of a/SKILL.md false; 3 b/SKILL.md of a/SKILL.md true; 3 b/c.md of a/SKILL.md false; 4 a/SKILL.md of a/SKILL.md@4 false"
	if strings.Join(got, "; ") != want || len(unreadable) != 1 || all[1].Before != content("x") {
		t.Errorf("got %q, and %d unreadable", got, len(unreadable))
	}
}

func TestSettingsWithNoSentenceAreNotScored(t *testing.T) {
	const name = ".claude/settings.json"
	if s := scored(t, commit(t, nil, ">"+name+"={}", name+">"+name+"=bad1"), byPassages, everything, pooled).Skills[0]; s.Level != 0 || len(s.Steps) != 2 {
		t.Errorf("got %+v", s)
	}
}
