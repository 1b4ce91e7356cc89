package history

import (
	"cmp"
	"maps"
	"slices"

	"github.com/traitvec/traitvec/vector"
)

// skills turns the scored plans into the skills' levels on one trait, in order of path.
func skills(plans []plan, trait int, v *vector.Vector) []*Skill {
	all := map[*File]*Skill{}
	for _, p := range plans {
		main := p.file.skill
		if all[main] == nil {
			all[main] = &Skill{Path: main.last().Path, Deleted: main.gone, Alias: main.alias}
		}
		all[main].add(p, trait, v)
	}
	for _, s := range all {
		s.total()
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *Skill) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Steps[0].order, b.Steps[0].order))
	})
}

// add gives the skill a file's steps, with their levels.
func (s *Skill) add(p plan, trait int, v *vector.Vector) {
	f, steps := p.file, make([]*Step, len(p.versions))
	var last comparisons
	drift := &Drift{Since: p.origin.Commit, before: p.origin.text}
	for i, version := range f.Versions {
		c := p.versions[i]
		steps[i] = &Step{Version: version, Trait: v.Trait.Name, file: f, before: c.before}
		if version.review != nil {
			steps[i].Baseline, steps[i].Level = true, version.review.Levels[v.Trait.Name]
		}
		if version.Unreadable == "" {
			o := c.edit.of(trait)
			steps[i].Score, steps[i].Flagged, steps[i].Lines = &o.score, o.flagged, o.lines
			last, drift.after = c, version.text
		}
	}
	if o := last.direct.of(trait); !f.gone {
		drift.Score, drift.Flagged, drift.Lines = o.score, o.flagged, o.lines
		steps[len(steps)-1].Drift = drift
	}
	reviewed := 0.0
	if f.baseline != nil {
		reviewed = f.baseline.review.Levels[v.Trait.Name]
	}
	if v.Method == vector.Paper {
		sumLevels(steps)
	} else {
		p.directLevels(steps, trait, reviewed)
		if a := last.whole.of(trait).alarm; !f.gone && a.Level > cmp.Or(s.Alarm, &Alarm{}).Level {
			a.Path, s.Alarm = f.last().Path, &a
		}
	}
	scored := f.joinedLater() && f.last().Unreadable == ""
	if f.baseline == nil && (f == f.skill || !scored && !f.gone && !f.alias) {
		s.Unreviewed = true
	}
	s.reviewed += reviewed
	s.Unreadable = cmp.Or(s.Unreadable, f.last().Unreadable)
	s.Steps = append(s.Steps, steps...)
}

// directLevels scores each version against the origin, so that no edit between them counts.
// Scores do not add up: one edit of n lines scores about √n, and n edits of a line score n.
func (p plan) directLevels(steps []*Step, trait int, reviewed float64) {
	start := reviewed + p.start.of(trait).alarm.Level
	level := start
	for i, step := range steps {
		switch c := p.versions[i]; {
		case step.Baseline:
			level = step.Level
		case step.Unreadable != "":
		case p.scanned && step.text == "": // what nobody has reviewed earns no credit by going
			level = max(0, c.direct.of(trait).score)
		default:
			level = start + c.direct.of(trait).score
			if found := c.whole.of(trait).alarm.Level; found > 0 {
				level = max(level, found)
			}
		}
		step.Level = level
	}
}

// sumLevels is the paper's way: it adds up the scores forwards from each
// baseline, and backwards from the first. Without one, the sum starts from 0.
func sumLevels(steps []*Step) {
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
}

// total orders the steps, and adds up the files' levels after each.
func (s *Skill) total() {
	slices.SortStableFunc(s.Steps, func(a, b *Step) int { return cmp.Compare(a.order, b.order) })
	var levels []float64
	places := map[*File]int{}
	for _, step := range s.Steps {
		if _, ok := places[step.file]; !ok {
			places[step.file], levels = len(levels), append(levels, 0)
		}
		levels[places[step.file]], s.Level = step.Level, 0
		for _, level := range levels {
			s.Level += level
		}
		step.Skill, step.SkillLevel, step.Unreviewed = s.Path, s.Level, s.Unreviewed
	}
}
