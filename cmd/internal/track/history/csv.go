package history

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/traitvec/traitvec/internal/plain"
)

// WriteCSV writes a row for each step.
func WriteCSV(w io.Writer, traits []Trait) error {
	rows := [][]string{{
		"commit", "time", "path", "from", "change", "sha256", "trait", "score", "flagged", "level",
		"skill", "skill_level", "baseline", "unreviewed", "unreadable", "drift", "drift_flagged", "subject",
		"version", "model", "precision", "flagged_side", "flagged_line", "flagged_source",
	}}
	for _, t := range traits {
		for _, skill := range t.Skills {
			for _, s := range skill.Steps {
				var drift, drifted, side, line, source string
				if s.Drift != nil {
					drift, drifted = cell(&s.Drift.Score), cell(s.Drift.Flagged)
				}
				if len(s.Lines) > 0 {
					side, line, source = cell(&s.Lines[0].Side), cell(&s.Lines[0].Number), s.Lines[0].Source
				}
				row := []string{
					s.Commit, s.Time.Format(time.RFC3339), s.Path, s.From, s.Change, s.SHA256, s.Trait, cell(s.Score), cell(s.Flagged), cell(&s.Level),
					s.Skill, cell(&s.SkillLevel), strconv.FormatBool(s.Baseline), strconv.FormatBool(s.Unreviewed), s.Unreadable, drift, drifted, s.Subject,
					t.Source.Version, t.Source.Model, t.Source.Precision, side, line, source,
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
