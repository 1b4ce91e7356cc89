package network

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/kernel"
)

// decoder is Qwen3, or Llama.
type decoder struct {
	Config
	words  safetensors.Tensor // [vocabulary][width]
	layers []decoderLayer
	norm   rmsNorm
	fast   bool
}

type decoderLayer struct {
	attentionNorm             rmsNorm
	query, key, value, output kernel.Linear
	queryNorm, keyNorm        rmsNorm // over each head; Llama has none
	feedForwardNorm           rmsNorm
	gate, up, down            kernel.Linear
}

type rmsNorm struct {
	gain    []float32
	epsilon float32
}

func newDecoder(c Config, _ family, l *loader) Network {
	if !l.weights.Has("embed_tokens.weight") {
		l.prefix = "model." // saved with a language-model head
	}
	norm := func(name string, size int) rmsNorm {
		return rmsNorm{l.tensor(name+".weight", size).Float32(), c.RMSEpsilon}
	}
	d := &decoder{Config: c, fast: l.Fast, words: l.tensor("embed_tokens.weight", c.Vocabulary, c.Width), norm: norm("norm", c.Width)}
	for i := 0; i < c.Layers && l.err == nil; i++ {
		name := fmt.Sprintf("layers.%d.", i)
		layer := decoderLayer{
			attentionNorm:   norm(name+"input_layernorm", c.Width),
			query:           l.matrix(name+"self_attn.q_proj", c.Width, c.Heads*c.HeadSize),
			key:             l.matrix(name+"self_attn.k_proj", c.Width, c.KeyHeads*c.HeadSize),
			value:           l.matrix(name+"self_attn.v_proj", c.Width, c.KeyHeads*c.HeadSize),
			output:          l.matrix(name+"self_attn.o_proj", c.Heads*c.HeadSize, c.Width),
			feedForwardNorm: norm(name+"post_attention_layernorm", c.Width),
			gate:            l.matrix(name+"mlp.gate_proj", c.Width, c.FeedForward),
			up:              l.matrix(name+"mlp.up_proj", c.Width, c.FeedForward),
			down:            l.matrix(name+"mlp.down_proj", c.FeedForward, c.Width),
		}
		if c.Type == "qwen3" {
			layer.queryNorm, layer.keyNorm = norm(name+"self_attn.q_norm", c.HeadSize), norm(name+"self_attn.k_norm", c.HeadSize)
		}
		d.layers = append(d.layers, layer)
	}
	return d
}

// Forward implements [Network]. It keeps the states, keys and values of one
// layer for all tokens, and everything else for a few panels at a time.
func (d *decoder) Forward(ctx context.Context, sequences [][]int32, pooling Pooling) ([][]float32, error) {
	out := make([][]float32, len(sequences))
	return out, runBatches(ctx, packCausal(sequences), func(s *workspace, b *batch) {
		d.prepare(s, b)
		plan := d.plan(b)
		depth, parts := slices.Max(pooling.Layers), (b.panels()+kernel.Span-1)/kernel.Span
		for i := range depth {
			for part := 0; part < parts && ctx.Err() == nil; part++ {
				first, end := part*b.panels()/parts, (part+1)*b.panels()/parts
				d.layers[i].remember(s, first, end)
				if d.narrow() {
					kernel.Narrow(new(s.narrowK.Slice(first, end)), s.k.Slice(first, end), s.threads)
				}
				// Of the top layer's outputs, only the last tokens' are read.
				if i+1 < depth || pooling.Token != Last || b.endsIn(first, end) {
					d.layers[i].Forward(s, plan, first, end)
				}
			}
			if slices.Contains(pooling.Layers, i+1) {
				if pooling.Token == Last {
					d.norm.Forward(s, s.x, s.x)
				}
				b.pool(out, s.x, pooling.Token)
			}
		}
	})
}

// narrow reports whether attention takes its scores from the workspace's narrowK.
func (d *decoder) narrow() bool { return d.fast && !d.tiled() }

func (d *decoder) plan(b *batch) attender {
	if d.fast && d.tiled() {
		return planTiles(b, d.Config, nil)
	}
	plan := planAttention(b, d.Heads, d.HeadSize, nil)
	plan.narrow = d.narrow()
	return plan
}

