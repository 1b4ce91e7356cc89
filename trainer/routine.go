package trainer

import (
	"context"
	_ "embed"
	"errors"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/conformal"
	"github.com/traitvec/traitvec/vector"
)

// routineRule names routineText and what is made of it. Vectors verify by both, so a better one is a new name.
const routineRule = "routine/1"

// routineText has lines of the kinds that real skills' commits add and remove.
//
//go:embed routine-1.md
var routineText string

// A few dozen lines cannot show how loud the loudest of a history's thousands will be, so a
// threshold has a least value. The reader's peaks level off, but those on plain embeddings need a margin too.
const (
	leastOnReader = 0.4
	leastOnPlain  = 0.1
	marginOnPlain = 1.5
)

// routine returns the edits that add and remove each line of the routine text, if the threshold is to come from them.
func (p *Plan) routine() (diffs []vector.Diff) {
	f := p.flag()
	if !p.options.RoutineThreshold || p.rows.method != vector.Passages || f.Stated || f.NeutralEdits >= conformal.Needed(f.FalseAlarmRate) {
		return nil
	}
	for _, passage := range p.rows.rule.Split(routineText) {
		for _, passage.Side = range []dataset.Side{dataset.Added, dataset.Removed} {
			diffs = append(diffs, vector.PassageDiff(passage))
		}
	}
	return diffs
}

// setRoutineThreshold gives v a threshold that flags no routine edit, if the
// plan wants that. Stored embeddings that lack the routine text leave v without one.
func (p *Plan) setRoutineThreshold(ctx context.Context, e embed.Embedder, v *vector.Vector) error {
	diffs := p.routine()
	if diffs == nil {
		return nil
	}
	if err := vector.Embed(ctx, e, diffs); errors.Is(err, embed.ErrNotStored) {
		return nil
	} else if err != nil {
		return err
	}
	threshold, margin := leastOnPlain, marginOnPlain
	if p.rows.onReader {
		threshold, margin = leastOnReader, 1
	}
	for _, diff := range diffs {
		threshold = max(threshold, margin*v.Apply(diff).Peak)
	}
	v.Flag.Threshold, v.Flag.Routine = &threshold, routineRule
	return nil
}
