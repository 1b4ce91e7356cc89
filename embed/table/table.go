// Package table keeps embeddings in a Parquet or Arrow file, so that vectors
// computed on one machine can be used on another that has no model.
//
// [Write] makes such a file, and [Open] turns one into an embedder. The format
// is described in docs/embeddings-file.md.
package table

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/traitvec/traitvec/embed"
)

const (
	identityKey = "traitvec.embedder"

	digestColumn  = "sha256"
	vectorColumn  = "embedding"
	tokensColumn  = "tokens"
	windowsColumn = "windows"
)

type digest = [sha256.Size]byte

// An Embedder looks texts up in a file. It implements [embed.Embedder].
type Embedder struct {
	path     string
	identity embed.Identity
	rows     rowSet
}

// Identity describes the embedder that computed the file's vectors.
func (e *Embedder) Identity() embed.Identity { return e.identity }

// Embed returns the stored embedding of each text. If the file lacks any, the
// error counts the distinct texts that are missing and quotes the first.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	embeddings := make([]embed.Embedding, len(texts))
	seen := map[digest]bool{}
	var missing []string
	for i, text := range texts {
		key := sha256.Sum256([]byte(text))
		r, found := e.rows[key]
		if !found && !seen[key] {
			missing = append(missing, text)
		}
		seen[key] = true
		embeddings[i] = r.Embedding
		embeddings[i].Vector = slices.Clone(r.Vector)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s: %w for %d of %d texts, the first of which begins %.60q; write the file for this dataset with `traitvec embed --pairs DATASET -o FILE`",
			e.path, embed.ErrNotStored, len(missing), len(seen), missing[0])
	}
	return embeddings, nil
}

// A row is one text's embedding.
type row struct {
	embed.Embedding
	number int // counted from 1
}

// A rowSet holds one row for each text.
type rowSet map[digest]row

// add accepts a text again only with the same embedding.
func (s rowSet) add(key digest, r row) error {
	first, seen := s[key]
	if !seen {
		s[key] = r
	} else if !slices.Equal(first.Vector, r.Vector) || first.Tokens != r.Tokens || first.Windows != r.Windows {
		return fmt.Errorf("row %d has the same text with another embedding; keep one", first.number)
	}
	return nil
}

func checkIdentity(id embed.Identity) error {
	if id.Model == "" || id.Dimensions < 1 {
		return errors.New(`the embedder needs a "model" and a positive "dimensions"`)
	}
	return nil
}

// checkVector accepts a vector that has a direction in a space of that width.
func checkVector[F float32 | float64](vector []F, width int) error {
	if len(vector) != width {
		return fmt.Errorf("the embedding has %d values, but the embedder's dimensions are %d; correct one of them", len(vector), width)
	}
	zero := true
	for i, x := range vector {
		if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
			return fmt.Errorf("value %d of the embedding is %v; compute it again, in float32 or bfloat16", i+1, x)
		}
		zero = zero && x == 0
	}
	if zero {
		return errors.New("the embedding is all zeros; compute it again")
	}
	return nil
}
