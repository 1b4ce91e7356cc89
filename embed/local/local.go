// Package local runs embedding models in this process, on the CPU.
//
// [Open] takes a model of the BERT or MPNet family from the Hugging Face hub or
// a folder.
package local

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/kernel"
)

// backend changes whenever a text's bits would.
const backend = "local/1"

// Options says which model to run, and how.
type Options struct {
	// Model is a hub name or a folder.
	Model string
	// Revision is a hub commit, branch or tag. The default is main.
	Revision string
	// Pooling is "" for the model's standard embedding, [InnerLayers], or the
	// Pooling of an [embed.Identity].
	Pooling string
	// Instruction is put before each text.
	Instruction string
	// Progress, if set, is called as a file downloads, with counts in bytes.
	Progress func(file string, done, total int64)
}

// An Embedder is a model in this process. It downloads and maps its weights
// when it first embeds a text.
type Embedder struct {
	model    *model
	identity embed.Identity
	pooling  network.Pooling

	mu      sync.Mutex
	reader  *reader
	weights *safetensors.Weights
	network network.Network
}

// Open finds the model, and reads its configuration. Once its files are in
// the hub cache, nothing uses the network.
func Open(ctx context.Context, o Options) (*Embedder, error) {
	m, err := openModel(ctx, o)
	if err != nil {
		return nil, err
	}
	pooling, name, err := m.pooling(o.Pooling)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Model, err)
	}
	return &Embedder{model: m, pooling: pooling, identity: embed.Identity{
		Model:       m.repo.Name,
		Revision:    m.repo.Revision,
		Digest:      m.digest,
		Pooling:     name,
		Instruction: o.Instruction,
		Dimensions:  len(pooling.Layers) * m.config.Width,
		Backend:     backend,
	}}, nil
}

// Identity implements [embed.Embedder].
func (e *Embedder) Identity() embed.Identity { return e.identity }

// Close releases the weights. No call of Embed may be running.
func (e *Embedder) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.network == nil {
		return nil
	}
	e.network = nil
	return e.weights.Close()
}

func (e *Embedder) load(ctx context.Context) (err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.network != nil {
		return nil
	}
	if e.reader, err = e.model.reader(ctx, e.identity.Instruction); err != nil {
		return err
	}
	e.weights, e.network, err = e.model.network(ctx)
	return err
}

// Embed implements [embed.Embedder]. A text longer than the context is read in
// equal windows, whose vectors are averaged.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if err := e.load(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", e.identity.Model, err)
	}
	windows, errs := make([][][]int32, len(texts)), make([]error, len(texts))
	kernel.Parallel(runtime.GOMAXPROCS(0), len(texts), func(_, i int) { windows[i], errs[i] = e.reader.windows(texts[i]) })
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("text %d: %w", i+1, err)
		}
	}
	pooled, err := e.network.Forward(ctx, slices.Concat(windows...), e.pooling)
	if err != nil {
		return nil, err
	}
	out := make([]embed.Embedding, len(texts))
	for i, parts := range windows {
		out[i] = combine(parts, pooled[:len(parts)], e.identity.Dimensions)
		pooled = pooled[len(parts):]
		if math.IsNaN(float64(out[i].Vector[0])) {
			return nil, fmt.Errorf("%s gave a vector that is zero or not finite; its weights may be damaged", e.identity.Model)
		}
	}
	return out, nil
}

// combine averages the windows' vectors by their lengths, and normalizes.
func combine(windows [][]int32, pooled [][]float32, dimensions int) embed.Embedding {
	out := embed.Embedding{Vector: pooled[0][:dimensions], Windows: len(windows)}
	sum := make([]float64, dimensions)
	for i, ids := range windows {
		out.Tokens += len(ids)
		for f := range sum {
			sum[f] += float64(len(ids)) * float64(pooled[i][f])
		}
	}
	var squares float64
	for _, v := range sum {
		squares = math.FMA(v, v, squares)
	}
	scale := math.Sqrt(squares) / squares // NaN for zero and for infinity
	for f, v := range sum {
		out.Vector[f] = float32(v * scale)
	}
	return out
}
