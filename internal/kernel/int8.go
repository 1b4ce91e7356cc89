package kernel

import (
	"math"
	"math/rand/v2"
	"sync"
)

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
	gain []float32 // [In], the random signs
	// weights has four signed bytes in each value. It is [tile][In/4][Rows],
	// or for AMX [block][In/64][blockRows][16].
	weights []float32
	// constants has, for each tile, Rows biases, Rows scales, and Rows int32
	// that undo the 128 which is added to each input. For AMX it has a bias and a scale for each row.
	constants []float32
	gelu      bool
}

// A Part is the weights of a map that lead from In of its inputs to Out of its
// outputs. The bias belongs to the part whose FirstIn is 0.
type Part struct {
	FirstIn, In, FirstOut, Out int
	// GELU, which needs [HasTiles], puts the outputs through that function, to within 0.0002.
	GELU bool
}

// FitsInt8 reports whether the part can be computed in int8.
func (p Part) FitsInt8() bool { return p.In%mixed == 0 && (!HasTiles() || p.Out%blockRows == 0) }

// Int8 returns a part of the map, computed in int8, with any adapter merged in.
// The weights must be float32.
func (l *Linear) Int8(p Part) Linear {
	q := &quantized{make([]float32, p.In), Aligned[float32](p.Out * p.In / 4), make([]float32, 3*p.Out), p.GELU}
	inverse, random := make([]float32, p.In), rand.New(rand.NewPCG(1, 1))
	for i := range q.gain {
		q.gain[i] = float32(random.IntN(2)*2 - 1)
		inverse[i] = q.gain[i] / mixed
	}
	bias := make([]float32, p.Out)
	if l.Bias != nil && p.FirstIn == 0 {
		copy(bias, l.Bias[p.FirstOut:])
	}
	var rows, low, packed Panels // the rows of W take the place of tokens
	for first := 0; first < p.Out; first += Lanes {
		n := min(Lanes, p.Out-first)
		rows.setTokens(l.W[(p.FirstOut+first)*l.In+p.FirstIn:], l.In, n, p.In)
		if a, b := l.A, l.B; a != nil {
			low.setTokens(b.W[(p.FirstOut+first)*b.In:], b.In, n, b.In)
			for i := 0; i < p.In; i += Rows {
				Tile(rows.Data[i*Lanes:], rows.Data[i*Lanes:], a.W[p.FirstIn+i:], low.Data, 1, a.In, b.In)
			}
		}
		quantizePanels(&packed, rows, inverse, true, 1)
		set, height := q.setTile, Rows
		if HasTiles() {
			set, height = q.setStrip, strip
		}
		for lane := 0; lane < n; lane += height {
			set(first+lane, packed.Data[lane:], bias)
		}
	}
	return Linear{In: p.In, Out: p.Out, int8: q}
}

// setTokens makes p one panel, whose first n lanes are the rows that start stride apart.
func (p *Panels) setTokens(rows []float32, stride, n, features int) {
	p.Resize(1, features)
	if side := fast.lanes(); (n|features)%side == 0 {
		_ = rows[(n-1)*stride+features-1]
		for lane := 0; lane < n; lane += side {
			for i := 0; i < features; i += side {
				fast.transpose(p.Data[i*Lanes+lane:], rows[lane*stride+i:], Lanes, stride)
			}
		}
		return
	}
	for i := range features {
		for lane, at := 0, i; lane < n; lane, at = lane+1, at+stride {
			p.Data[i*Lanes+lane] = rows[at]
		}
	}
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
		constants[r] = bias[first+r]
		constants[Rows+r] = lanes[k*Lanes+r]
		constants[2*Rows+r] = math.Float32frombits(128 * (uint32(128*4*k) - sum))
	}
}

// quantizePanels gives dst a quarter of x's features, and then a row of scales.
func quantizePanels(dst *Panels, x Panels, gain []float32, weights bool, threads int) {
	dst.Resize(x.Len(), x.Features/4+1)
	quantize := fast.quantize
	if HasTiles() {
		quantize = tiles().quantize
	}
	Parallel(threads, x.Len(), func(_, p int) {
		turned := turnedPanels.Get().(*Panels)
		defer turnedPanels.Put(turned)
		turned.Resize(1, x.Features/3+2)
		top := turned.Data[x.Features*strip:]
		for lane := 0; lane < Lanes; lane += fast.lanes() {
			fast.turn(turned.Data, top, x.Panel(p)[lane:], gain, x.Features)
			if weights && fast.limitPairs != nil {
				fast.limitPairs(top, turned.Data, x.Features)
			}
			quantize(dst.Panel(p)[lane:], turned.Data, top, x.Features)
		}
	})
}

var turnedPanels = sync.Pool{New: scratch.New}

func (q *quantized) rows(j job) {
	dst, x := j.dst, j.x
	k := x.Features - 1
	for row := j.first; row < j.end; row += Rows {
		for p := range x.Len() {
			c, start := dst.Data[(p*dst.Features+row)*Lanes:], zeros[:]
			if j.add {
				start = c
			}
			fast.tileInt8(c, start, q.constants[3*row:], q.weights[row*k:], x.Data[p*x.Features*Lanes:], k)
		}
	}
}
