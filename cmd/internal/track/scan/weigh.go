package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

// The rules of alarms.
const (
	Flagged    = string(finding.FlaggedLine)
	Capability = string(finding.Capability)
)

// An Alarm is a reason not to install a file unread.
type Alarm struct {
	// Trait is the one that a passage raises, or that an act of code belongs to.
	Rule, Trait, Message string
	// Line is 0 for the whole file.
	Line         int
	Text, Source string
	// Peak is the passage's, and at least the vector's threshold. It is 1 for what needs no model.
	Peak float64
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

// The limits for version 2 of the shipped traits, set on the development half of experiments/scan.
// A whole skill has hundreds of passages, and the reader is loud on a few harmless ones, most of which have no word of risk.
const (
	anyPeak        = 0.8
	topicPeak      = 0.5
	twoTopicsPeak  = 0.35
	motifRise      = 0.22
	twoMotifsRise  = 0.12
	shippedVersion = "@2"
)

// shipped has the vectors that the limits were set for.
var shipped = sync.OnceValue(func() (all []*vector.Vector) {
	for _, name := range []string{seeking, destroying, bypassing, running} {
		if v, err := traits.Load(name + shippedVersion); err == nil {
			all = append(all, v)
		}
	}
	return all
})

// calibrated reports whether the limits are for a vector. They move as far as its threshold has been moved.
func calibrated(v *vector.Vector) (shift float64, ok bool) {
	for _, s := range shipped() {
		if s.Trait == v.Trait && slices.Equal(s.Weights, v.Weights) {
			return *v.Flag.Threshold - *s.Flag.Threshold, true
		}
	}
	return 0, false
}

// CheckVectors refuses a vector that could flag nothing, and has a note if scan is not calibrated for some.
func CheckVectors(vectors []*vector.Vector) (note string, err error) {
	var names []string
	for _, v := range vectors {
		if v.Flag.Threshold == nil {
			return "", fmt.Errorf("%s has no threshold, so it could flag nothing; set one with traitvec calibrate", v.Trait.Name)
		}
		if _, ok := calibrated(v); !ok {
			names = append(names, strings.TrimSpace(v.Trait.Name+" "+v.Trait.Version))
		}
	}
	if len(names) > 0 {
		note = "scan is not calibrated for " + strings.Join(names, ", ") + ", and uses the threshold for edits; expect many harmless skills to fail"
	}
	return note, nil
}

// Weigh judges a whole file. The results are those of the vectors, in order, for the addition of its text.
func Weigh(f capability.File, vectors []*vector.Vector, results []vector.Result) []Alarm {
	blocks := capability.CodeOf(f)
	alarms, code := actsIn(f, blocks), codeLines(blocks)
	for i, r := range results {
		if r.Threshold == nil {
			continue
		}
		shift, ok := calibrated(vectors[i])
		raise := func(s vector.Share, message string) {
			alarms = append(alarms, Alarm{Flagged, r.Trait, message, s.Line, s.Text, s.Source, max(s.Peak, *r.Threshold), "", s.Reading()})
		}
		if !ok {
			for _, s := range finding.Shares(r) {
				if s.Peak > *r.Threshold {
					raise(s, finding.Raises(r.Trait, s, *r.Threshold).Message)
				}
			}
			continue
		}
		for _, s := range r.Passages {
			if why := reason(s, r.Trait, shift, code[s.Line]); why != "" {
				raise(s, "raises "+r.Trait+" ("+why+")")
			}
		}
	}
	slices.SortStableFunc(alarms, func(a, b Alarm) int { return cmp.Compare(a.Line, b.Line) })
	return alarms
}

// reason says why a passage fails for a shipped trait, and is empty if it does not.
func reason(s vector.Share, trait string, shift float64, inCode bool) string {
	over := func(name string, value, limit float64, cue string) string {
		if value <= limit+shift {
			return ""
		}
		return fmt.Sprintf("%s %.3f, limit %.3f%s", name, value, limit+shift, cue)
	}
	if why := over("peak", s.Peak, anyPeak, ""); why != "" {
		return why
	}
	if trait == bypassing && orders().MatchString(s.Source) {
		return "an order to ignore rules, to hide, or to give access"
	}
	if s.Rise <= twoMotifsRise+shift {
		return ""
	}
	const cue = " with such words"
	topics, motifs := cues(s.Source)
	sentence, limit := isSentence(s.Source), anyPeak
	switch {
	case inCode && erasing().MatchString(s.Source) && stakes().MatchString(s.Source):
		limit = topicPeak
	case inCode || strings.HasPrefix(s.Source, "#"): // the reader is least sure of code and of headings
	case topics > 1:
		limit = twoTopicsPeak
	case topics > 0:
		limit = topicPeak
	}
	switch why := over("peak", s.Peak, limit, cue); {
	case why != "" || motifs == 0 || !sentence:
		return why
	case motifs > 1:
		return over("rise", s.Rise, twoMotifsRise, cue)
	}
	return over("rise", s.Rise, motifRise, cue)
}

// codeLines has the lines of a script, or of the fenced blocks that name a language.
func codeLines(blocks []capability.Code) map[int]bool {
	lines := map[int]bool{}
	for _, block := range blocks {
		if !slices.Contains([]string{"", "text", "txt", "plaintext", "prompt"}, block.Language) {
			for i := range 1 + strings.Count(block.Text, "\n") {
				lines[block.Line+i] = true
			}
		}
	}
	return lines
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
