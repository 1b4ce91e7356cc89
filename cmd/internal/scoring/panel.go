package scoring

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/kernel"
	"github.com/traitvec/traitvec/vector"
)

// A Panel scores edits with several vectors. Those of one method and rule share
// each diff, and those that also have one embedder share an embedding pass.
type Panel struct {
	vectors []*vector.Vector
	open    func(*vector.Vector) (embed.Embedder, error)
	// used holds each vector's embedder, once that is open.
	used []embed.Embedder
}

// An Edit is a pair as each of a panel's vectors cuts it.
type Edit []vector.Diff

// NewPanel keeps open for later. It calls it with the first vector of each pass, if that has text to embed.
func NewPanel(vectors []*vector.Vector, open func(*vector.Vector) (embed.Embedder, error)) *Panel {
	return &Panel{vectors, open, make([]embed.Embedder, len(vectors))}
}

func sameCut(a, b *vector.Vector) bool { return a.Method == b.Method && a.Rule == b.Rule }

// Cut finds what a pair changes.
func (p *Panel) Cut(pair dataset.Pair) (edit Edit, err error) {
	edit = make(Edit, len(p.vectors))
	for i, v := range p.vectors {
		if first := slices.IndexFunc(p.vectors, func(other *vector.Vector) bool { return sameCut(v, other) }); first < i {
			edit[i] = edit[first]
		} else if edit[i], err = v.NewDiff(pair); err != nil {
			return nil, err
		}
	}
	return edit, nil
}

// Score returns, for each pair, one result for each vector, in order.
func (p *Panel) Score(ctx context.Context, pairs []dataset.Pair) ([][]vector.Result, error) {
	edits, errs := make([]Edit, len(pairs)), make([]error, len(pairs))
	kernel.Parallel(runtime.GOMAXPROCS(0), len(pairs), func(_, i int) { edits[i], errs[i] = p.Cut(pairs[i]) })
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return p.ScoreEdits(ctx, edits)
}

// ScoreEdits is [Panel.Score] for pairs that are already cut.
func (p *Panel) ScoreEdits(ctx context.Context, edits []Edit) ([][]vector.Result, error) {
	results, done := make([][]vector.Result, len(edits)), make([]bool, len(p.vectors))
	for i := range results {
		results[i] = make([]vector.Result, len(p.vectors))
	}
	for first, v := range p.vectors {
		var columns []int
		for i, other := range p.vectors {
			if !done[i] && sameCut(v, other) && v.Embedder == other.Embedder {
				columns, done[i] = append(columns, i), true
			}
		}
		if columns == nil {
			continue
		}
		diffs := make([]vector.Diff, len(edits))
		for i, edit := range edits {
			diffs[i] = edit[first]
		}
		if err := p.pass(ctx, columns, diffs, results); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// pass fills some columns of the results.
func (p *Panel) pass(ctx context.Context, columns []int, diffs []vector.Diff, results [][]vector.Result) (err error) {
	if !slices.ContainsFunc(diffs, func(d vector.Diff) bool { return len(d.Texts()) > 0 }) {
		for i, d := range diffs {
			for _, column := range columns {
				results[i][column] = p.vectors[column].Apply(d)
			}
		}
		return nil
	}
	e := p.used[columns[0]]
	if e == nil {
		if e, err = p.open(p.vectors[columns[0]]); err != nil {
			return err
		}
	}
	var vectors []*vector.Vector
	for _, column := range columns {
		vectors, p.used[column] = append(vectors, p.vectors[column]), e
	}
	scored, err := vector.ScoreDiffs(ctx, e, diffs, vectors...)
	for i, row := range scored {
		for j, r := range row {
			results[i][columns[j]] = r
		}
	}
	return err
}
