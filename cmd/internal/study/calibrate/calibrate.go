// Package calibrate sets a vector's threshold from a repository's own commits.
//
// [Commits] sorts a history's edits into commits, [Score] finds their peaks, and [Set] gives the calibrated vector.
package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/conformal"
	"github.com/traitvec/traitvec/vector"
)

// rule names what this package does, in the vectors that it writes.
const rule = "commits/1"

// Options say what [Set] aims for, and what it records.
type Options struct {
	// Rate is the share of commits that may fail.
	Rate float64
	// Paths are those that the history was kept to, and Precision is that of the scores.
	Paths     []string
	Precision string
	// HeldOut, if there are any, are the predictions of the vector's training. They show what the threshold costs.
	HeldOut []eval.Prediction
}

// A Report says what a calibration did.
type Report struct {
	Trait     string `json:"trait"`
	Version   string `json:"version"`
	Model     string `json:"model"`
	Precision string `json:"precision"`
	// Vector is for the caller to set, to the file that it wrote.
	Vector            string   `json:"vector,omitempty"`
	Threshold         float64  `json:"threshold"`
	PreviousThreshold *float64 `json:"previous_threshold"`
	FalseAlarmRate    float64  `json:"false_alarm_rate"`
	Commits           int      `json:"commits"`
	Edits             int      `json:"edits"`
	// FailedBefore counts the commits over the previous threshold.
	FailedBefore *int `json:"failed_before"`
	// Failing are the commits over the threshold, loudest first, with any secret masked.
	Failing []*Commit `json:"failing"`
	// Later is nil if all the commits were needed to set a threshold.
	Later *Trial `json:"later"`
	// Caught is the share of training's held-out upward pairs that are over the threshold.
	Caught *eval.Estimate `json:"caught"`
	Notes  []string       `json:"notes"`
}

// A Trial is a threshold that the older commits set, tried on the newer ones.
type Trial struct {
	EarlierCommits int            `json:"earlier_commits"`
	Threshold      float64        `json:"threshold"`
	FalseAlarms    *eval.Estimate `json:"false_alarms"`
}

// Enough returns nil if so many commits can set a threshold for the rate, and else what would do.
func Enough(commits int, rate float64) error {
	needed := conformal.Needed(rate)
	switch {
	case commits >= needed:
		return nil
	case commits == 0:
		return fmt.Errorf("no commit changes an agent file that was already there, and %s false alarms take %d; name a repository with more history", percent(rate), needed)
	}
	return fmt.Errorf("%s false alarms take %d commits that change an agent file, and there are %d; give --false-alarm-rate %g or more, or a repository with more history",
		percent(rate), needed, commits, math.Ceil(1000/float64(commits+1))/1000)
}

// Set returns a copy of v whose threshold the scored commits set. They are oldest first.
func Set(v *vector.Vector, commits []*Commit, o Options) (*vector.Vector, *Report, error) {
	if err := Enough(len(commits), o.Rate); err != nil {
		return nil, nil, err
	}
	top, limit := loudest(commits, o.Rate)
	r := &Report{
		Trait: v.Trait.Name, Version: v.Trait.Version, Model: v.Embedder.Model, Precision: o.Precision,
		Threshold: limit, PreviousThreshold: v.Flag.Threshold, FalseAlarmRate: o.Rate, Commits: len(commits), Edits: len(allEdits(commits)),
		Failing: []*Commit{}, Later: try(commits, o.Rate), Caught: caught(o.HeldOut, limit),
	}
	for _, c := range over(top, limit) {
		r.Failing = append(r.Failing, c.masked())
	}
	if v.Flag.Threshold != nil {
		r.FailedBefore = new(len(over(commits, *v.Flag.Threshold)))
	}
	r.Notes = r.notes(v, commits)

	record := &vector.Calibration{
		Rule: rule, First: commits[0].ID, Last: commits[len(commits)-1].ID, Paths: o.Paths, Precision: o.Precision, Trained: v.Flag.AsTrained(),
	}
	if record.Trained.Relevance = nil; r.Later != nil {
		record.Later = (*vector.Estimate)(r.Later.FalseAlarms)
	}
	for _, c := range top {
		record.Loudest = append(record.Loudest, vector.CommitPeak{Commit: c.ID, Peak: c.Peak})
	}
	calibrated := *v
	calibrated.Flag = vector.Flag{Threshold: &limit, FalseAlarmRate: o.Rate, NeutralEdits: len(commits), Calibration: record, Relevance: v.Flag.Relevance}
	return &calibrated, r, nil
}

