//go:build integration

package label

import (
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// BenchmarkRefit changes one of 200 labels, on the reader and a warm cache. "label" is the fit behind
// each answer, with 200 questions scored again, and "train" the fit with all its held-out figures.
func BenchmarkRefit(b *testing.B) {
	ctx := b.Context()
	d := must(dataset.Load(ctx, "../../../../examples/persistence", dataset.Options{}))
	e := must(scoring.Backend{Fast: true}.ForTraining(ctx, d.Trait, vector.Passages, func(*embed.Identity) {}))
	g := &guide{data: d, embedder: e, questions: d.Pairs}
	must(g.refit(ctx, d.Pairs))
	b.Run("label", func(b *testing.B) {
		for b.Loop() {
			d.Pairs[0].Label *= -1
			must(g.refit(ctx, d.Pairs))
		}
	})
	b.Run("train", func(b *testing.B) {
		for b.Loop() {
			d.Pairs[0].Label *= -1
			if _, _, err := trainer.Train(ctx, d, e, trainer.Options{}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
