package ridge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A factor is the Cholesky factor L of a symmetric matrix, in packed rows.
type factor []float64

func (f factor) row(i int) []float64 { return f[i*(i+1)/2:][:i+1] }

// factorize reuses f for the matrix whose element (i, j) is at(rows[i], rows[j]).
func factorize(f factor, rows []int, at func(i, j int) float64) (factor, error) {
	f = f[:0]
	for i, row := range rows {
		for _, column := range rows[:i+1] {
			f = append(f, at(row, column))
		}
		last := f.row(i)
		f.forward(last[:i])
		pivot := last[i] - floats.Dot(last[:i], last[:i])
		if !(pivot > 0) {
			return nil, ErrIllConditioned
		}
		last[i] = math.Sqrt(pivot)
	}
	return f, nil
}

// forward replaces x with L⁻¹x.
func (f factor) forward(x []float64) {
	for i := range x {
		row := f.row(i)
		x[i] = (x[i] - floats.Dot(row[:i], x[:i])) / row[i]
	}
}

// solve reuses x for (LLᵀ)⁻¹ times the given rows of c.
func (f factor) solve(x, c []float64, rows []int) []float64 {
	x = x[:0]
	for _, row := range rows {
		x = append(x, c[row])
	}
	f.forward(x)
	for i := len(x) - 1; i >= 0; i-- {
		row := f.row(i)
		x[i] /= row[i]
		floats.AddScaled(x[:i], -x[i], row[:i])
	}
	return x
}

// decompose is [factorize] for a large A + αI, where A is given by its lower
// triangle, whose memory the factor takes over. It costs a third of the inverse.
func (s square) decompose(ctx context.Context, alpha float64) (factor, error) {
	s.addDiagonal(alpha)
	for first := 0; first < s.n; first += block {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		end := min(first+block, s.n)
		columns := s.columns(first, first, end-first)
		root, err := inverseRoot(columns, 0)
		if err != nil {
			return nil, err
		}
		l := mat.NewDense(s.n-first, end-first, nil)
		kernel.AddProduct(view(l), 1, view(columns), root)
		for i := first; i < s.n; i++ {
			copy(s.row(i)[first:], l.RawRowView(i-first))
		}
		if rest := s.n - end; rest > 0 {
			below := view(l.Slice(end-first, s.n-first, 0, end-first).(*mat.Dense))
			trailing := kernel.Matrix{Data: s.data[end*s.n+end:], Rows: rest, Cols: rest, RowStride: s.n, ColStride: 1}
			kernel.AddLowerProduct(trailing, -1, below, below.T())
		}
	}
	f := factor(s.data[:0])
	for i := range s.n {
		f = append(f, s.row(i)[:i+1]...)
	}
	return f, nil
}
