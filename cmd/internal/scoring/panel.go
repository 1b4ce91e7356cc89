// Package scoring chooses and opens the backends for a set of vectors, and scores edits with them.
package scoring

import (
	"context"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// A Panel is vectors with their embedders. Vectors that share a method and an
// embedder share one embedding pass.
type Panel struct {
	size   int
	passes []pass
}

type pass struct {
	embedder embed.Embedder
	vectors  []*vector.Vector
	columns  []int // each vector's place in the panel
}

// OpenPanel groups the vectors, and calls open with the first vector of each group.
func OpenPanel(vectors []*vector.Vector, open func(*vector.Vector) (embed.Embedder, error)) (*Panel, error) {
	p := &Panel{size: len(vectors)}
	for column, v := range vectors {
		i := slices.IndexFunc(p.passes, func(s pass) bool {
			return s.vectors[0].Method == v.Method && s.vectors[0].Embedder == v.Embedder
		})
		if i < 0 {
			e, err := open(v)
			if err != nil {
				return nil, err
			}
			i, p.passes = len(p.passes), append(p.passes, pass{embedder: e})
		}
		s := &p.passes[i]
		s.vectors, s.columns = append(s.vectors, v), append(s.columns, column)
	}
	return p, nil
}

// Score returns, for each pair, one result for each vector, in the order given to [OpenPanel].
func (p *Panel) Score(ctx context.Context, pairs []dataset.Pair) ([][]vector.Result, error) {
	results := make([][]vector.Result, len(pairs))
	for i := range results {
		results[i] = make([]vector.Result, p.size)
	}
	for _, s := range p.passes {
		scored, err := vector.Score(ctx, s.embedder, pairs, s.vectors...)
		if err != nil {
			return nil, err
		}
		for i, row := range scored {
			for j, r := range row {
				results[i][s.columns[j]] = r
			}
		}
	}
	return results, nil
}
