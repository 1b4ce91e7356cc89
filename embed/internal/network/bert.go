package network

import (
	"math"

	"github.com/traitvec/traitvec/internal/kernel"
)

func newBERT(c Config, f family, l *loader) Network {
	e := newEncoder(c, l, "bert.", attentionNames{"self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"})
	e.place = absolutePositions(c, f, l, l.tensor("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Width).Float32())
	return e.finish(l)
}

// newMPNet builds BERT with a relative position bias, and no token types.
func newMPNet(c Config, f family, l *loader) Network {
	e := newEncoder(c, l, "mpnet.", attentionNames{"attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"})
	e.place = absolutePositions(c, f, l, make([]float32, c.Width))
	e.bias = bucketedBias(c, l.tensor("encoder.relative_attention_bias.weight", c.Buckets, c.Heads).Float32())
	return e.finish(l)
}

func absolutePositions(c Config, f family, l *loader, tokenType []float32) func(x []float32, position int) {
	table := l.tensor("embeddings.position_embeddings.weight", c.Positions, c.Width)
	return func(x []float32, position int) {
		for i, value := range table.Row(f.firstPosition + position).Float32() {
			x[i*kernel.Lanes] = x[i*kernel.Lanes] + tokenType[i] + value
		}
	}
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
