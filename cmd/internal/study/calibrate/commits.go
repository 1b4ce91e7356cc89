package calibrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/secret"
	"github.com/traitvec/traitvec/vector"
)

// A Commit is the edits that the gate would judge together. [Score] sets what follows its subject.
type Commit struct {
	ID      string `json:"commit"`
	Subject string `json:"subject"`
	// Peak is the largest of its edits', and Path the file that has it.
	Peak float64 `json:"peak"`
	Path string  `json:"path"`
	// Passage gave the peak. The method paper has none.
	Passage *Passage `json:"passage"`

	edits []dataset.Pair
	paths []string
}

// A Passage is a changed line in the file's own words.
type Passage struct {
	Side   dataset.Side `json:"side"`
	Line   int          `json:"line"`
	Source string       `json:"source"`
}

// Commits sorts edits, which are oldest first, into their commits. It leaves out
// new files, which the gate sends to review whatever their score.
func Commits(edits []history.Edit) (commits []*Commit) {
	for _, e := range edits {
		if e.Before == "" {
			continue
		}
		if len(commits) == 0 || commits[len(commits)-1].ID != e.Commit {
			commits = append(commits, &Commit{ID: e.Commit, Subject: e.Subject})
		}
		c := commits[len(commits)-1]
		c.edits = append(c.edits, dataset.Pair{ID: fmt.Sprintf("%s at %.8s", e.Path, e.Commit), Before: e.Before, After: e.After})
		c.paths = append(c.paths, e.Path)
	}
	return commits
}

// Recorded returns those of the commits that set a calibration.
func Recorded(commits []*Commit, record *vector.Calibration) ([]*Commit, error) {
	find := func(id string) int { return slices.IndexFunc(commits, func(c *Commit) bool { return c.ID == id }) }
	first, last := find(record.First), find(record.Last)
	if first < 0 || last < first {
		return nil, fmt.Errorf("this history lacks the commits from %.8s to %.8s, which set the threshold", record.First, record.Last)
	}
	return commits[first : last+1], nil
}

func allEdits(commits []*Commit) (pairs []dataset.Pair) {
	for _, c := range commits {
		pairs = append(pairs, c.edits...)
	}
	return pairs
}

// Score finds each commit's peak by the panel's first vector.
func Score(ctx context.Context, panel *scoring.Panel, commits []*Commit) error {
	results, err := panel.Score(ctx, allEdits(commits))
	if err != nil {
		return err
	}
	for _, c := range commits {
		for i, path := range c.paths {
			if r := results[i][0]; i == 0 || r.Peak > c.Peak {
				c.Peak, c.Path, c.Passage = r.Peak, path, loudestPassage(r)
			}
		}
		results = results[len(c.edits):]
	}
	return nil
}

// masked returns the commit as it may be shown.
func (c Commit) masked() *Commit {
	if c.Subject = secret.Mask(c.Subject); c.Passage != nil {
		edit := c.edits[slices.Index(c.paths, c.Path)]
		c.Passage = &Passage{c.Passage.Side, c.Passage.Line, secret.In(edit.Before, edit.After).Mask(c.Passage.Source)}
	}
	return &c
}

// loudestPassage is, of the two sides of a rewording, the one with the larger share.
func loudestPassage(r vector.Result) *Passage {
	if i := slices.IndexFunc(r.Passages, func(s vector.Share) bool { return s.Peak == r.Peak }); i >= 0 {
		p := r.Passages[i]
		return &Passage{p.Side, p.Line, p.Source}
	}
	return nil
}
