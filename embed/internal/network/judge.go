package network

import (
	"github.com/traitvec/traitvec/internal/kernel"
	"github.com/traitvec/traitvec/internal/reader"
)

// A judge is the reader's heads. They take the pooler's output for the first
// token, and the last layer's token mean.
type judge struct {
	pooler kernel.Linear
	heads  kernel.Linear
}

// Verdicts is the number of values that a network with an adapter appends to each vector.
const Verdicts = reader.Heads * len(reader.Levels)

func newJudge(c Config, l *loader) *judge {
	const rows = (Verdicts + kernel.Rows - 1) / kernel.Rows * kernel.Rows
	l.prefix = ""
	j := &judge{l.linear("pooler.dense", c.Width, c.Width), kernel.Linear{In: 2 * c.Width, Out: rows, W: make([]float32, rows*2*c.Width), Bias: make([]float32, rows)}}
	copy(j.heads.W, l.from(l.Adapter, "head.weight", Verdicts, 2*c.Width).Float32())
	copy(j.heads.Bias, l.from(l.Adapter, "head.bias", Verdicts).Float32())
	return j
}

// Forward appends each member's probabilities to its vector in out. The members take the place of tokens.
func (j *judge) Forward(s *workspace, b *batch, out [][]float32) {
	const levels = len(reader.Levels)
	width, panels := j.pooler.In, (len(b.paths)+kernel.Lanes-1)/kernel.Lanes
	var first, pooled, both, logits kernel.Panels
	first.Resize(panels, width)
	pooled.Resize(panels, width)
	both.Resize(panels, 2*width)
	logits.Resize(panels, j.heads.Out)
	for i, p := range b.paths {
		start, mean := s.x.Token(p[0].start), p.mean(s.x)
		for f := range width {
			first.Token(i)[f*kernel.Lanes], both.Token(i)[(width+f)*kernel.Lanes] = start[f*kernel.Lanes], mean[f]
		}
	}
	j.pooler.Apply(pooled, first, s.threads)
	kernel.GELU(pooled.Data)
	for p := range panels {
		copy(both.Panel(p), pooled.Panel(p))
	}
	j.heads.Apply(logits, both, s.threads)
	for p := range panels {
		for head := range reader.Heads {
			kernel.Softmax(logits.Panel(p)[head*levels*kernel.Lanes:][:levels*kernel.Lanes], 1)
		}
	}
	for i, member := range b.members {
		for f := range Verdicts {
			out[member] = append(out[member], logits.Token(i)[f*kernel.Lanes])
		}
	}
}
