//go:build unix

package main

import (
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/traitvec/traitvec/internal/kernel"
)

// linearRate applies one matrix over and over, in the shape and batch that suit the precision.
func linearRate(flopsPerToken float64, fast bool) contender {
	l, panels := kernel.Linear{In: 768, Out: 3072, W: random(768 * 3072)}, kernel.Span
	if fast && kernel.HasInt8() {
		l, panels = l.Int8(kernel.Part{In: 768, Out: 768}), 4
	}
	return repeat(float64(2*l.In*l.Out*panels*kernel.Lanes)/flopsPerToken, func() func() {
		x, dst := l.Prepare(new(kernel.Panels), kernel.Panels{Data: random(panels * l.In * kernel.Lanes), Features: l.In}, 1), kernel.Panels{}
		dst.Resize(panels, l.Out)
		return func() { l.Apply(dst, x, 1) }
	})
}

// tileRate computes one tile, whose 30 kB stay in the first-level cache, over and over.
func tileRate(flopsPerToken float64) contender {
	const k, calls = 128, 1000
	return repeat(2*kernel.TileSize*k*calls/flopsPerToken, func() func() {
		c, w, x := random(kernel.TileSize), random(kernel.Rows*k), random(k*kernel.Lanes)
		return func() {
			for range calls {
				kernel.Tile(c, c, w, x, k, 1, k)
			}
		}
	})
}

// repeat gives each core a step of its own, which is worth so many tokens, and
// runs them for half a second a turn.
func repeat(tokens float64, newStep func() func()) contender {
	steps := make([]func(), runtime.GOMAXPROCS(0))
	for i := range steps {
		steps[i] = newStep()
		steps[i]()
	}
	return func([]string) (sample, error) {
		const seconds = 0.5
		rates := make([]float64, min(len(steps), runtime.GOMAXPROCS(0)))
		kernel.Parallel(len(rates), len(rates), func(_, i int) {
			began := time.Now()
			for n, elapsed := 1.0, 0.0; elapsed < seconds; n++ {
				steps[i]()
				elapsed = time.Since(began).Seconds()
				rates[i] = n * tokens / elapsed
			}
		})
		s := sample{Seconds: seconds}
		for _, rate := range rates {
			s.Tokens += rate * seconds
		}
		return s, nil
	}
}

func random(n int) []float32 {
	values := kernel.Aligned[float32](n)
	for i := range values {
		values[i] = rand.Float32() - 0.5
	}
	return values
}