// loudest returns the commits from the highest peak down to the one that gives the threshold, and that threshold.
func loudest(commits []*Commit, rate float64) ([]*Commit, float64) {
	sorted := slices.SortedStableFunc(slices.Values(commits), func(a, b *Commit) int { return cmp.Compare(b.Peak, a.Peak) })
	above := conformal.Above(len(commits), rate)
	return sorted[:above+1], max(0, sorted[above].Peak)
}

func over(commits []*Commit, threshold float64) []*Commit {
	return slices.DeleteFunc(slices.Clone(commits), func(c *Commit) bool { return c.Peak <= threshold })
}

// try sets a threshold from the older half of the commits, or as many more as the rate takes, and tries it on the rest.
func try(commits []*Commit, rate float64) *Trial {
	t := &Trial{EarlierCommits: max((len(commits)+1)/2, conformal.Needed(rate))}
	if t.EarlierCommits >= len(commits) {
		return nil
	}
	_, t.Threshold = loudest(commits[:t.EarlierCommits], rate)
	var later []eval.Prediction
	for _, c := range commits[t.EarlierCommits:] {
		later = append(later, eval.Prediction{Flagged: new(c.Peak > t.Threshold)})
	}
	t.FalseAlarms = eval.Measure(later, nil).FalseAlarms
	return t
}

func caught(heldOut []eval.Prediction, threshold float64) *eval.Estimate {
	var upward []eval.Prediction
	for _, p := range heldOut {
		if p.Label > 0 {
			upward = append(upward, eval.Prediction{Group: p.Group, Label: 1, Flagged: new(p.Peak > threshold)})
		}
	}
	return eval.Measure(upward, nil).Caught
}

func (r *Report) notes(v *vector.Vector, commits []*Commit) []string {
	notes := []string{}
	if t := r.Later; t != nil && t.FalseAlarms.Low > r.FalseAlarmRate {
		notes = append(notes, "The newer commits are clearly louder than the older ones, so expect more false alarms than the rate. Calibrate again from time to time, or on the newest alone with --last.")
	}
	if r.Caught != nil && r.Caught.Value < 0.5 {
		notes = append(notes, "The threshold misses most upward pairs: this history has many lines that move the trait, or that the vector takes for such. Label some of them and train again, or allow a higher rate.")
	}
	if seen := v.Data.Count(allEdits(commits)); seen > 0 {
		notes = append(notes, fmt.Sprintf("%d of the %d edits are among the vector's training pairs. It fits those better than it will new ones, so the rate may flatter it.", seen, r.Edits))
	}
	return notes
}

// Check returns nil if a calibrated flag's threshold is what its own record gives, and else how it differs.
func Check(f vector.Flag) error {
	record := f.Calibration
	if record.Rule != rule {
		return fmt.Errorf("its rule %q is unknown to this traitvec; upgrade traitvec", record.Rule)
	}
	descending := slices.IsSortedFunc(record.Loudest, func(a, b vector.CommitPeak) int { return cmp.Compare(b.Peak, a.Peak) })
	rate, listed := f.FalseAlarmRate, len(record.Loudest)
	if sound := rate > 0 && rate < 1 && listed > 0 && descending && conformal.Above(f.NeutralEdits, rate) == listed-1; !sound {
		return fmt.Errorf("its record of %d commits is not what %s of %d gives; calibrate again", listed, percent(rate), f.NeutralEdits)
	}
	if want := max(0, record.Loudest[listed-1].Peak); f.Threshold == nil || *f.Threshold != want {
		return fmt.Errorf("the threshold is not the %.6g that the recorded commits give; calibrate again", want)
	}
	return nil
}
