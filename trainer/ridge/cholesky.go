package ridge

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A factor is the L of a symmetric matrix LJLᵀ, in packed rows. J is diagonal:
// 1 in the first positive rows, and −1 in the rest. With no −1, L is Cholesky's.
type factor struct {
	packed   []float64
	positive int
}

func (f factor) row(i int) []float64 { return f.packed[i*(i+1)/2:][:i+1] }

// factorize factors the given rows and columns of s. They must be in order,
// unless s is filled on both sides of its diagonal.
func (s square) factorize(ctx context.Context, rows []int, positive int) (factor, error) {
	if len(rows) > block {
		return s.part(newSquare(len(rows)), rows).decompose(ctx, positive)
	}
	f := factor{make([]float64, len(rows)*(len(rows)+1)/2), positive}
	for i, row := range rows {
		last := f.row(i)
		for j := range last {
			last[j] = s.row(row)[rows[j]]
		}
		f.forward(last[:i])
		plus, minus := last[:min(i, positive)], last[min(i, positive):i]
		pivot := last[i] - floats.Dot(plus, plus)
		if i >= positive {
			pivot = -pivot - floats.Dot(minus, minus)
			floats.Scale(-1, minus)
		}
		if !(pivot > 0) {
			return factor{}, ErrIllConditioned
		}
		last[i] = math.Sqrt(pivot)
	}
	return f, ctx.Err()
}

// forward replaces x with L⁻¹x.
func (f factor) forward(x []float64) {
	for i := range x {
		row := f.row(i)
		x[i] = (x[i] - floats.Dot(row[:i], x[:i])) / row[i]
	}
}

// solve replaces x with (LJLᵀ)⁻¹x, and returns it.
func (f factor) solve(x []float64) []float64 {
	f.forward(x)
	floats.Scale(-1, x[f.positive:])
	for i := len(x) - 1; i >= 0; i-- {
		row := f.row(i)
		x[i] /= row[i]
		floats.AddScaled(x[:i], -x[i], row[:i])
	}
	return x
}

// decompose factors a large matrix that is given by its lower triangle, whose
// memory the factor takes over. It costs a third of the inverse.
func (s square) decompose(ctx context.Context, positive int) (factor, error) {
	for first, end := 0, 0; first < s.n; first = end {
		if err := ctx.Err(); err != nil {
			return factor{}, err
		}
		sign := -1.0
		if end = min(first+block, s.n); first < positive {
			sign, end = 1, min(end, positive)
		}
		columns := s.columns(first, first, end-first)
		floats.Scale(sign, columns.RawMatrix().Data)
		root, err := inverseRoot(columns, 0)
		if err != nil {
			return factor{}, err
		}
		l := mat.NewDense(s.n-first, end-first, nil)
		kernel.AddProduct(view(l), 1, view(columns), root)
		for i := first; i < s.n; i++ {
			copy(s.row(i)[first:], l.RawRowView(i-first))
		}
		if rest := s.n - end; rest > 0 {
			below := view(l.Slice(end-first, s.n-first, 0, end-first).(*mat.Dense))
			trailing := kernel.Matrix{Data: s.data[end*s.n+end:], Rows: rest, Cols: rest, RowStride: s.n, ColStride: 1}
			kernel.AddLowerProduct(trailing, -sign, below, below.T())
		}
	}
	f := factor{s.data[:0], positive}
	for i := range s.n {
		f.packed = append(f.packed, s.row(i)[:i+1]...)
	}
	return f, nil
}

// pick returns the given elements of x.
func pick(x []float64, rows []int) []float64 {
	picked := make([]float64, len(rows))
	for i, row := range rows {
		picked[i] = x[row]
	}
	return picked
}
