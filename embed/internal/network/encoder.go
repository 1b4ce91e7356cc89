package network

import (
	"context"
	"fmt"
	"runtime"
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
}

type encoderLayer struct {
	query, key, value, output adapted
	attentionNorm             layerNorm
	up, down                  adapted
	outputNorm                layerNorm
}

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
		square := func(name string) adapted { return l.linear(layer+"attention."+name, c.Width, c.Width) }
		e.layers = append(e.layers, encoderLayer{
			query: square(names[0]), key: square(names[1]), value: square(names[2]), output: square(names[3]),
			attentionNorm: l.layerNorm(c, layer+"attention."+names[4]),
			up:            l.linear(layer+"intermediate.dense", c.Width, c.FeedForward),
			down:          l.linear(layer+"output.dense", c.FeedForward, c.Width),
			outputNorm:    l.layerNorm(c, layer+"output.LayerNorm"),
		})
	}
	return e
}

// finish gives the layers their precision.
func (e *encoder) finish(l *loader) *encoder {
	if l.Fast && l.err == nil {
		kernel.Parallel(runtime.GOMAXPROCS(0), len(e.layers), func(_, i int) {
			l := &e.layers[i]
			for _, linear := range []*adapted{&l.query, &l.key, &l.value, &l.output, &l.up, &l.down} {
				linear.UseInt8()
			}
		})
	}
	return e
}

// Forward implements [Network].
func (e *encoder) Forward(ctx context.Context, sequences [][]int32, pooling Pooling) ([][]float32, error) {
	out, tables := make([][]float32, len(sequences)), e.relative.tablesFor(sequences)
	return out, runBatches(ctx, pack(sequences), func(s *workspace, b *batch) {
		for _, p := range []*kernel.Panels{&s.x, &s.q, &s.k, &s.v} {
			p.Resize(b.panels(), e.Width)
		}
		s.hidden.Resize(b.panels(), e.FeedForward)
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
		plan := planAttention(b, e.Heads, e.HeadSize, e.bias)
		for i := range slices.Max(pooling.Layers) {
			if tables != nil {
				plan.relative = tables.scorer(b, i)
			}
			e.layers[i].Forward(s, plan)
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
func (l *encoderLayer) Forward(s *workspace, plan *attention) {
	l.query.Apply(s, s.q, s.x)
	l.key.Apply(s, s.k, s.x)
	l.value.Apply(s, s.v, s.x)
	plan.Forward(s, s.q, 0)
	l.output.Add(s, s.x, s.q)
	l.attentionNorm.Forward(s, s.x)

	l.up.Apply(s, s.hidden, s.x) // [tokens][feed-forward]
	kernel.Parallel(s.threads, s.hidden.Len(), func(_, p int) { kernel.GELU(s.hidden.Panel(p)) })
	l.down.Add(s, s.x, s.hidden)
	l.outputNorm.Forward(s, s.x)
}

// Forward normalizes x in place.
func (n layerNorm) Forward(s *workspace, x kernel.Panels) {
	kernel.Parallel(s.threads, x.Len(), func(_, p int) {
		kernel.LayerNorm(x.Panel(p), x.Panel(p), n.gain, n.shift, n.epsilon)
	})
}
