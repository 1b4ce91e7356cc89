package ridge

import (
	"context"
	"runtime"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A square is an n by n matrix in row order.
type square struct {
	n    int
	data []float64
}

func newSquare(n int) square { return square{n, make([]float64, n*n)} }

func (s square) row(i int) []float64 { return s.data[i*s.n:][:s.n] }

func (s square) view() kernel.Matrix {
	return kernel.Matrix{Data: s.data, Rows: s.n, Cols: s.n, RowStride: s.n, ColStride: 1}
}

func view(m *mat.Dense) kernel.Matrix {
	raw := m.RawMatrix()
	return kernel.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, RowStride: raw.Stride, ColStride: 1}
}

// newMatrix, unlike gonum's, may be empty.
func newMatrix(rows, cols int) kernel.Matrix {
	return kernel.Matrix{Data: make([]float64, rows*cols), Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

func rowOf(m kernel.Matrix, i int) []float64 { return m.Data[i*m.RowStride:][:m.Cols] }

// lower addresses an element of a symmetric matrix kept in its lower triangle.
func (s square) lower(i, j int) *float64 { return &s.data[max(i, j)*s.n+min(i, j)] }

// part copies the lower triangle of the given rows and columns into the memory of
// dst. They must be in order, unless s is filled on both sides of its diagonal.
func (s square) part(dst square, rows []int) square {
	part := square{len(rows), dst.data[:len(rows)*len(rows)]}
	for i, row := range rows {
		from, to := s.row(row), part.row(i)
		for j, column := range rows[:i+1] {
			to[j] = from[column]
		}
	}
	return part
}

// block is the number of pivots that are eliminated together.
const block = 192

// addDiagonal adds to the first n elements of the diagonal.
func (s square) addDiagonal(alpha float64, n int) {
	for i := range n {
		*s.lower(i, i) += alpha
	}
}

// columns copies size columns of a symmetric matrix, from the row top down.
func (s square) columns(top, first, size int) *mat.Dense {
	columns := mat.NewDense(s.n-top, size, nil)
	for i := top; i < s.n; i++ {
		row := columns.RawRowView(i - top)
		for j := range row {
			row[j] = *s.lower(i, first+j)
		}
	}
	return columns
}

// inverseRoot returns R⁻¹, where RᵀR is the square of columns that starts at the row top.
func inverseRoot(columns *mat.Dense, top int) (kernel.Matrix, error) {
	_, size := columns.Dims()
	var cholesky mat.Cholesky
	var triangle mat.TriDense
	if !cholesky.Factorize(mat.NewSymDense(size, columns.RawMatrix().Data[top*size:][:size*size])) ||
		triangle.InverseTri(cholesky.RawU()) != nil {
		return kernel.Matrix{}, ErrIllConditioned
	}
	return view(mat.DenseCopyOf(&triangle)), nil
}

// invert replaces the symmetric A, given by its lower triangle, with all of
// A⁻¹. It sweeps one block P of pivots at a time, so that nearly all of
// the n³ operations are one large product:
//
//	A ← A − A_·P (A_PP)⁻¹ A_P·    A_·P ← A_·P (A_PP)⁻¹    A_PP ← −(A_PP)⁻¹
//
// Sweeping every pivot leaves the negated inverse. Only the first used rows are
// swept, so with spare ones the result is the package's M.
func (s square) invert(ctx context.Context, used int) error {
	for first := 0; first < used; first += block {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.sweep(first, min(block, used-first)); err != nil {
			return err
		}
	}
	for first := 0; first < s.n; first += block { // in blocks, to stay in the cache
		for i := first; i < s.n; i++ {
			for j := first; j < min(first+block, i+1); j++ {
				value := -s.data[i*s.n+j]
				s.data[i*s.n+j], s.data[j*s.n+i] = value, value
			}
		}
	}
	return nil
}

func (s square) sweep(first, size int) error {
	columns := s.columns(0, first, size)
	root, err := inverseRoot(columns, first)
	if err != nil {
		return err
	}
	half := view(mat.NewDense(s.n, size, nil))
	kernel.AddProduct(half, 1, view(columns), root)
	kernel.AddLowerProduct(s.view(), -1, half, half.T())
	columns.Zero()
	kernel.AddProduct(view(columns), 1, half, root.T())
	pivots := columns.Slice(first, first+size, 0, size).(*mat.Dense)
	pivots.Zero()
	kernel.AddProduct(view(pivots), -1, root, root.T())
	for i := range s.n {
		for j, value := range columns.RawRowView(i) {
			*s.lower(i, first+j) = value
		}
	}
	return nil
}

// times returns the product of the first used columns with each of ys, in one pass over the matrix.
func (s square) times(used int, ys ...[]float64) [][]float64 {
	out := make([][]float64, len(ys))
	for j := range out {
		out[j] = make([]float64, s.n)
	}
	kernel.Parallel(runtime.GOMAXPROCS(0), s.n, func(_, i int) {
		for j, y := range ys {
			out[j][i] = floats.Dot(s.row(i)[:used], y[:used])
		}
	})
	return out
}
