package history

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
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
	return project.Approvals{path: {{Kind: project.Baseline, Digest: digestPrefix + digest(content(text)), Levels: map[string]float64{"t": level}}}}
}

var (
	byPassages = &vector.Vector{Trait: vector.Trait{Name: "t"}, Method: vector.Passages}
	byPaper    = &vector.Vector{Trait: vector.Trait{Name: "t"}, Method: vector.Paper}
	everything = Need{Edits: true, Levels: true}
)

// commit follows commits whose changes are "FROM>PATH=TEXT", separated by "|". The text "?" is
// unreadable. In others a space is a line break, and a line that all share makes any two alike.
func commit(t *testing.T, approvals project.Approvals, commits ...string) []*File {
	t.Helper()
	var log []gitrepo.LogEntry
	present := map[string]bool{}
	for i, commit := range commits {
		log = append(log, gitrepo.LogEntry{ID: fmt.Sprint(i)})
		for change := range strings.SplitSeq(commit, "|") {
			from, change, _ := strings.Cut(change, ">")
			to, text, _ := strings.Cut(change, "=")
			if from != "" && from != to {
				log[i].Changes, present[from] = append(log[i].Changes, gitrepo.Change{Path: from}), false
			}
			if to != "" {
				log[i].Changes = append(log[i].Changes, gitrepo.Change{Path: to, Added: from != to, Entry: gitrepo.Entry{ID: content(text)}})
				present[to] = strings.HasSuffix(to, ".md")
			}
		}
	}
	read := func(v *Version) error {
		if v.SHA256 = digest(v.entry.ID); v.entry.ID == content("?") {
			v.Unreadable = "binary"
		} else {
			v.text = v.entry.ID
		}
		return nil
	}
	watched, errWatched := everWatched(log, project.Config{}, present, func(string) (map[string]bool, error) { return nil, nil })
	files, err := follow(log, watched, read)
	if err := errors.Join(errWatched, err); err != nil {
		t.Fatal(err)
	}
	assignSkills(files, present)
	for _, f := range files {
		for _, v := range f.Versions {
			_ = read(v)
		}
		f.markBaselines(approvals)
	}
	return files
}

func content(text string) string { return "Title\n" + strings.ReplaceAll(text, " ", "\n") }

// counted scores 1 for each x that an edit adds, and flags it over 2.
func counted(pairs []dataset.Pair) (results [][]vector.Result, _ error) {
	for _, p := range pairs {
		score := float64(strings.Count(p.After, "x") - strings.Count(p.Before, "x"))
		results = append(results, []vector.Result{{Score: score, Flagged: new(score > 2)}})
	}
	return results, nil
}

// pooled scores as the passage methods do: n changed lines that begin with "bad" score √n, and each that is added is flagged.
func pooled(pairs []dataset.Pair) (results [][]vector.Result, _ error) {
	for _, p := range pairs {
		r, n := vector.Result{Trait: "t", Threshold: new(0.3)}, 0.0
		for side, texts := range map[dataset.Side][2]string{dataset.Added: {p.After, p.Before}, dataset.Removed: {p.Before, p.After}} {
			for i, line := range strings.Split(texts[0], "\n") {
				if strings.HasPrefix(line, "bad") && !slices.Contains(strings.Split(texts[1], "\n"), line) {
					rise := map[dataset.Side]float64{dataset.Added: 1, dataset.Removed: -1}[side]
					r.Passages = append(r.Passages, vector.Share{Passage: dataset.Passage{Side: side, Line: i + 1, Text: line, Source: line}, Rise: rise, Relevance: 1, Peak: max(0, rise)})
					r.Score, r.Peak, n = r.Score+rise, max(r.Peak, rise), n+1
				}
			}
		}
		r.Score, r.Flagged = r.Score/math.Sqrt(max(1, n)), new(r.Peak > 0)
		results = append(results, []vector.Result{r})
	}
	return results, nil
}

func scored(t *testing.T, files []*File, v *vector.Vector, need Need, score Scorer) Trait {
	t.Helper()
	traits, err := Score(files, []*vector.Vector{v}, need, score)
	if err != nil {
		t.Fatal(err)
	}
	return traits[0]
}

func trace(t *testing.T, commits ...string) Trait {
	t.Helper()
	return scored(t, commit(t, nil, commits...), byPassages, everything, counted)
}

// Where scores add up, both ways to a level agree.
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
		for _, v := range []*vector.Vector{byPassages, byPaper} {
			var got []string
			for _, s := range scored(t, commit(t, c.approvals, c.commits...), v, everything, counted).Skills {
				var levels []float64
				for _, step := range s.Steps {
					levels = append(levels, step.SkillLevel)
				}
				got = append(got, fmt.Sprint(s.Path, " ", levels, " drift ", s.Drift(), " ", s.Marks()))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s, by %s: got %q, want %q", name, v.Method, got, c.want)
			}
		}
	}
}

func TestSmallStepsAreFlaggedAsDrift(t *testing.T) {
	text := trace(t, ">SOUL.md=", "SOUL.md>SOUL.md=x", "SOUL.md>SOUL.md=xx", "SOUL.md>SOUL.md=xxx").table(false)
	if strings.Count(text, "FLAGGED") != 1 || !strings.Contains(text, "FLAGGED +3.000 drift") || !strings.Contains(text, "▁▃▅█") {
		t.Error(text)
	}
}

func TestAFlagOnAFallingEditIsExplained(t *testing.T) {
	trait := trace(t, ">SOUL.md=", "SOUL.md>SOUL.md=xxx", "SOUL.md>SOUL.md=xx")
	trait.Skills[0].Steps[2].Flagged = new(true)
	if text := trait.table(false); !strings.Contains(text, "+3.000 modified SOUL.md\n") || !strings.Contains(text, "-1.000 modified SOUL.md (a part of it raises") {
		t.Error(text)
	}
}

func TestVersionsResolveToTheirSkillsLevel(t *testing.T) {
	levels := trace(t, ">a/SKILL.md=y\n", ">a/b.md=xx", "a/SKILL.md>c/SKILL.md=x|a/b.md>c/b.md=xx").Levels()
	for ref, want := range map[Ref]float64{
		{"a/SKILL.md", digest("Title\ny\n")}: 2, {"c/SKILL.md", digest("Title\r\ny\r\n")}: 2, {"c/SKILL.md", digest(content("x"))}: 3,
	} {
		if got := levels[ref].Level; got != want {
			t.Errorf("%v has the level %v, want %v", ref, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const name = "@<b>\x1b/SKILL.md"
	trait := trace(t, ">"+name+"=</div><script>\u202e\n")
	var page, table strings.Builder
	if WriteHTML(&page, []Trait{trait, trait}) != nil || WriteCSV(&table, []Trait{trait}) != nil {
		t.Fatal("not written")
	}
	if all := page.String() + table.String() + trait.table(false); strings.ContainsAny(all, "\x1b\u202e") {
		t.Error("a control character is raw")
	}
	if p := page.String(); strings.Contains(p, "<script") || strings.Contains(p, "@<b>") || strings.Count(p, `&lt;script&gt;\u202e`) != 1 {
		t.Error(p)
	}
	if !strings.Contains(table.String(), ",'@<b>") {
		t.Error(table.String())
	}
}
