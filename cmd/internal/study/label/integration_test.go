//go:build integration

package label

import (
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// BenchmarkRefit changes one of 200 labels, trains with all the held-out figures, and scores 200
// questions again. It is on the reader, with a warm cache.
func BenchmarkRefit(b *testing.B) {
	ctx := b.Context()
	d := must(dataset.Load(ctx, "../../../../examples/persistence", dataset.Options{}))
	e := must(scoring.Backend{Fast: true}.ForTraining(ctx, d.Trait, vector.Passages, func(*embed.Identity) {}))
	g := &guide{data: d, embedder: e, questions: d.Pairs}
	must(g.refit(ctx, d.Pairs))
	for b.Loop() {
		d.Pairs[0].Label *= -1
		must(g.refit(ctx, d.Pairs))
	}
}
