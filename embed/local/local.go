// Package local runs embedding models in this process, on the CPU.
//
// [Open] takes a model of the BERT, MPNet, DeBERTa-v3 or Qwen3 family from the Hugging Face
// hub or a folder.
package local

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/internal/model"
	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/hub"
	"github.com/traitvec/traitvec/internal/kernel"
	"github.com/traitvec/traitvec/internal/reader"
)

// A backend's name changes whenever a text's bits would.
const backend = "local/1"

// fastBackends has a name for each of [kernel.FastName].
var fastBackends = map[string]string{"vnni": "local-fast/1", "amx": "local-fast/2", "madd": "local-fast/3"}

// InnerLayers is the pooling that suits passages. For an encoder it concatenates
// the token means of its layers, which the identity then lists, as in
// "layers:1,2,3". For a decoder it is the standard embedding.
const InnerLayers = model.InnerLayers

// Reader is the pooling of the reader, a DeBERTa-v3 entailment model with an
// adapter that is compiled in. Its instruction is the claim that it judges. With
// none, it judges those of the shipped traits, in one pass.
const Reader = reader.Pooling

// ErrNotReader is wrapped when the pooling is [Reader], and the model cannot be that.
var ErrNotReader = model.ErrNotReader

// Options says which model to run, and how.
type Options struct {
	// Model is a hub name or a folder.
	Model string
	// Revision is a hub commit, branch or tag. The default is main.
	Revision string
	// Pooling is "" for the model's standard embedding, [InnerLayers], [Reader], or the
	// Pooling of an [embed.Identity].
	Pooling string
	// Instruction is put before each text, in the model's template.
	Instruction string
	// Dimensions, if positive, keeps only that many leading values of the
	// standard embedding, which suits models trained for it (Matryoshka).
	Dimensions int
	// Fast trades a little precision for speed: int8 for an encoder, and bfloat16
	// for a decoder. It is ignored on a processor that lacks the instructions.
	Fast bool
	// Warn, if set, is told when the weights are larger than the memory, or Fast is ignored.
	Warn func(error)
	// Progress, if set, is called as a file downloads, with counts in bytes.
	Progress func(file string, done, total int64)
}

// An Embedder is a model in this process. It downloads and maps its weights
// when it first embeds a text.
type Embedder struct {
	files    *files
	warn     func(error)
	identity embed.Identity
	pooling  network.Pooling

	mu      sync.Mutex
	reader  *model.Reader
	weights *safetensors.Weights
	network network.Network
}

// Open finds the model, and reads its configuration. Once its files are in
// the hub cache, nothing uses the network.
func Open(ctx context.Context, o Options) (*Embedder, error) {
	m, err := model.Open(ctx, o.Model, hub.Options{Revision: o.Revision, Progress: o.Progress, Warn: o.Warn})
	if err != nil {
		return nil, err
	}
	pooling, name, err := m.Pooling(o.Pooling)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Model, err)
	}
	width := len(pooling.Layers) * m.Config.Width
	if name == Reader {
		width += reader.State
	}
	dimensions := cmp.Or(o.Dimensions, width)
	if dimensions != width && name != m.PoolingName() {
		return nil, fmt.Errorf("%s: only the standard embedding can be shortened, and not %s; leave the dimensions unset", o.Model, name)
	}
	if dimensions < 1 || dimensions > width {
		return nil, fmt.Errorf("%s: cannot keep %d dimensions; choose from 1 to %d", o.Model, dimensions, width)
	}
	files, err := findFiles(ctx, m, name == Reader)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.Model, err)
	}
	arithmetic := backend
	if o.Fast {
		if err := m.Config.CheckFast(); err == nil {
			arithmetic = fastBackends[kernel.FastName()]
		} else if o.Warn != nil {
			o.Warn(fmt.Errorf("%w, so this run is exact", err))
		}
	}
	return &Embedder{files: files, warn: o.Warn, pooling: pooling, identity: embed.Identity{
		Model:       m.Repo.Name,
		Revision:    m.Repo.Revision,
		Digest:      files.digest,
		Pooling:     name,
		Instruction: o.Instruction,
		Dimensions:  dimensions,
		Backend:     arithmetic,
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
	if err := e.files.checkRoom(e.warn); err != nil {
		return err
	}
	if e.reader, err = e.files.tokenizer(ctx, e.identity.Instruction); err != nil {
		return err
	}
	e.weights, e.network, err = e.files.network(ctx, e.identity.Backend != backend)
	return err
}

// Embed implements [embed.Embedder]. A text longer than the context is read in
// equal windows, whose vectors are averaged. The reader takes its verdicts from
// the most telling one.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if err := e.load(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", e.identity.Model, err)
	}
	windows, errs := make([][][]int32, len(texts)), make([]error, len(texts))
	kernel.Parallel(runtime.GOMAXPROCS(0), len(texts), func(_, i int) { windows[i], errs[i] = e.reader.Windows(texts[i]) })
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
		var tokens []int
		for _, ids := range parts {
			tokens = append(tokens, len(ids))
		}
		out[i] = e.combine(tokens, pooled[:len(parts)])
		pooled = pooled[len(parts):]
		if slices.ContainsFunc(out[i].Vector, func(x float32) bool { return math.IsNaN(float64(x)) }) {
			return nil, fmt.Errorf("%s gave a vector that is zero or not finite; its weights may be damaged", e.identity.Model)
		}
	}
	return out, nil
}

// combine makes a text's embedding from its windows' counts of tokens and pooled vectors.
func (e *Embedder) combine(tokens []int, pooled [][]float32) embed.Embedding {
	if e.identity.Pooling != Reader {
		return model.Combine(tokens, pooled, e.identity.Dimensions)
	}
	width := e.identity.Dimensions - reader.State
	var verdicts [][]float32
	for _, vector := range pooled {
		verdicts = append(verdicts, vector[width:])
	}
	out := model.Combine(tokens, pooled, width)
	out.Vector = reader.Embedding(out.Vector, verdicts, e.identity.Instruction == "")
	return out
}
