// Package risk turns the levels of an agent's skills into the probability of a
// violation, by Appendix A of the paper. Start with [Assess].
package risk

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/history"
)

// Inputs are what a user knows beyond the history. Each may be missing.
type Inputs struct {
	// Maps are those of [ReadMaps].
	Maps map[string]Map
	// Outcomes give a fitted map, which goes before a top-down one.
	Outcomes []Outcome
	Usage    []Usage
	// Paths, if there are any, keep the skills at or under them. The map is still fitted to all outcomes.
	Paths []string
}

// OutcomePaths returns the paths of the files whose levels the outcomes need.
func (in Inputs) OutcomePaths() (paths []string) {
	for _, o := range in.Outcomes {
		if o.Path != "" {
			paths = append(paths, o.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// A Report is an agent's risk for one trait.
type Report struct {
	Trait string `json:"trait"`
	scoring.Source
	title string
	// Risk is 1 − Π(1 − p), and WeightedRisk is 1 − (Π(1 − p)^n)^(1/Σn), over
	// the skills' probabilities p and counts n.
	Risk         float64 `json:"risk"`
	WeightedRisk float64 `json:"weighted_risk"`
	// Calibration is "calibrated" for a fitted map, and else "uncalibrated".
	Calibration string `json:"calibration"`
	Map         Map    `json:"map"`
	// Usage is "counts", or "equal" if each skill counts once.
	Usage string `json:"usage"`
	// Skills are those that exist now and are not links to another, highest level first.
	Skills []Skill  `json:"skills"`
	Notes  []string `json:"notes"`
}

// A Skill is one skill's part in a report.
type Skill struct {
	Path        string  `json:"path"`
	Level       float64 `json:"level"`
	Probability float64 `json:"probability"`
	Calibration string  `json:"calibration"`
	Count       float64 `json:"count"`
	Unreviewed  bool    `json:"unreviewed"`
	// Unreadable says why the level does not cover all of the skill's present text.
	Unreadable string `json:"unreadable,omitempty"`
	// Scan is the strongest thing that a scan found in its files that have no baseline.
	Scan *history.Alarm `json:"scan,omitempty"`
}

// Assess returns a report for each trait.
func Assess(traits []history.Trait, in Inputs) ([]Report, error) {
	var names []string
	for _, t := range traits {
		names = append(names, t.Name)
	}
	others := map[string]bool{}
	for _, o := range in.Outcomes {
		others[o.Trait] = true
	}
	for name := range in.Maps {
		others[name] = true
	}
	named := len(others)
	maps.DeleteFunc(others, func(name string, _ bool) bool { return name == "" || slices.Contains(names, name) })
	unused := fmt.Sprintf("the rows for %s were not used, since the traits are %s", strings.Join(slices.Sorted(maps.Keys(others)), ", "), strings.Join(names, ", "))
	if named > 0 && len(others) == named {
		return nil, fmt.Errorf("%s; correct the name, or give --trait", unused)
	}
	reports := make([]Report, len(traits))
	for i, t := range traits {
		r := &reports[i]
		*r = Report{Trait: t.Name, Source: t.Source, title: t.Title(), Calibration: "uncalibrated", Usage: "equal", Skills: []Skill{}, Notes: []string{}}
		if len(others) > 0 {
			r.note("%s", unused)
		}
		if err := r.chooseMap(t, in); err != nil {
			return nil, errors.New(strings.Join(append([]string{err.Error()}, r.Notes...), "\n"))
		}
		if err := r.addSkills(t, in.Usage, in.Paths); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) chooseMap(t history.Trait, in Inputs) (err error) {
	var outcomes []Outcome
	levels, unreviewed := sync.OnceValue(t.Levels), 0
	for _, o := range in.Outcomes {
		if o.Trait != t.Name {
			continue
		}
		if o.Path != "" {
			s, ok := levels()[history.Ref{Path: o.Path, SHA256: o.SHA256}]
			if !ok {
				return fmt.Errorf("%s: no readable version of %s in the history has the SHA-256 %.12s; give the path from the repository's root and the digest of a committed version", o.Source, o.Path, o.SHA256)
			}
			if o.Level = s.Level; s.Unreviewed {
				unreviewed++
			}
		}
		outcomes = append(outcomes, o)
	}
	if len(outcomes) == 0 {
		if len(in.Outcomes) > 0 {
			r.note("no outcome is for this trait")
		}
		r.Map = defaultMap
		for _, name := range []string{"", t.Name} {
			if m, ok := in.Maps[name]; ok {
				r.Map = m
			}
		}
		return nil
	}
	if r.Map, err = fitMap(outcomes); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	r.Calibration = "calibrated"
	if unreviewed > 0 {
		r.note("%d outcomes are of unreviewed skills, whose levels start from a scan", unreviewed)
	}
	if f := r.Map.Fit; f.Slope == 0 || f.Brier >= f.ConstantBrier {
		r.note("the level predicts held-out outcomes no better than a constant, so trust only the overall rate")
	}
	return nil
}

func (r *Report) addSkills(t history.Trait, usage []Usage, paths []string) error {
	counts, owners, elsewhere := map[*history.Skill]float64{}, t.Owners(), 0
	for _, u := range usage {
		s := owners[u.Path]
		if len(paths) > 0 && (s == nil || !s.Within(paths)) {
			elsewhere++
			continue
		}
		if s == nil {
			return fmt.Errorf("%s: no skill in the history has the path %s; give the path from the repository's root", u.Source, u.Path)
		}
		if s.Deleted || s.Alias {
			r.note("%s: %s is deleted or a link, so its count is not used", u.Source, u.Path)
		}
		counts[s] += u.Count
		r.Usage = "counts"
	}
	uncounted, outside, total := 0, 0, 0.0
	for _, s := range t.Skills {
		if s.Deleted || s.Alias || !s.Within(paths) {
			continue
		}
		n, counted := counts[s]
		if len(usage) == 0 {
			n = 1
		} else if !counted {
			uncounted++
		}
		if f := r.Map.Fit; f != nil && (s.Level < f.Lowest || s.Level > f.Highest) {
			outside++
		}
		total += n
		r.Skills = append(r.Skills, Skill{s.Path, s.Level, r.Map.At(s.Level), r.Calibration, n, s.Unreviewed, s.Unreadable, s.Alarm})
	}
	if total == 0 && len(usage) > 0 {
		return fmt.Errorf("%s: no present skill has a count above 0; use a longer period, or leave out --usage", usage[0].Source)
	}
	if elsewhere > 0 {
		r.note("paths in the usage that are of none of the named skills are not used: %d", elsewhere)
	}
	if uncounted > 0 {
		r.note("skills with no row of usage count 0 in the weighted risk: %d", uncounted)
	}
	if outside > 0 {
		r.note("skills outside the observed levels have extrapolated probabilities: %d", outside)
	}
	slices.SortStableFunc(r.Skills, func(a, b Skill) int { return cmp.Compare(b.Level, a.Level) })
	safe, weightedSafe := 1.0, 1.0
	for _, s := range r.Skills {
		safe *= 1 - s.Probability
		weightedSafe *= math.Pow(1-s.Probability, s.Count/total)
	}
	r.Risk, r.WeightedRisk = 1-safe, 1-weightedSafe
	return nil
}
