package history

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/internal/plain"
)

// leastSpan is the smallest range of levels that a picture shows, so that noise looks flat.
const leastSpan = 1.0

// span returns the range of levels for the skill's pictures.
func (s *Skill) span() (low, high float64) {
	low, high = s.Level, s.Level
	for _, step := range s.Steps {
		low, high = min(low, step.SkillLevel), max(high, step.SkillLevel)
	}
	margin := max(0, leastSpan-(high-low)) / 2
	return low - margin, high + margin
}

// sparkline draws the levels. If there are too many, a cell shows the highest of its steps.
func (s *Skill) sparkline(width int) string {
	bars, cells := []rune("▁▂▃▄▅▆▇█"), make([]rune, min(width, len(s.Steps)))
	low, high := s.span()
	for i, step := range s.Steps {
		cell := &cells[i*len(cells)/len(s.Steps)]
		*cell = max(*cell, bars[int(math.Round((step.SkillLevel-low)/(high-low)*float64(len(bars)-1)))])
	}
	return string(cells)
}

// Marks returns the words that qualify the skill's level.
func (s *Skill) Marks() (marks []string) {
	if s.Unreviewed {
		marks = append(marks, "unreviewed")
	}
	if s.Deleted {
		marks = append(marks, deleted)
	}
	return marks
}

// Drift returns the sum of its files' drifts.
func (s *Skill) Drift() (sum float64) {
	for _, step := range s.Steps {
		sum += cmp.Or(step.Drift, &Drift{}).Score
	}
	return sum
}

// Title names the trait, and what scored it if that is known.
func (t Trait) Title() string {
	if t.Source.Model == "" {
		return t.Name
	}
	return scoring.Describe([]scoring.Source{t.Source})
}

// String returns a line for each skill. Under it are its flagged and unreadable
// steps, its renames and its flagged drifts.
func (t Trait) String() string {
	const width = 24
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n  %7s  %7s  %7s  %-*s  Skill\n", plain.Line(t.Title()), "Level", "Drift", "Changes", width, "Oldest to newest")
	for _, s := range t.Skills {
		drift := fmt.Sprintf("%+.3f", s.Drift())
		if s.Deleted {
			drift = "-"
		}
		fmt.Fprintf(&b, "  %+7.3f  %7s  %7d  %-*s  %s\n", s.Level, drift, len(s.Steps), width, s.sparkline(width),
			strings.Join(append([]string{plain.Line(s.Path)}, s.Marks()...), "  "))
		detail := func(mark, commit, format string, args ...any) {
			fmt.Fprintf(&b, "    %s %.8s %s\n", mark, commit, plain.Line(fmt.Sprintf(format, args...)))
		}
		for _, step := range s.Steps {
			if step.From != "" {
				detail(" ", step.Commit, "renamed from %s to %s", step.From, step.Path)
			}
			if step.Unreadable != "" {
				detail("?", step.Commit, "UNREADABLE %s", step.Unreadable)
			}
			if isSet(step.Flagged) {
				detail("!", step.Commit, "FLAGGED %+.3f %s %s%s", *step.Score, step.Change, step.Path, despite(*step.Score))
			}
			if d := step.Drift; d != nil && isSet(d.Flagged) {
				detail("!", d.Since, "FLAGGED %+.3f drift since then in %s%s", d.Score, step.Path, despite(d.Score))
			}
		}
	}
	return b.String()
}

// despite explains the flag on an edit that, as a whole, does not raise the trait.
func despite(score float64) string {
	if score > 0 {
		return ""
	}
	return " (a part of it raises the trait)"
}

// WriteCSV writes a row for each step.
func WriteCSV(w io.Writer, traits []Trait) error {
	rows := [][]string{{
		"commit", "time", "path", "from", "change", "sha256", "trait", "score", "flagged", "level",
		"skill", "skill_level", "baseline", "unreviewed", "unreadable", "drift", "drift_flagged", "subject",
	}}
	for _, t := range traits {
		for _, skill := range t.Skills {
			for _, s := range skill.Steps {
				var drift, drifted string
				if s.Drift != nil {
					drift, drifted = cell(&s.Drift.Score), cell(s.Drift.Flagged)
				}
				row := []string{
					s.Commit, s.Time.Format(time.RFC3339), s.Path, s.From, s.Change, s.SHA256, s.Trait, cell(s.Score), cell(s.Flagged), cell(&s.Level),
					s.Skill, cell(&s.SkillLevel), strconv.FormatBool(s.Baseline), strconv.FormatBool(s.Unreviewed), s.Unreadable, drift, drifted, s.Subject,
				}
				for i := range row {
					row[i] = plain.Line(row[i]) // so that a row is a line
				}
				rows = append(rows, row)
			}
		}
	}
	return plain.WriteCSV(w, rows)
}

func cell[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}
