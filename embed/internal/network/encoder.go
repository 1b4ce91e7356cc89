package network

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/kernel"
)

// encoder is BERT, or MPNet, which has a relative position bias and no token types.
type encoder struct {
	Config
	words, positions safetensors.Tensor // [vocabulary or positions][width]
	tokenType        []float32          // [width]
	norm             layerNorm
	bias             positionBias
	layers           []encoderLayer
}

type encoderLayer struct {
	query, key, value, output kernel.Linear
	attentionNorm             layerNorm
	up, down                  kernel.Linear
	outputNorm                layerNorm
}

type layerNorm struct {
	gain, shift []float32
	epsilon     float32
}

func newEncoder(c Config, l *loader) *encoder {
	if !l.weights.Has("embeddings.word_embeddings.weight") {
		l.prefix = c.Type + "." // saved with a task's head
	}
	norm := func(name string) layerNorm {
		gain, shift := name+".weight", name+".bias"
		if l.weights.Has(l.prefix + name + ".gamma") {
			gain, shift = name+".gamma", name+".beta"
		}
		return layerNorm{l.tensor(gain, c.Width).Float32(), l.tensor(shift, c.Width).Float32(), c.Epsilon}
	}
	e := &encoder{
		Config:    c,
		words:     l.tensor("embeddings.word_embeddings.weight", c.Vocabulary, c.Width),
		positions: l.tensor("embeddings.position_embeddings.weight", c.Positions, c.Width),
		tokenType: make([]float32, c.Width),
		norm:      norm("embeddings.LayerNorm"),
	}
	names := [...]string{"self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"}
	if c.Type == "mpnet" {
		names = [...]string{"attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"}
		e.bias = bucketedBias(c, l.tensor("encoder.relative_attention_bias.weight", c.Buckets, c.Heads).Float32())
	} else {
		copy(e.tokenType, l.tensor("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Width).Float32())
	}
	for i := 0; i < c.Layers && l.err == nil; i++ {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		square := func(name string) kernel.Linear { return l.linear(layer+"attention."+name, c.Width, c.Width) }
		e.layers = append(e.layers, encoderLayer{
			query: square(names[0]), key: square(names[1]), value: square(names[2]), output: square(names[3]),
			attentionNorm: norm(layer + "attention." + names[4]),
			up:            l.linear(layer+"intermediate.dense", c.Width, c.FeedForward),
			down:          l.linear(layer+"output.dense", c.FeedForward, c.Width),
			outputNorm:    norm(layer + "output.LayerNorm"),
		})
	}
	if l.fast && l.err == nil {
		kernel.Parallel(runtime.GOMAXPROCS(0), len(e.layers), func(_, i int) {
			l := &e.layers[i]
			for _, linear := range []*kernel.Linear{&l.query, &l.key, &l.value, &l.output, &l.up, &l.down} {
				linear.UseInt8()
			}
		})
	}
	return e
}

// bucketedBias is MPNet's position bias. Each direction has half the buckets:
// one for each small distance, then logarithmically wider ones up to 128.
func bucketedBias(c Config, table []float32) positionBias {
	const farthest = 128
	half, exact := c.Buckets/2, c.Buckets/4
	scaled := make([]float32, len(table))
	for i, value := range table {
		scaled[i] = value * float32(math.Sqrt(float64(c.HeadSize)))
	}
	var buckets [farthest + 1]int
	for distance := range buckets {
		buckets[distance] = distance
		if distance >= exact {
			steps := math.Log2(float64(distance)/float64(exact)) / math.Log2(farthest/float64(exact))
			buckets[distance] = min(exact+int(steps*float64(half-exact)), half-1)
		}
	}
	return func(offset int) []float32 {
		bucket := buckets[min(max(offset, -offset), farthest)]
		if offset > 0 {
			bucket += half
		}
		return scaled[bucket*c.Heads:][:c.Heads]
	}
}

// Forward implements [Network].
func (e *encoder) Forward(ctx context.Context, sequences [][]int32, pooling Pooling) ([][]float32, error) {
	out := make([][]float32, len(sequences))
	return out, runBatches(ctx, pack(sequences), func(s *workspace, b *batch) {
		for _, p := range []*kernel.Panels{&s.x, &s.q, &s.k, &s.v} {
			p.Resize(b.panels(), e.Width)
		}
		s.hidden.Resize(b.panels(), e.FeedForward)
		for t, token := range b.tokens {
			x, position := s.x.Token(t), e.positions.Row(e.firstPosition()+token.position).Float32()
			for f, word := range e.words.Row(int(token.id)).Float32() {
				x[f*kernel.Lanes] = word + e.tokenType[f] + position[f]
			}
		}
		e.norm.Forward(s, s.x)
		plan := planAttention(b, e.Heads, e.HeadSize, e.bias)
		for i := range slices.Max(pooling.Layers) {
			e.layers[i].Forward(s, plan)
			if slices.Contains(pooling.Layers, i+1) {
				b.pool(out, s.x, pooling.Token)
			}
		}
	})
}

// Forward updates s.x, which is [tokens][width].
func (l *encoderLayer) Forward(s *workspace, plan *attention) {
	l.query.Apply(s.q, s.x, s.threads)
	l.key.Apply(s.k, s.x, s.threads)
	l.value.Apply(s.v, s.x, s.threads)
	plan.Forward(s, s.q, 0)
	l.output.Add(s.x, s.q, s.threads)
	l.attentionNorm.Forward(s, s.x)

	l.up.Apply(s.hidden, s.x, s.threads) // [tokens][feed-forward]
	kernel.Parallel(s.threads, s.hidden.Len(), func(_, p int) { kernel.GELU(s.hidden.Panel(p)) })
	l.down.Add(s.x, s.hidden, s.threads)
	l.outputNorm.Forward(s, s.x)
}

// Forward normalizes x in place.
func (n layerNorm) Forward(s *workspace, x kernel.Panels) {
	kernel.Parallel(s.threads, x.Len(), func(_, p int) {
		kernel.LayerNorm(x.Panel(p), x.Panel(p), n.gain, n.shift, n.epsilon)
	})
}
