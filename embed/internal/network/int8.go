package network

import (
	"runtime"

	"github.com/traitvec/traitvec/internal/kernel"
)

// finish gives the layers their precision.
func (e *encoder) finish(l *loader) *encoder {
	if e.fast = l.Fast; l.Fast && l.err == nil {
		// Stored vectors were trained on the bits that VNNI gives for BERT and MPNet, with whole maps.
		inParts := kernel.FastName() != "vnni" || e.relative != nil
		kernel.Parallel(runtime.GOMAXPROCS(0), len(e.layers), func(_, i int) { e.layers[i].useInt8(inParts) })
	}
	return e
}

// useInt8 can cut the feed-forward network into square parts. Each then has
// scales of its own, and a hidden state that stays in the cache.
func (l *encoderLayer) useInt8(inParts bool) {
	for _, m := range []*kernel.Linear{&l.query, &l.key, &l.value, &l.output} {
		*m = int8Part(*m, kernel.Part{In: m.In, Out: m.Out})
	}
	up, down := l.feedForward[0].up, l.feedForward[0].down
	width, size := up.In, up.Out
	if inParts && size%width == 0 && (kernel.Part{In: width, Out: width}).FitsInt8() {
		size, l.fused = width, kernel.HasTiles()
	}
	l.feedForward = nil
	for first := 0; first < up.Out; first += size {
		l.feedForward = append(l.feedForward, feedForward{
			int8Part(up, kernel.Part{In: width, FirstOut: first, Out: size, GELU: l.fused}),
			int8Part(down, kernel.Part{FirstIn: first, In: size, Out: width}),
		})
	}
}

// int8Part leaves a map as it is if the part, which must then be all of it, does not fit.
func int8Part(m kernel.Linear, p kernel.Part) kernel.Linear {
	if !p.FitsInt8() {
		return m
	}
	return m.Int8(p)
}
