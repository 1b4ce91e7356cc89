package kernel

import "runtime"

// A Matrix is a strided view of float64 values: element (i, j) is
// Data[i·RowStride + j·ColStride].
type Matrix struct {
	Data                 []float64
	Rows, Cols           int
	RowStride, ColStride int
}

// T returns the transposed view.
func (m Matrix) T() Matrix { return Matrix{m.Data, m.Cols, m.Rows, m.ColStride, m.RowStride} }

// AddProduct adds scale·a·b to c, whose ColStride must be 1, on all cores.
func AddProduct(c Matrix, scale float64, a, b Matrix) { addProduct(c, scale, a, b, false) }

// AddLowerProduct is [AddProduct] for a square c of which only the lower
// triangle is wanted. Elements above the diagonal may or may not be updated.
func AddLowerProduct(c Matrix, scale float64, a, b Matrix) { addProduct(c, scale, a, b, true) }

func addProduct(c Matrix, scale float64, a, b Matrix, lower bool) {
	if c.Rows != a.Rows || c.Cols != b.Cols || a.Cols != b.Rows || c.ColStride != 1 {
		panic("kernel: mismatched shapes")
	}
	const stripe = Span * lanes64 // the columns of one job
	const depth = cachedRows / Span
	threads := runtime.GOMAXPROCS(0)
	panels := make([][]float64, threads)
	stripes := (c.Cols + stripe - 1) / stripe
	bands := max(1, threads/max(1, stripes)) // the jobs that share a stripe's rows
	Parallel(threads, stripes*bands, func(worker, job int) {
		first := job / bands * stripe
		cols := min(stripe, c.Cols-first)
		if panels[worker] == nil {
			panels[worker] = Aligned[float64]((min(stripe, c.Cols+lanes64) + Rows) * min(depth, a.Cols))
		}
		top := job % bands * Rows
		if lower {
			top += first
		}
		for i := 0; i < a.Cols; i += depth {
			k := min(depth, a.Cols-i)
			w, x := panels[worker][:Rows*k], panels[worker][Rows*k:]
			pack(x, scale, b, i, k, first, cols)
			for row := top; row < c.Rows; row += bands * Rows {
				rows := min(Rows, c.Rows-row)
				gather(w, a, row, rows, i, k)
				for col := 0; col < cols && (!lower || first+col < row+rows); col += lanes64 {
					addTile(c.Data[row*c.RowStride+first+col:], c.RowStride, rows, min(lanes64, cols-col), w, x[col*k:], k)
				}
			}
		}
	})
}

// pack copies k rows and cols columns of scale·b, from (row, col), into panels.
func pack(dst []float64, scale float64, b Matrix, row, k, col, cols int) {
	for j := 0; j < cols; j += lanes64 {
		for i := range k {
			src := b.Data[(row+i)*b.RowStride+(col+j)*b.ColStride:]
			lanes := dst[j*k+i*lanes64:][:min(lanes64, cols-j)]
			for lane := range lanes {
				lanes[lane] = scale * src[lane*b.ColStride]
			}
		}
	}
}

// gather copies rows rows and k columns of a, from (row, col), into dst.
func gather(dst []float64, a Matrix, row, rows, col, k int) {
	for r := range rows {
		src := a.Data[(row+r)*a.RowStride+col*a.ColStride:]
		if a.ColStride == 1 {
			copy(dst[r*k:], src[:k])
			continue
		}
		for i := range k {
			dst[r*k+i] = src[i*a.ColStride]
		}
	}
}

// addTile adds a tile to c, of which only rows by cols elements exist.
func addTile(c []float64, stride, rows, cols int, w, x []float64, k int) {
	_ = x[k*lanes64-1]
	if rows == Rows && cols == lanes64 {
		_ = c[(Rows-1)*stride+lanes64-1]
		active.tile64(c, w, x, stride, k, 1, k)
		return
	}
	edge := make([]float64, Rows*lanes64)
	for r := range rows {
		copy(edge[r*lanes64:], c[r*stride:][:cols])
	}
	active.tile64(edge, w, x, lanes64, k, 1, k)
	for r := range rows {
		copy(c[r*stride:][:cols], edge[r*lanes64:])
	}
}
