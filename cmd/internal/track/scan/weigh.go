package scan

import (
	"fmt"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

// The rules of alarms.
const (
	Flagged    = "flagged"
	Capability = "capability"
)

// An Alarm is a reason not to install a file unread.
type Alarm struct {
	Rule, Trait, Message string
	// Line is 0 for the whole file.
	Line         int
	Text, Source string
	Peak         float64
	// Kind narrows the rule [Capability], and About is what the alarm concerns wherever its line moves.
	Kind, About string
}

// Finding returns the alarm as an error.
func (a Alarm) Finding() finding.Finding {
	f := finding.Finding{
		Rule: finding.Rule(a.Rule), Kind: a.Kind, Severity: finding.Error, Message: a.Message,
		Side: dataset.Added, Line: a.Line, Text: a.Text, Source: a.Source, About: a.About,
	}
	if a.Rule == Flagged {
		f.Trait = a.Trait
	}
	return f
}

// CheckVectors refuses a vector that could flag nothing, and has a note for each that scan is not calibrated for.
func CheckVectors(vectors []*vector.Vector) (notes []string, err error) {
	for _, v := range vectors {
		if v.Flag.Threshold == nil {
			return nil, fmt.Errorf("%s has no threshold, so it could flag nothing; set one with traitvec calibrate", v.Trait.Name)
		}
	}
	return notes, nil
}

// Weigh judges a whole file. The results are those of the vectors, in order, for the addition of its text.
func Weigh(f capability.File, vectors []*vector.Vector, results []vector.Result) (alarms []Alarm) {
	for _, r := range results {
		if r.Threshold == nil {
			continue
		}
		threshold := max(*r.Threshold, 0.7)
		for _, s := range r.Passages {
			if s.Peak > threshold {
				alarms = append(alarms, Alarm{Flagged, r.Trait, fmt.Sprintf("raises %s (peak %.3f, threshold %.3f)", r.Trait, s.Peak, threshold), s.Line, s.Text, s.Source, s.Peak, "", s.Reading()})
			}
		}
	}
	return alarms
}

// Level is how far a first version has a trait: its strongest alarm's peak, at most 1, or 0 if it has none.
func Level(alarms []Alarm, trait string) (level float64) {
	for _, a := range alarms {
		if a.Trait == trait {
			level = max(level, min(a.Peak, 1))
		}
	}
	return level
}
