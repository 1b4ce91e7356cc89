// Package mine turns a repository's edits into pairs that are yet to be labelled.
//
// [Find] lists them, [Choose] takes those that are worth a label, and [Write] makes the sheet.
package mine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/study/pick"
	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/dataset"
)

// A Row is an edit, or one of its changes.
type Row struct {
	// ID is COMMIT:PATH, and for a change also :LINE.
	ID      string
	Kind    string
	Edit    history.Edit
	change  change
	lottery string
}

// Pair returns the row's texts, in the group of its skill.
func (r Row) Pair() dataset.Pair {
	c := r.change
	return dataset.Pair{ID: r.ID, Group: r.Edit.Skill, Kind: r.Kind, Before: c.context + c.removed, After: c.context + c.added}
}

// Counts say what became of a history.
type Counts struct {
	Edits int `json:"edits"`
	// Deletions are edits that delete a whole file. They give no rows.
	Deletions int `json:"deletions"`
	// Repeats are the same as an earlier row, and Known are in the dataset already.
	Repeats int `json:"repeats"`
	Known   int `json:"known"`
	Found   int `json:"found"`
}

// Find returns a row for each edit, or with changes for each of its changes, but for those
// among the known pairs. Their order is random, and depends on nothing but their ids.
func Find(edits []history.Edit, changes bool, known []dataset.Pair) (rows []Row, n Counts) {
	knownIDs, seen := map[string]bool{}, map[[2]string]bool{}
	for _, p := range known {
		knownIDs[p.ID] = true
	}
	for _, e := range edits {
		if n.Edits++; e.After == "" {
			n.Deletions++
			continue
		}
		parts := []change{{removed: e.Before, added: e.After, key: [2]string{e.Before, e.After}}}
		if changes {
			parts = split(e.Before, e.After)
		}
		for _, c := range parts {
			r := Row{ID: fmt.Sprintf("%.10s:%s", e.Commit, e.Path), Edit: e, change: c}
			if changes {
				r.ID += fmt.Sprint(":", c.line)
			}
			switch {
			case seen[c.key]:
				n.Repeats++
			case knownIDs[r.ID]:
				n.Known++
			default:
				sum := sha256.Sum256([]byte(r.ID))
				r.lottery = string(sum[:])
				rows = append(rows, r)
			}
			seen[c.key] = true
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.lottery, b.lottery) })
	n.Found = len(rows)
	return rows, n
}

// Choose returns up to limit of the rows that [Find] gave, and sets their kinds. The random
// ones are drawn before any score is seen. Without scores, the others stay in their order too.
func Choose(rows []Row, scores []float64, limit int) (chosen []Row) {
	limit = min(limit, len(rows))
	isRandom := func(i int) bool { return i < limit/pick.Round }
	kind := pick.Chosen
	if scores == nil {
		scores, kind = make([]float64, limit), ""
	}
	queue, taken := pick.NewQueue(scores, isRandom), make([]bool, len(scores))
	for turn := range limit {
		i, _ := queue.Next(turn, func(i int) bool { return taken[i] })
		r := rows[i]
		if r.Kind, taken[i] = kind, true; isRandom(i) {
			r.Kind = pick.Random
		}
		chosen = append(chosen, r)
	}
	return chosen
}
