package vector

import (
	"context"
	"errors"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
)

// Open runs the vector's model in this process, in exact precision, and checks
// that the vector accepts it. The weights download on first use. Wrap the result
// with [embed.Cached] to keep embeddings between runs.
//
// A model that was given as a folder is looked for in the working directory.
// For any other place, or a server, open the embedder yourself.
func (v *Vector) Open(ctx context.Context) (*local.Embedder, error) {
	id := v.Embedder
	e, err := local.Open(ctx, local.Options{Model: id.Model, Revision: id.Revision, Pooling: id.Pooling, Instruction: id.Instruction, Dimensions: id.Dimensions})
	if err != nil {
		return nil, err
	}
	if err := v.Accepts(ctx, e); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// ScoreEdit scores the edit that turns before into after. [Score] is faster for many.
func (v *Vector) ScoreEdit(ctx context.Context, e embed.Embedder, before, after string) (Result, error) {
	results, err := Score(ctx, e, []dataset.Pair{{Before: before, After: after}}, v)
	if err != nil {
		return Result{}, err
	}
	return results[0][0], nil
}
