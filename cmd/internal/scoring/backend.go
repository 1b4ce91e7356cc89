// Package scoring chooses and opens the backends for a set of vectors, and scores edits with them.
package scoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/embed/server"
	"github.com/traitvec/traitvec/embed/table"
	"github.com/traitvec/traitvec/internal/hub"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/vector"
)

const (
	// DefaultModel embeds the passages of a trait that has no claim.
	DefaultModel = "sentence-transformers/all-mpnet-base-v2"
	// PaperModel is the default of the method paper.
	PaperModel = "Qwen/Qwen3-Embedding-8B"
)

// pinned holds the default models' revisions, so that their vectors can be regenerated.
var pinned = map[string]string{DefaultModel: "e8c3b32edf5434bc2275fc9bab85f82640a19130", reader.Model: reader.Revision}

// A Backend is where the user wants embeddings from. The zero value runs each
// vector's own model in this process.
type Backend struct {
	// Model, a hub name with an optional @REVISION or a folder, replaces the model that is wanted.
	Model string
	Fast  bool
	// Embeddings names a file that is read in place of any model.
	Embeddings string
	// Server is used if it has URLs. What says how a text is embedded is filled in.
	Server     server.Options
	CacheBytes int64

	Warn func(error)
	// Progress, if set, returns what shows the progress of one download or one embedder.
	Progress func() func(what string, done, total int64)
}

func (b Backend) progress() func(what string, done, total int64) {
	if b.Progress == nil {
		return func(string, int64, int64) {}
	}
	return b.Progress()
}

// Open is [Backend.Uncached] behind the cache.
func (b Backend) Open(ctx context.Context, want embed.Identity) (embed.Embedder, error) {
	e, err := b.Uncached(ctx, want)
	if err != nil || b.Embeddings != "" {
		return e, err
	}
	show := b.progress()
	return embed.Cached(e, embed.CacheOptions{
		MaxBytes: b.CacheBytes, Warn: b.Warn,
		Batch:    64 * len(b.Server.URLs) * b.Server.Concurrency, // enough to keep every server busy
		Progress: func(done, total int64) { show("embedding", done, total) },
	}), nil
}

// Uncached opens the embedder that want describes, as b amends it.
func (b Backend) Uncached(ctx context.Context, want embed.Identity) (embed.Embedder, error) {
	if b.Embeddings != "" {
		return b.openTable(want)
	}
	if b.Model != "" && b.Model != want.Model {
		want.Model, want.Revision = b.Model, ""
	}
	if name, revision, ok := hub.Split(want.Model); ok {
		want.Model, want.Revision = name, revision
	}
	want.Revision = cmp.Or(want.Revision, pinned[want.Model])
	if o := b.Server; len(o.URLs) > 0 {
		if strings.HasPrefix(want.Pooling, local.InnerLayers+":") || want.Pooling == local.Reader {
			return nil, errors.New("the vector uses the model's inner layers, which no server gives; leave out --server and TRAITVEC_SERVER")
		}
		o.Model, o.Revision, o.Instruction, o.Dimensions, o.Warn = want.Model, want.Revision, want.Instruction, want.Dimensions, b.Warn
		return server.Open(ctx, o)
	}
	show := b.progress()
	return local.Open(ctx, local.Options{
		Model: want.Model, Revision: want.Revision, Pooling: want.Pooling, Instruction: want.Instruction, Dimensions: want.Dimensions,
		Fast: b.Fast, Warn: b.Warn,
		Progress: func(file string, done, total int64) {
			show(fmt.Sprintf("downloading %s (%d MB)", file, total/1e6), done, total)
		},
	})
}

func (b Backend) openTable(want embed.Identity) (embed.Embedder, error) {
	e, err := table.Open(b.Embeddings)
	if err != nil {
		return nil, err
	}
	if got := e.Identity().Instruction; want.Instruction != "" && got != want.Instruction && b.Warn != nil {
		b.Warn(fmt.Errorf("%s was made with the instruction %q, and not the trait's", b.Embeddings, got))
	}
	return e, nil
}

// For opens the embedder that a vector was trained with.
func (b Backend) For(ctx context.Context, v *vector.Vector) (embed.Embedder, error) {
	e, err := b.Open(ctx, v.Embedder)
	if err != nil && v.Embedder.Revision == "" && b.Model == "" && b.Embeddings == "" {
		err = fmt.Errorf("%w\n%s was not trained on a model from the hub; say where %s is with --model", err, v.Trait.Name, v.Embedder.Model)
	}
	return e, err
}

// ForTraining opens the embedder that a trait and a method ask for: the reader
// for a claim, unless another model, a server or a file is named. amend applies
// the user's own instruction and dimensions, which the reader does not take.
func (b Backend) ForTraining(ctx context.Context, trait dataset.Trait, method vector.Method, amend func(*embed.Identity)) (embed.Embedder, error) {
	want := embed.Identity{Model: cmp.Or(trait.Model, DefaultModel), Pooling: local.InnerLayers, Instruction: trait.Instruction}
	if method == vector.Paper {
		want = embed.Identity{Model: cmp.Or(trait.Model, PaperModel), Instruction: cmp.Or(trait.PaperInstruction, trait.Instruction)}
	}
	amend(&want)
	if method == vector.Passages && trait.Claim != "" && len(b.Server.URLs) == 0 && b.Embeddings == "" {
		e, err := b.Open(ctx, embed.Identity{Model: cmp.Or(trait.Model, reader.Model), Pooling: local.Reader, Instruction: reader.Instruction(trait.Claim)})
		if err == nil && (want.Instruction != "" || want.Dimensions != 0) {
			return nil, errors.New("the reader takes the claim, and no instruction or dimensions; leave them out, or name another model")
		}
		if !errors.Is(err, local.ErrNotReader) {
			return e, err
		}
	}
	return b.Open(ctx, want)
}

// lacksReader reports whether b names a model or a file that is certainly not the reader's.
func (b Backend) lacksReader(ctx context.Context) bool {
	if b.Model == "" && b.Embeddings == "" {
		return false
	}
	b.Warn = nil
	e, err := b.Uncached(ctx, embed.Identity{Model: reader.Model, Pooling: local.Reader})
	return errors.Is(err, local.ErrNotReader) || err == nil && e.Identity().Pooling != local.Reader
}
