package history

import (
	"cmp"
	"slices"
)

const (
	// leastRise is the smallest rise that a summary lists, and mostRises how many it does.
	leastRise = 0.05
	mostRises = 10
)

// Rise returns how far the level is above the reviewed one, which is 0 if there is none.
func (s *Skill) Rise() float64 { return s.Level - s.reviewed }

// ranked returns the present skills and the deleted ones, those that rose most first.
func (t Trait) ranked() (present, gone []*Skill) {
	for _, s := range slices.SortedStableFunc(slices.Values(t.Skills), func(a, b *Skill) int { return cmp.Compare(b.Rise(), a.Rise()) }) {
		if s.Deleted {
			gone = append(gone, s)
		} else {
			present = append(present, s)
		}
	}
	return present, gone
}

// A rise is a present skill that has risen on a trait.
type rise struct {
	*Skill
	Trait string
	// Step is the last of the file whose drift has the strongest flagged line, if any has one.
	Step *Step
}

// rises returns the largest over all traits.
func rises(traits []Trait) (all []rise) {
	for _, t := range traits {
		for _, s := range t.Skills {
			if s.Deleted || s.Rise() < leastRise {
				continue
			}
			r := rise{Skill: s, Trait: t.Name}
			for _, step := range s.Steps {
				if d := step.Drift; d != nil && len(d.Lines) > 0 && (r.Step == nil || d.Lines[0].Peak > r.Step.Drift.Lines[0].Peak) {
					r.Step = step
				}
			}
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b rise) int { return cmp.Compare(b.Rise(), a.Rise()) })
	return all[:min(len(all), mostRises)]
}
