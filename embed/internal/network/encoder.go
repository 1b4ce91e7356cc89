package network

import (
	"context"
	"fmt"
	"slices"

	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/kernel"
)

// encoder is BERT and its kin, which differ in how they tell a token's place.
type encoder struct {
	Config
	words safetensors.Tensor // [vocabulary][width]
	// place adds a token's type and absolute position to its embedding. It may be nil.
	place    func(x []float32, position int)
	norm     layerNorm
	bias     positionBias       // for MPNet
	relative *relativePositions // for DeBERTa
	layers   []encoderLayer
	judge    *judge
	fast     bool
}

type encoderLayer struct {
	query, key, value, output kernel.Linear
	attentionNorm             layerNorm
	// feedForward has parts that add up, if it was cut to stay in the cache.
	feedForward []feedForward
	// fused means that the maps up end in GELU.
	fused      bool
	outputNorm layerNorm
}

type feedForward struct{ up, down kernel.Linear }

type layerNorm struct {
	gain, shift []float32
	epsilon     float32
}

// attentionNames are a family's names for the query, key, value and output maps, and for the norm after them.
type attentionNames [5]string

// newEncoder loads what all encoders have. A model that was saved with a task's head has a prefix to its names.
func newEncoder(c Config, l *loader, prefix string, names attentionNames) *encoder {
	if !l.weights.Has("embeddings.word_embeddings.weight") {
		l.prefix = prefix
	}
	e := &encoder{Config: c, words: l.tensor("embeddings.word_embeddings.weight", c.Vocabulary, c.Width), norm: l.layerNorm(c, "embeddings.LayerNorm")}
	for i := 0; i < c.Layers && l.err == nil; i++ {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		square := func(name string) kernel.Linear { return l.linear(layer+"attention."+name, c.Width, c.Width) }
		e.layers = append(e.layers, encoderLayer{
			query: square(names[0]), key: square(names[1]), value: square(names[2]), output: square(names[3]),
			attentionNorm: l.layerNorm(c, layer+"attention."+names[4]),
			feedForward:   []feedForward{{l.linear(layer+"intermediate.dense", c.Width, c.FeedForward), l.linear(layer+"output.dense", c.FeedForward, c.Width)}},
			outputNorm:    l.layerNorm(c, layer+"output.LayerNorm"),
		})
	}
	return e
}

// planner returns what gives each layer's attention for a batch.
func (e *encoder) planner(b *batch, tables *positionTables) func(layer int) attender {
	if e.fast && e.tiled() {
		plan := planTiles(b, e.Config, e.bias)
		return func(layer int) attender {
			if tables != nil {
				plan.positions = tables.narrow[layer]
			}
			return plan
		}
	}
	plan := planAttention(b, e.Heads, e.HeadSize, e.bias)
	return func(layer int) attender {
		if tables != nil {
			plan.relative = tables.scorer(b, layer)
		}
		return plan
	}
}

// Forward implements [Network].
func (e *encoder) Forward(ctx context.Context, sequences [][]int32, pooling Pooling) ([][]float32, error) {
	out, tables := make([][]float32, len(sequences)), e.relative.tablesFor(sequences, e.fast && e.tiled())
	room := batchTokens
	if e.fast && kernel.HasTiles() {
		room = tiledTokens
	}
	return out, runBatches(ctx, pack(sequences, room), func(s *workspace, b *batch) {
		for _, p := range []*kernel.Panels{&s.x, &s.k, &s.v} {
			p.Resize(b.panels(), e.Width)
		}
		for t, token := range b.tokens {
			x := s.x.Token(t)
			for f, word := range e.words.Row(int(token.id)).Float32() {
				x[f*kernel.Lanes] = word
			}
			if e.place != nil {
				e.place(x, token.position)
			}
		}
		e.norm.Forward(s, s.x)
		plan := e.planner(b, tables)
		for i := range slices.Max(pooling.Layers) {
			e.layers[i].Forward(s, plan(i))
			if slices.Contains(pooling.Layers, i+1) {
				b.pool(out, s.x, pooling.Token)
			}
		}
		if e.judge != nil {
			e.judge.Forward(s, b, out)
		}
	})
}

// Forward updates s.x, which is [tokens][width].
func (l *encoderLayer) Forward(s *workspace, plan attender) {
	x := l.query.Prepare(&s.prepared, s.x, s.threads)
	s.q.Resize(x.Len(), l.query.Out)
	l.query.Apply(s.q, x, s.threads)
	l.key.Apply(s.k, x, s.threads)
	l.value.Apply(s.v, x, s.threads)
	plan.Forward(s, s.q, 0)
	l.output.Add(s.x, s.q, s.threads)
	l.attentionNorm.Forward(s, s.x)

	x = l.feedForward[0].up.Prepare(&s.prepared, s.x, s.threads)
	hidden := &s.q // which is free, and in the cache
	for _, part := range l.feedForward {
		hidden.Resize(x.Len(), part.up.Out)
		part.up.Apply(*hidden, x, s.threads) // [tokens][feed-forward]
		if !l.fused {
			kernel.Parallel(s.threads, hidden.Len(), func(_, p int) { kernel.GELU(hidden.Panel(p)) })
		}
		part.down.Add(s.x, *hidden, s.threads)
	}
	l.outputNorm.Forward(s, s.x)
}

// Forward normalizes x in place.
func (n layerNorm) Forward(s *workspace, x kernel.Panels) {
	kernel.Parallel(s.threads, x.Len(), func(_, p int) {
		kernel.LayerNorm(x.Panel(p), x.Panel(p), n.gain, n.shift, n.epsilon)
	})
}
