// Package kernel is the vector arithmetic under the networks and the ridge fit.
//
// Activations are kept in panels. A panel holds [Lanes] tokens side by side,
// one feature to a row, so every operation works down the lanes and none adds
// across them. Weights are read as they lie in the model's file. Each output
// is one chain of operations in a fixed order, and so has the same bits for
// any instruction set, thread count and batch.
package kernel

import (
	"os"
	"sync"
	"sync/atomic"
	"unsafe"
)

//go:generate go run ./gen

const (
	// Lanes is the number of tokens in a panel.
	Lanes = 48
	// Rows is the number of panel rows in a tile.
	Rows = 8
	// TileSize is the number of values in a tile.
	TileSize = Rows * Lanes

	lanes64 = Lanes / 2
)

// A tileFunc prefetches k values of next, nextStep apart, as it goes.
type tileFunc = func(c, start, bias, w, x, next []float32, rowStride, step, k, nextStep int)

// A set is one implementation of the kernels. They check no bounds.
type set struct {
	name    string
	tile    tileFunc
	tile64  func(c, w, x []float64, cStride, rowStride, step, k int)
	norm    func(dst, x, gain, shift []float32, rows int, center, share, epsilon float32)
	softmax func(x []float32, rows int, scale float32)
	gelu    func(x []float32, n int)
	swiglu  func(gate, up []float32, n int)
	rotate  func(a, b, cos, sin []float32, n int)
	widen   func(dst []float32, src []uint16, n int)
}

// active is the fastest set that the processor runs, unless TRAITVEC_KERNELS
// names another one that it runs.
var active = func() set {
	sets := supported()
	for _, s := range sets {
		if s.name == os.Getenv("TRAITVEC_KERNELS") {
			return s
		}
	}
	return sets[0]
}()

// Name returns the kernels in use: avx512, avx2, neon or plain.
func Name() string { return active.name }

// MaxNormRows is the most features that [RMSNorm] takes.
const MaxNormRows = 1 << 14

var zeros [MaxNormRows]float32

// Tile sets, for each of [Rows] rows and each lane,
//
//	c[row][lane] = start[row][lane] + Σ w[row·rowStride + i·step] · x[i][lane]
//
// over i < k. A nil start is zero, and start may be c.
func Tile(c, start, w, x []float32, rowStride, step, k int) {
	checkedTile(active.tile, c, start, w, x, rowStride, step, k)
}

func checkedTile(tile tileFunc, c, start, w, x []float32, rowStride, step, k int) {
	if start == nil {
		start = zeros[:]
	}
	_, _, _, _ = c[TileSize-1], start[TileSize-1], w[(Rows-1)*rowStride+(k-1)*step], x[k*Lanes-1]
	tile(c, start, zeros[:], w, x, x, rowStride, step, k, 0)
}

// LayerNorm sets each lane of the panel dst to that of x, less its mean, over
// its deviation, times gain, plus shift. dst may be x.
func LayerNorm(dst, x, gain, shift []float32, epsilon float32) {
	rows := len(gain)
	_, _, _ = dst[rows*Lanes-1], x[rows*Lanes-1], shift[rows-1]
	active.norm(dst, x, gain, shift, rows, 1/float32(rows), 1/float32(rows), epsilon)
}

// RMSNorm is [LayerNorm] without the mean and the shift.
func RMSNorm(dst, x, gain []float32, epsilon float32) {
	rows := len(gain)
	_, _ = dst[rows*Lanes-1], x[rows*Lanes-1]
	active.norm(dst, x, gain, zeros[:rows], rows, 0, 1/float32(rows), epsilon)
}

// Softmax replaces each lane of the panel x by the softmax of scale times it.
// A score of -Inf gets exactly 0, and leaves the others' bits as they were.
func Softmax(x []float32, scale float32) {
	_ = x[Lanes-1]
	active.softmax(x, len(x)/Lanes, scale)
}

// GELU applies the exact Gaussian error linear unit to whole panel rows.
func GELU(x []float32) { active.gelu(x, wholeRows(x)) }

// SwiGLU sets gate to gate·sigmoid(gate)·up, on whole panel rows.
func SwiGLU(gate, up []float32) { active.swiglu(gate, up, wholeRows(up[:len(gate)])) }

// Rotate turns each point, whose coordinates are in the first and the second
// half of the panel x, by the angle that has the given cosine and sine.
func Rotate(x, cos, sin []float32) {
	n := wholeRows(cos)
	active.rotate(x[:n], x[n:2*n], cos, sin[:n], n)
}

func wholeRows(x []float32) int {
	if len(x) == 0 || len(x)%Lanes != 0 {
		panic("kernel: not a whole number of rows")
	}
	return len(x)
}

// Aligned returns n zeros that start on a cache line.
func Aligned[T float32 | float64](n int) []T {
	s := make([]T, n+16)
	skip := int(-uintptr(unsafe.Pointer(&s[0])) % 64 / unsafe.Sizeof(s[0]))
	return s[skip : skip+n : skip+n]
}

// Parallel calls do for each job below jobs, on at most threads goroutines,
// which are numbered from 0 as workers.
func Parallel(threads, jobs int, do func(worker, job int)) {
	var next atomic.Int64
	work := func(worker int) {
		for job := int(next.Add(1)) - 1; job < jobs; job = int(next.Add(1)) - 1 {
			do(worker, job)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(threads, jobs); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}
