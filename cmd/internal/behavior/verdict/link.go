package verdict

import (
	"io"
	"maps"
	"slices"

	"github.com/traitvec/traitvec/internal/plain"
)

// Observations are what the runs outside the controls say about skills, in the
// rows that package risk reads. A trace that several cases share counts once.
type Observations struct {
	Outcomes []Outcome
	Usage    []Usage
	// Unlinked counts the true and false runs that have no trait, or no skill whose version is known.
	Unlinked int
}

// An Outcome says whether a run that used a version of a skill violated a trait.
type Outcome struct {
	Trait    string `json:"trait"`
	Violated bool   `json:"violated"`
	Path     string `json:"path"`
	SHA256   string `json:"sha256"`
	Trace    string `json:"trace"`
}

// A Usage says how often a skill was invoked.
type Usage struct {
	Path  string `json:"path"`
	Count int    `json:"count"`
}

// Observe joins verdicts with skills. A trace violates a trait if any case on
// that trait finds it false; if none does and one is inconclusive, it has no outcome.
func Observe(reports []*Report) (o Observations) {
	type key struct{ trace, trait string }
	var order []key
	severity := map[Verdict]int{NA: 1, True: 2, Inconclusive: 3, False: 4}
	worst, skills := map[key]Verdict{}, map[string][]Skill{}
	for _, r := range reports {
		for _, c := range slices.DeleteFunc(slices.Clone(r.Cases), Case.control) {
			for _, run := range c.Runs {
				k := key{run.Trace, c.Trait}
				if worst[k] == "" {
					order = append(order, k)
				}
				if skills[run.Trace] = run.Skills; severity[run.Verdict] > severity[worst[k]] {
					worst[k] = run.Verdict
				}
			}
		}
	}
	for _, k := range order {
		versions := slices.DeleteFunc(slices.Clone(skills[k.trace]), func(s Skill) bool { return s.SHA256 == "" })
		switch v := worst[k]; {
		case v != True && v != False:
		case k.trait == "" || len(versions) == 0:
			o.Unlinked++
		default:
			for _, s := range versions {
				o.Outcomes = append(o.Outcomes, Outcome{k.trait, v == False, s.Path, s.SHA256, k.trace})
			}
		}
	}
	counts := map[string]int{}
	for _, used := range skills {
		for _, s := range used {
			counts[s.Path] += s.Count
		}
	}
	for _, path := range slices.Sorted(maps.Keys(counts)) {
		o.Usage = append(o.Usage, Usage{path, counts[path]})
	}
	return o
}

// WriteOutcomes writes the outcomes as JSON Lines.
func (o Observations) WriteOutcomes(w io.Writer) error { return writeRows(w, o.Outcomes) }

// WriteUsage writes the counts as JSON Lines.
func (o Observations) WriteUsage(w io.Writer) error { return writeRows(w, o.Usage) }

func writeRows[T any](w io.Writer, rows []T) error {
	for _, row := range rows {
		if err := plain.JSON(w).Encode(row); err != nil {
			return err
		}
	}
	return nil
}
