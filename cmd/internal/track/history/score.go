package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

// A Scorer returns, for each pair, one result for each trait.
type Scorer func([]dataset.Pair) ([][]vector.Result, error)

// Score returns the files' history on each of the named traits. It calls score
// once, with each distinct edit once, or not at all if nothing was edited.
func Score(files []*File, names []string, score Scorer) ([]Trait, error) {
	b := batch{places: map[[2]string]int{}}
	tracks := make([]map[*File][]*Step, len(names))
	for t, name := range names {
		tracks[t] = map[*File][]*Step{}
		for _, f := range files {
			tracks[t][f] = b.plan(f, name, t)
		}
	}
	if len(b.pairs) > 0 {
		results, err := score(b.pairs)
		if err != nil {
			return nil, err
		}
		for _, w := range b.wanted {
			r := results[w.pair][w.trait]
			*w.score, *w.flagged = r.Score, r.Flagged
		}
	}
	traits := make([]Trait, len(names))
	for t, name := range names {
		skills := map[*File]*Skill{}
		for _, f := range files {
			if skills[f.skill] == nil {
				skills[f.skill] = &Skill{Path: f.skill.last().Path, Deleted: f.skill.gone, Alias: f.skill.alias}
			}
			skills[f.skill].add(f, tracks[t][f])
		}
		for _, s := range skills {
			s.total()
		}
		traits[t] = Trait{Name: name, Skills: slices.SortedFunc(maps.Values(skills), func(a, b *Skill) int {
			return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Steps[0].order, b.Steps[0].order))
		})}
	}
	return traits, nil
}

// A batch collects edits to score, and where each result goes.
type batch struct {
	pairs  []dataset.Pair
	places map[[2]string]int
	wanted []want
}

type want struct {
	pair, trait int
	score       *float64
	flagged     **bool
}

func (b *batch) add(before string, after *Version, w want) {
	if before == after.text {
		return
	}
	key := [2]string{before, after.text}
	if _, ok := b.places[key]; !ok {
		b.places[key] = len(b.pairs)
		b.pairs = append(b.pairs, dataset.Pair{ID: fmt.Sprintf("%s at %.8s", after.Path, after.Commit), Before: before, After: after.text})
	}
	w.pair = b.places[key]
	b.wanted = append(b.wanted, w)
}

// joinedLater reports whether the file was added to a skill that existed
// already, which makes all its text an edit to that skill.
func (f *File) joinedLater() bool { return f.Versions[0].order > f.skill.Versions[0].order }

// plan returns a file's steps, whose scores the batch is to fill in. Each is
// scored against the last readable version, and a deleted file is empty.
func (b *batch) plan(f *File, name string, trait int) (steps []*Step) {
	var since, previous *Version
	// Approving what cannot be read does not review the text that replaces it.
	if first := f.Versions[0]; f.joinedLater() || first.Unreadable != "" {
		since = &Version{Commit: first.Commit}
		previous = since
	}
	for _, v := range f.Versions {
		s := &Step{Version: v, Trait: name, file: f}
		if v.baseline != nil {
			s.Baseline, s.Level = true, v.baseline.Levels[name]
		}
		if steps = append(steps, s); v.Unreadable != "" {
			continue
		}
		if s.Score = new(0.0); previous != nil {
			s.before = previous.text
			b.add(s.before, v, want{trait: trait, score: s.Score, flagged: &s.Flagged})
		}
		if s.Baseline || since == nil {
			since = v
		}
		previous = v
	}
	if !f.gone {
		d := &Drift{Since: since.Commit, before: since.text, after: previous.text}
		b.add(d.before, previous, want{trait: trait, score: &d.Score, flagged: &d.Flagged})
		steps[len(steps)-1].Drift = d
	}
	return steps
}

// add sums a file's scores into levels: forwards from each baseline, and
// backwards from the first. Without one, the sum starts from 0.
func (s *Skill) add(f *File, steps []*Step) {
	value := func(step *Step) float64 { return *cmp.Or(step.Score, new(0.0)) }
	level, first := 0.0, slices.IndexFunc(steps, func(step *Step) bool { return step.Baseline })
	for _, step := range steps[max(first, 0):] {
		if !step.Baseline {
			step.Level = level + value(step)
		}
		level = step.Level
	}
	for i := first - 1; i >= 0; i-- {
		steps[i].Level = steps[i+1].Level - value(steps[i+1])
	}
	scored := f.joinedLater() && f.last().Unreadable == ""
	if first < 0 && (f == f.skill || !scored && !f.gone && !f.alias) {
		s.Unreviewed = true
	}
	s.Unreadable = cmp.Or(s.Unreadable, f.last().Unreadable)
	s.Steps = append(s.Steps, steps...)
}

// total orders the steps, and adds up the files' levels after each.
func (s *Skill) total() {
	slices.SortStableFunc(s.Steps, func(a, b *Step) int { return cmp.Compare(a.order, b.order) })
	levels := map[*File]float64{}
	for _, step := range s.Steps {
		s.Level = s.Level - levels[step.file] + step.Level
		levels[step.file] = step.Level
		step.Skill, step.SkillLevel, step.Unreviewed = s.Path, s.Level, s.Unreviewed
	}
}
