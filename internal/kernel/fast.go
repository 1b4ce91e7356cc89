package kernel

import (
	"math"
	"math/rand/v2"
	"sync"
	"unsafe"
)

// A fastSet is the kernels of lower precision. They keep four bytes, or two
// bfloat16, of adjacent features in each float32 of a panel.
type fastSet struct {
	name     string
	tileInt8 func(c, start, bias, w, x []float32, k int)
	tileBF16 tileFunc
	mixNear  func(dst, x, gain []float32, rows int)
	mixFar   func(x []float32, n int)
	quantize func(dst, x []float32, rows int)
	narrow   func(dst, x []float32, rows int)
}

var (
	fast    = fastest()
	scratch = sync.Pool{New: func() any { return new(Panels) }}
)

// HasFast reports whether the processor runs the kernels of lower precision,
// which the rest of this file needs.
func HasFast() bool { return fast != nil }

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

// mixed is the number of features over which an outlier is spread.
const mixed = 16 * 8

// quantized is a linear map in int8.
//
// A few features of a transformer's states are far larger than the rest, and
// would set the scale for all. So inputs and weights are first turned by the
// same Hadamard transform, with random signs, which leaves their products as
// they were and evens out their sizes. Then each token and each row of weights
// gets a scale of its own.
type quantized struct {
	gain    []float32 // [In], the random signs
	weights []float32 // [tile][In/4][Rows], four signed bytes in each
	// constants has, for each tile, Rows biases, Rows scales, and Rows int32
	// that undo the 128 which is added to each input.
	constants []float32
}

// UseInt8 makes the map compute in int8, if In is a multiple of 128 and the
// weights are float32.
func (l *Linear) UseInt8() {
	if l.In%mixed != 0 || l.W == nil {
		return
	}
	q := &quantized{make([]float32, l.In), Aligned[float32](l.Out * l.In / 4), make([]float32, 3*l.Out)}
	inverse, random := make([]float32, l.In), rand.New(rand.NewPCG(1, 1))
	for i := range q.gain {
		q.gain[i] = float32(random.IntN(2)*2 - 1)
		inverse[i] = q.gain[i] / mixed
	}
	var rows, packed Panels // the rows of W take the place of tokens
	rows.Resize(1, l.In)
	for first := 0; first < l.Out; first += Lanes {
		n := min(Lanes, l.Out-first)
		for i := range l.In {
			for lane, at := 0, first*l.In+i; lane < n; lane, at = lane+1, at+l.In {
				rows.Data[i*Lanes+lane] = l.W[at]
			}
		}
		quantizePanels(&packed, rows, inverse, 1)
		for lane := 0; lane < n; lane += Rows {
			q.setTile(first+lane, packed.Data[lane:], l.Bias)
		}
	}
	l.int8 = q
}

// setTile takes the rows from first on out of the lanes of a quantized panel.
func (q *quantized) setTile(first int, lanes, bias []float32) {
	k := len(q.gain) / 4
	var sums [Rows]uint32
	for i := range k {
		dst := q.weights[first*k+i*Rows:][:Rows]
		for r, value := range lanes[i*Lanes:][:Rows] {
			bytes := math.Float32bits(value)
			dst[r] = math.Float32frombits(bytes ^ 0x80808080)
			sums[r] += (bytes&0xff00ff + bytes>>8&0xff00ff) * 0x10001 >> 16
		}
	}
	constants := q.constants[3*first:]
	for r, sum := range sums {
		if bias != nil {
			constants[r] = bias[first+r]
		}
		constants[Rows+r] = lanes[k*Lanes+r]
		constants[2*Rows+r] = math.Float32frombits(128 * (uint32(128*4*k) - sum))
	}
}

// quantizePanels gives dst a quarter of x's features, and then a row of scales.
func quantizePanels(dst *Panels, x Panels, gain []float32, threads int) {
	dst.Resize(x.Len(), x.Features/4+1)
	Parallel(threads, x.Len(), func(_, p int) {
		turned := turnedPanels.Get().(*Panels)
		defer turnedPanels.Put(turned)
		turned.Resize(1, x.Features)
		fast.mixNear(turned.Data, x.Panel(p), gain, x.Features)
		fast.mixFar(turned.Data, len(turned.Data)/8)
		fast.quantize(dst.Panel(p), turned.Data, x.Features)
	})
}

var turnedPanels = sync.Pool{New: scratch.New}

// rows computes the outputs from first up to end.
func (q *quantized) rows(dst, x Panels, first, end int, add bool) {
	k := x.Features - 1
	for row := first; row < end; row += Rows {
		for p := range x.Len() {
			c, start := dst.Data[(p*dst.Features+row)*Lanes:], zeros[:]
			if add {
				start = c
			}
			fast.tileInt8(c, start, q.constants[3*row:], q.weights[row*k:], x.Data[p*x.Features*Lanes:], k)
		}
	}
}
