package kernel

import (
	"sync"
	"unsafe"
)

// A fastSet is the kernels of lower precision. They keep four bytes, or two
// bfloat16, of adjacent features in each float32 of a panel.
type fastSet struct {
	name     string
	tileInt8 func(c, start, bias, w, x []float32, k int)
	// These three take as many lanes as a vector has.
	turn      func(turned, top, x, gain []float32, rows int)
	quantize  func(dst, turned, top []float32, rows int)
	transpose func(dst, src []float32, dstStride, srcStride int)
	// limitPairs is set if tileInt8 adds each two products in 16 bits. It raises top,
	// and so the scale of weights, until no such sum can overflow.
	limitPairs func(top, turned []float32, rows int)
	// These are nil if the processor lacks bfloat16.
	tileBF16 tileFunc
	narrow   func(dst, x []float32, rows int)
}

// lanes returns the number of values in a vector.
func (s *fastSet) lanes() int {
	if s.limitPairs != nil {
		return strip / 2
	}
	return strip
}

var (
	fast    = fastest()
	scratch = sync.Pool{New: func() any { return new(Panels) }}
)

// HasInt8 reports whether the processor runs [Linear.Int8].
func HasInt8() bool { return fast != nil }

// HasBF16 reports whether the processor runs the rest of this file.
func HasBF16() bool { return fast != nil && fast.narrow != nil }

// FastName returns the kernels of lower precision, if [HasInt8]: amx, vnni, or
// madd for AVX2. Each gives other bits.
func FastName() string {
	if HasTiles() {
		return tiles().name
	}
	return fast.name
}

// Narrow rounds x to bfloat16 in dst, which gets half as many features.
func Narrow(dst *Panels, x Panels, threads int) {
	dst.Resize(x.Len(), x.Features/2)
	Parallel(threads, x.Len(), func(_, p int) { fast.narrow(dst.Panel(p), x.Panel(p), x.Features) })
}

// NarrowTile is [Tile] for a w and an x from [Narrow].
func NarrowTile(c, start, w, x []float32, rowStride, step, k int) {
	checkedTile(fast.tileBF16, c, start, w, x, rowStride, step, k)
}

// UseBF16 makes a map whose weights are bfloat16 round its input to that too.
// The sums stay float32.
func (l *Linear) UseBF16() {
	if l.BF16 != nil {
		pairs := unsafe.Slice((*float32)(unsafe.Pointer(&l.BF16[0])), len(l.BF16)/2)
		l.narrow = &Linear{In: l.In / 2, Out: l.Out, W: pairs, Bias: l.Bias, paired: true}
	}
}

// Prepare returns x as the map reads it: rounded into buffer, if the map is of
// lower precision. [Linear.Apply] takes either, so maps of one precision can share the work.
func (l *Linear) Prepare(buffer *Panels, x Panels, threads int) Panels {
	switch {
	case l.int8 != nil:
		quantizePanels(buffer, x, l.int8.gain, false, threads)
	case l.narrow != nil:
		Narrow(buffer, x, threads)
	default:
		return x
	}
	return *buffer
}
