package kernel

import (
	"math"
	"runtime"
	"sync"
)

const (
	// strip is the number of lanes, and of rows, in one of AMX's tiles.
	strip = 16
	// blockRows is the number of outputs that are summed together, for two strips.
	blockRows = 2 * strip
	allLanes  = 1<<strip - 1
)

type blockFunc = func(sums, w, x0, x1, next, d0, d1, c0, c1, constants, scales0, scales1, table []float32, k, keep int)

// A tileSet is the kernels of fast precision for AMX. Those that multiply need [holdTiles].
type tileSet struct {
	name         string
	configure    func(config []byte)
	release      func()
	blockInt8    blockFunc
	blockGELU    blockFunc
	blockBF16    func(c0, c1, w, x0, x1, next []float32, nextStride, k, keep int)
	copyBlock    func(dst, w []float32, stride, k int)
	product      func(c, a, b []float32, cStride, aStride, bStride, bStep, tiles, k int)
	quantize     func(dst, turned, top []float32, rows int)
	narrowStrip  func(dst, x []float32, rows, mask int)
	narrowLanes  func(dst []uint16, x []float32, stride, rows, mask int)
	addDiagonals func(scores, table []float32, rows int)
	addPositions func(scores, toPosition, fromPosition []float32, tiles int)
	weigh        func(scores, inverse []float32, rows int, scale float32)
	putStrip     func(dst, sums, inverse []float32, rows, mask int)
}

// tiles asks the system for AMX only once fast precision is wanted.
var tiles = sync.OnceValue(findTiles)

// HasTiles reports whether fast precision runs on AMX.
func HasTiles() bool { return tiles() != nil }

// tileConfig makes each of the eight tiles 16 rows of 64 bytes.
var tileConfig = func() (config [64]byte) {
	config[0] = 1 // the palette
	for t := range 8 {
		config[16+2*t], config[48+t] = 4*strip, strip
	}
	return config
}()

// holdTiles configures the tiles until they are dropped. The configuration
// belongs to a thread, so the goroutine keeps its own for that long. The system
// saves the tiles across signals, and so across preemption.
func holdTiles() *tileSet {
	runtime.LockOSThread()
	t := tiles()
	t.configure(tileConfig[:])
	return t
}

func (t *tileSet) drop() {
	t.release()
	runtime.UnlockOSThread()
}

// strip returns the data from a feature of the strip s on.
func (p Panels) strip(s, feature int) []float32 {
	const strips = Lanes / strip
	return p.Data[(s/strips*p.Features+feature)*Lanes+s%strips*strip:]
}

// A blockScratch is what one thread needs beside the operands.
type blockScratch struct {
	sums, weights []float32
	// spare takes the outputs of a strip that is not there.
	spare []float32
}

// blockDepth is the most rows of a narrowed panel that one pass reads.
const blockDepth = 512

var blockScratches = sync.Pool{New: func() any {
	return &blockScratch{Aligned[float32](2 * blockRows * strip), Aligned[float32](blockRows * blockDepth), Aligned[float32](blockRows * Lanes)}
}}

// pair returns the inputs and the outputs of the strips s and s+1.
func (b *blockScratch) pair(dst, x Panels, s, row, feature int) (x0, x1, c0, c1 []float32) {
	x0, c0 = x.strip(s, feature), dst.strip(s, row)
	if (s+1)*strip*x.Features == len(x.Data) {
		return x0, x0, c0, b.spare
	}
	return x0, x.strip(s+1, feature), c0, dst.strip(s+1, row)
}

// setStrip takes the rows from first on out of the lanes of a quantized panel.
func (q *quantized) setStrip(first int, lanes, bias []float32) {
	k := len(q.gain) / 4
	block := q.weights[first/blockRows*blockRows*k+first%blockRows*strip:]
	for i := 0; i < k; i += strip {
		fast.transpose(block[i*blockRows:], lanes[i*Lanes:], strip, Lanes)
	}
	for r := range strip {
		q.constants[2*(first+r)], q.constants[2*(first+r)+1] = bias[first+r], lanes[k*Lanes+r]
	}
}

// blocks does a job on AMX. Each call of the kernel
// finishes the block of the call before.
func (q *quantized) blocks(j job) {
	dst, x := j.dst, j.x
	t, b := holdTiles(), blockScratches.Get().(*blockScratch)
	defer t.drop()
	defer blockScratches.Put(b)
	k, strips, keep := x.Features-1, x.Len()*Lanes/strip, 0
	if j.add {
		keep = allLanes
	}
	block, table := t.blockInt8, geluTable()
	if q.gelu {
		block = t.blockGELU
	}
	c0, c1, constants, scales0, scales1 := b.spare, b.spare, zeros[:], zeros[:], zeros[:]
	for row := j.first; row < j.end; row += blockRows {
		w := q.weights[row*k:]
		for s := 0; s < strips; s += 2 {
			// Each pair of strips prefetches six rows' worth of the next block's weights.
			next := w[min((blockRows+3*min(s, 10))*k, len(w)-1):]
			x0, x1, d0, d1 := b.pair(dst, x, s, row, 0)
			block(b.sums, w, x0, x1, next, d0, d1, c0, c1, constants, scales0, scales1, table, k, keep)
			c0, c1, constants, scales0, scales1 = d0, d1, q.constants[2*row:], x0[k*Lanes:], x1[k*Lanes:]
		}
	}
	block(b.sums, nil, nil, nil, nil, c0, c1, c0, c1, constants, scales0, scales1, table, 0, keep)
}

// blocks does a job on AMX, for a map whose values are pairs of bfloat16.
func (l *Linear) blocks(j job) {
	dst, x := j.dst, j.x
	t, b := holdTiles(), blockScratches.Get().(*blockScratch)
	defer t.drop()
	defer blockScratches.Put(b)
	strips := x.Len() * Lanes / strip
	for i := 0; i < l.In; i += blockDepth {
		k, keep := min(blockDepth, l.In-i), 0
		if j.add || i > 0 {
			keep = allLanes
		}
		for row := j.first; row < j.end; row += blockRows {
			t.copyBlock(b.weights, l.W[row*l.In+i:], l.In, k)
			for s := 0; s < strips; s += 2 {
				x0, x1, c0, c1 := b.pair(dst, x, s, row, i)
				t.blockBF16(c0, c1, b.weights, x0, x1, l.address(min(row+blockRows+2*min(s, 14), l.Out-1), i), l.In, k, keep)
			}
		}
	}
}

// geluTable has the three coefficients, highest first, of GELU(−x) as a parabola
// around each of x = 0, 0.3, …, 4.5. Each meets the curve at three Chebyshev points.
var geluTable = sync.OnceValue(func() []float32 {
	table := make([]float32, 3*strip)
	f := func(x float64) float64 { return -x * math.Erfc(x/math.Sqrt2) / 2 }
	for i := range strip {
		low, high := max(0, 0.3*float64(i)-0.15), 0.3*float64(i)+0.15
		x, h := (low+high)/2, (high-low)*math.Sqrt(3)/4
		a, b := (f(x+h)-2*f(x)+f(x-h))/(2*h*h), (f(x+h)-f(x-h))/(2*h)
		table[i], table[strip+i], table[2*strip+i] = float32(a), float32(b-2*a*x), float32(f(x)-b*x+a*x*x)
	}
	return table
})
