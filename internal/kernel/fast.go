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
	tileBF16 tileFunc
	turn     func(turned, top, x, gain []float32, rows int)
	quantize func(dst, turned, top []float32, rows int)
	narrow   func(dst, x []float32, rows int)
}

var (
	fast    = fastest()
	scratch = sync.Pool{New: func() any { return new(Panels) }}
)

// HasFast reports whether the processor runs the kernels of lower precision,
// which the rest of this file needs.
func HasFast() bool { return fast != nil }

// FastName returns the kernels of lower precision: amx or vnni. Each gives other bits.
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
		quantizePanels(buffer, x, l.int8.gain, threads)
	case l.narrow != nil:
		Narrow(buffer, x, threads)
	default:
		return x
	}
	return *buffer
}
