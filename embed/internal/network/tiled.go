package network

import (
	"math"

	"github.com/traitvec/traitvec/internal/kernel"
)

// An attender replaces the queries q, which begin at the batch's panel firstPanel,
// by softmax(q·kᵀ/√size)·v for each head. Keys and values may have fewer heads,
// each of which then serves a run of query heads.
type attender interface {
	Forward(s *workspace, q kernel.Panels, firstPanel int)
}

// tiled reports whether attention runs on AMX, if the precision is fast.
func (c Config) tiled() bool { return kernel.HasTiles() && c.HeadSize%kernel.HeadStep == 0 }

// tiledAttention is attention in bfloat16, a sequence at a time.
type tiledAttention struct {
	*batch
	heads, headSize int
	bias            [][]float32        // for each head, or nil
	positions       []kernel.Positions // for each head of the present layer, or nil
}

func planTiles(b *batch, c Config, bias positionBias) *tiledAttention {
	a := &tiledAttention{batch: b, heads: c.Heads, headSize: c.HeadSize}
	if bias != nil {
		reach := b.longest() + kernel.Margin
		a.bias = make([][]float32, c.Heads)
		for distance := -reach; distance <= reach; distance++ {
			for head, value := range bias(-distance) {
				a.bias[head] = append(a.bias[head], value)
			}
		}
	}
	return a
}

// Forward implements attender.
func (a *tiledAttention) Forward(s *workspace, q kernel.Panels, firstPanel int) {
	for len(s.heads) < s.threads {
		s.heads = append(s.heads, kernel.Head{})
	}
	keyHeads, offset, scale := s.k.Features/a.headSize, firstPanel*kernel.Lanes, float64(a.headSize)
	if a.positions != nil {
		scale *= 3
	}
	kernel.Parallel(s.threads, keyHeads*len(a.paths), func(worker, job int) {
		h, keyHead, p := &s.heads[worker], job/len(a.paths), a.paths[job%len(a.paths)]
		own := p[len(p)-1] // the spans before it are a shared prefix
		first, end := max(own.start, offset), min(own.end, offset+q.Len()*kernel.Lanes)
		if first >= end {
			return
		}
		h.Reset(a.headSize, a.tokens[end-1].position+1)
		for _, keys := range p {
			h.Append(s.k, s.v, keyHead, keys.start, min(keys.end, end))
		}
		for head := keyHead * a.heads / keyHeads; head < (keyHead+1)*a.heads/keyHeads; head++ {
			terms := kernel.Terms{Scale: float32(1 / math.Sqrt(scale)), Causal: a.causal}
			if a.bias != nil {
				terms.Bias = a.bias[head]
			}
			if a.positions != nil {
				terms.Positions = &a.positions[head]
			}
			h.Attend(q, head, first-offset, end-offset, a.tokens[first].position, terms)
		}
	})
}
