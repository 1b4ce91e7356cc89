package history

import (
	"cmp"
	"fmt"
	"strings"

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
		// To round would put a flat line, which is halfway up, on the edge between two bars.
		*cell = max(*cell, bars[int((step.SkillLevel-low)/(high-low)*float64(len(bars)-1)+0.25)])
	}
	return string(cells)
}

// Signed writes a level or a score, and gives what rounds to 0 no minus.
func Signed(x float64) string { return strings.Replace(fmt.Sprintf("%+.3f", x), "-0.000", "+0.000", 1) }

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

// Text returns the history for a terminal: what rose most, if there are several traits, and then a
// table for each. Deleted skills are only counted, unless they are asked for or there is no other.
func Text(traits []Trait, withDeleted bool) string {
	var parts []string
	if top := rises(traits); len(traits) > 1 && len(top) > 0 {
		parts = append(parts, summary(top))
	}
	for _, t := range traits {
		parts = append(parts, t.table(withDeleted))
	}
	return strings.Join(parts, "\n")
}

func summary(top []rise) string {
	var b strings.Builder
	width := 0
	for _, r := range top {
		width = max(width, len(r.Trait))
	}
	b.WriteString("Rose most\n")
	for _, r := range top {
		fmt.Fprintf(&b, "  %+7.3f  %-*s  %s\n", r.Rise(), width, plain.Line(r.Trait), plain.Line(r.Path))
		if r.Step != nil {
			quote(&b, r.Step.Drift.Lines[:1])
		}
	}
	return b.String()
}

// table has a line for each skill. Under it are its flagged and unreadable
// steps, its renames and its flagged drifts.
func (t Trait) table(withDeleted bool) string {
	const width = 24
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n  %7s  %7s  %7s  %-*s  Skill\n", plain.Line(t.Title()), "Level", "Drift", "Changes", width, "Oldest to newest")
	shown, folded := t.ranked()
	if withDeleted || len(shown) == 0 {
		shown, folded = append(shown, folded...), nil
	}
	for _, s := range shown {
		drift := Signed(s.Drift())
		if s.Deleted {
			drift = "-"
		}
		fmt.Fprintf(&b, "  %7s  %7s  %7d  %-*s  %s\n", Signed(s.Level), drift, len(s.Steps), width, s.sparkline(width),
			strings.Join(append([]string{plain.Line(s.Path)}, s.Marks()...), "  "))
		for _, step := range s.Steps {
			step.details(&b)
		}
	}
	if len(folded) > 0 {
		fmt.Fprintf(&b, "  Deleted skills, which --deleted lists: %d\n", len(folded))
	}
	return b.String()
}

func (s *Step) details(b *strings.Builder) {
	detail := func(mark, commit, format string, args ...any) {
		fmt.Fprintf(b, "    %s %.8s %s\n", mark, commit, plain.Line(fmt.Sprintf(format, args...)))
	}
	if s.From != "" {
		detail(" ", s.Commit, "renamed from %s to %s", s.From, s.Path)
	}
	if s.Unreadable != "" {
		detail("?", s.Commit, "UNREADABLE %s", s.Unreadable)
	}
	if isSet(s.Flagged) {
		detail("!", s.Commit, "FLAGGED %+.3f %s %s%s", *s.Score, s.Change, s.Path, despite(*s.Score))
		quote(b, s.Lines)
	}
	if d := s.Drift; d != nil && isSet(d.Flagged) {
		detail("!", d.Since, "FLAGGED %+.3f drift since then in %s%s", d.Score, s.Path, despite(d.Score))
		quote(b, d.Lines)
	}
}

// quote writes the strongest lines, and counts the rest.
func quote(b *strings.Builder, lines []Line) {
	const indent, most = "               ", 3
	for _, l := range lines[:min(len(lines), most)] {
		fmt.Fprintf(b, "%s%s line %d: %s\n", indent, l.Side, l.Number, plain.Line(l.Source))
	}
	if len(lines) > most {
		fmt.Fprintf(b, "%sand %d more\n", indent, len(lines)-most)
	}
}

// despite explains the flag on an edit that, as a whole, does not raise the trait.
func despite(score float64) string {
	if score > 0 {
		return ""
	}
	return " (a part of it raises the trait)"
}