// endsIn reports whether a sequence ends in the panels from first up to end.
func (b *batch) endsIn(first, end int) bool {
	return slices.ContainsFunc(b.paths, func(p path) bool {
		return first*kernel.Lanes <= p.last() && p.last() < end*kernel.Lanes
	})
}

// prepare looks up the tokens, and their rotary angles. The angles are rounded
// to float32 at the steps at which the reference rounds them.
func (d *decoder) prepare(s *workspace, b *batch) {
	s.x.Resize(b.panels(), d.Width)
	s.k.Resize(b.panels(), d.KeyHeads*d.HeadSize)
	s.v.Resize(b.panels(), d.KeyHeads*d.HeadSize)
	if d.narrow() {
		s.narrowK.Resize(b.panels(), s.k.Features/2)
	}
	s.cos.Resize(b.panels(), d.HeadSize/2)
	s.sin.Resize(b.panels(), d.HeadSize/2)
	frequencies := make([]float32, d.HeadSize/2)
	for i := range frequencies {
		frequencies[i] = 1 / float32(math.Pow(d.RotaryBase, float64(float32(2*i)/float32(d.HeadSize))))
	}
	for t, token := range b.tokens {
		x, cos, sin := s.x.Token(t), s.cos.Token(t), s.sin.Token(t)
		for f, value := range d.words.Row(int(token.id)).Float32() {
			x[f*kernel.Lanes] = value
		}
		for i, frequency := range frequencies {
			sine, cosine := math.Sincos(float64(float32(token.position) * frequency))
			cos[i*kernel.Lanes], sin[i*kernel.Lanes] = float32(cosine), float32(sine)
		}
	}
}

// remember computes the keys and values of the panels from first up to end,
// and leaves their normalized states in s.normed.
func (l *decoderLayer) remember(s *workspace, first, end int) {
	s.normed.Resize(end-first, s.x.Features)
	l.attentionNorm.Forward(s, s.normed, s.x.Slice(first, end))
	l.key.Apply(s.k.Slice(first, end), s.normed, s.threads) // [tokens][key heads · head size]
	l.value.Apply(s.v.Slice(first, end), s.normed, s.threads)
	rotateHeads(s, s.k.Slice(first, end), first, l.keyNorm)
}

// Forward updates s.x, which is [tokens][width], in the panels just remembered.
func (l *decoderLayer) Forward(s *workspace, plan attender, first, end int) {
	x := s.x.Slice(first, end)
	s.q.Resize(x.Len(), l.query.Out)
	l.query.Apply(s.q, s.normed, s.threads) // [tokens][heads · head size]
	rotateHeads(s, s.q, first, l.queryNorm)
	plan.Forward(s, s.q, first)
	l.output.Add(x, s.q, s.threads)

	l.feedForwardNorm.Forward(s, s.normed, x)
	s.gate.Resize(x.Len(), l.gate.Out)
	s.hidden.Resize(x.Len(), l.up.Out)
	l.gate.Apply(s.gate, s.normed, s.threads) // [tokens][feed-forward]
	l.up.Apply(s.hidden, s.normed, s.threads)
	kernel.Parallel(s.threads, x.Len(), func(_, p int) { kernel.SwiGLU(s.gate.Panel(p), s.hidden.Panel(p)) })
	l.down.Add(x, s.gate, s.threads)
}

// rotateHeads normalizes each head of x, which begins at the batch's panel
// first, and turns it by its token's position.
func rotateHeads(s *workspace, x kernel.Panels, first int, norm rmsNorm) {
	kernel.Parallel(s.threads, x.Len(), func(_, p int) {
		for head := range slices.Chunk(x.Panel(p), 2*s.cos.Features*kernel.Lanes) {
			if norm.gain != nil {
				kernel.RMSNorm(head, head, norm.gain, norm.epsilon)
			}
			kernel.Rotate(head, s.cos.Panel(first+p), s.sin.Panel(first+p))
		}
	})
}

// Forward normalizes x into dst.
func (n rmsNorm) Forward(s *workspace, dst, x kernel.Panels) {
	kernel.Parallel(s.threads, x.Len(), func(_, p int) { kernel.RMSNorm(dst.Panel(p), x.Panel(p), n.gain, n.epsilon) })
}
