package label

import (
	"context"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// maxTexts bounds the embeddings that a guide holds, to under 1 GB.
const maxTexts = 20_000

// A guide scores the questions with a vector that is fitted on the labels so far. It is not for concurrent use.
type guide struct {
	data      *dataset.Dataset
	embedder  embed.Embedder
	questions []dataset.Pair
	// diffs are those of the first questions, cut and embedded after the first fit.
	diffs []vector.Diff
}

// refit returns a score for each question, or nil if the pairs are too few to fit anything.
func (g *guide) refit(ctx context.Context, pairs []dataset.Pair) ([]float64, error) {
	d := *g.data
	d.Pairs = pairs
	if enough := g.hasPrior() || d.CheckTrainable() == nil; !enough {
		return nil, nil
	}
	// At a fixed alpha, labels that are mostly 0 would teach the vector to say nothing. So alpha
	// is chosen as in training, by groups if there are enough.
	const minGroups = 3
	groups := map[string]bool{}
	for _, p := range pairs {
		groups[p.Group] = true
	}
	v, _, err := trainer.Train(ctx, &d, g.embedder, trainer.Options{LeaveOneOut: len(groups) < minGroups})
	if err == nil && g.diffs == nil {
		err = g.embed(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	scores := make([]float64, len(g.questions))
	for i, diff := range g.diffs {
		scores[i] = v.Apply(diff).Score
	}
	return scores, nil
}

// hasPrior reports whether the claim alone is a vector.
func (g *guide) hasPrior() bool {
	return g.data.Trait.Claim != "" && g.embedder.Identity().Pooling == reader.Pooling
}

func (g *guide) embed(ctx context.Context, v *vector.Vector) error {
	var diffs []vector.Diff
	for texts := 0; len(diffs) < len(g.questions) && texts < maxTexts; {
		diff, err := v.NewDiff(g.questions[len(diffs)])
		if err != nil {
			return err
		}
		diffs, texts = append(diffs, diff), texts+len(diff.Texts())
	}
	err := vector.Embed(ctx, g.embedder, diffs)
	if err == nil {
		g.diffs = diffs
	}
	return err
}
