package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

func withPeaks(n int, peak func(i int) float64) (commits []*Commit) {
	for i := range n {
		commits = append(commits, &Commit{ID: fmt.Sprint(i), Peak: peak(i)})
	}
	return commits
}

func set(t *testing.T, commits []*Commit, rate float64) (*vector.Vector, *Report) {
	t.Helper()
	v, r, err := Set(&vector.Vector{}, commits, Options{Rate: rate})
	if err != nil {
		t.Fatal(err)
	}
	return v, r
}

// With peaks that are uniform from 0 to 1, a new commit fails with probability 1 − threshold.
func TestTheRateIsKeptOnAverage(t *testing.T) {
	const trials = 400
	random, promised, later := rand.New(rand.NewPCG(1, 2)), 0.0, 0.0
	for range trials {
		_, r := set(t, withPeaks(39, func(int) float64 { return random.Float64() }), 0.05)
		promised, later = promised+(1-r.Threshold)/trials, later+r.Later.FalseAlarms.Value/trials
	}
	if math.Abs(promised-0.05) > 0.01 || math.Abs(later-0.05) > 0.01 {
		t.Errorf("new commits fail at %.3f, and the later ones at %.3f; want 0.05", promised, later)
	}
}

func TestLaterCommitsDoNotSetTheirThreshold(t *testing.T) {
	_, r := set(t, withPeaks(40, func(i int) float64 { return float64(i) }), 0.05)
	if l := r.Later; r.Threshold != 38 || len(r.Failing) != 1 || l.Threshold != 19 || *l.FalseAlarms.Count != 20 || len(r.Notes) != 1 {
		t.Errorf("got %+v and %+v; want thresholds of 38 and 19, all 20 later commits failing, and a note", r, l)
	}
	if _, r := set(t, withPeaks(19, func(int) float64 { return -1 }), 0.05); r.Later != nil || r.Threshold != 0 {
		t.Errorf("got %+v; want a threshold of 0, and no commit to spare", r)
	}
}

func TestCheckFindsAChangedRecord(t *testing.T) {
	for name, change := range map[string]func(*vector.Flag){
		"":          func(*vector.Flag) {},
		"threshold": func(f *vector.Flag) { f.Threshold = new(99.0) },
		"none":      func(f *vector.Flag) { f.Threshold = nil },
		"rate":      func(f *vector.Flag) { f.FalseAlarmRate = 0.5 },
		"commits":   func(f *vector.Flag) { f.Calibration.Loudest = nil },
		"rule":      func(f *vector.Flag) { f.Calibration.Rule = "commits/2" },
	} {
		v, _ := set(t, withPeaks(40, func(i int) float64 { return float64(i) }), 0.05)
		if change(&v.Flag); (Check(v.Flag) == nil) != (name == "") {
			t.Errorf("%q: got %v", name, Check(v.Flag))
		}
	}
}

func TestCommitsHoldWhatTheGateScores(t *testing.T) {
	edit := func(commit, before, after string) history.Edit {
		return history.Edit{Version: &history.Version{Commit: commit}, Before: before, After: after}
	}
	got := Commits([]history.Edit{edit("new", "", "a"), edit("two", "a", "b"), edit("two", "", "c"), edit("two", "d", "e"), edit("gone", "b", "")})
	if len(got) != 2 || len(got[0].edits) != 2 || got[1].ID != "gone" {
		t.Errorf("got %+v; want a commit of two edits, and the deletion", got)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	token := "ghp_" + "wQ8rT2mXv5Lk9Zp3Nc7Hd1Fb6Js4Ya0EuGiR"
	commits := withPeaks(3, func(i int) float64 { return float64(i) })
	loud := commits[2]
	loud.Passage, loud.paths, loud.edits = &Passage{Source: "Use " + token}, []string{""}, []dataset.Pair{{After: "Use " + token}}
	if _, r := set(t, commits, 0.5); strings.Contains(r.String(), token) || !strings.Contains(r.String(), "Use [masked") {
		t.Errorf("got %s", r)
	}
}
