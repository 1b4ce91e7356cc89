package ridge

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A Model is a linear function.
type Model struct {
	Weights   []float64
	Intercept float64
	Alpha     float64
	// Second holds the weights for Problem.Second.
	Second []float64
}

// A dual is a fit of the target y, as coefficients of the rows.
type dual struct {
	alpha                   float64
	y, coefficients, second []float64
	// anchor is any row that the fit used. Its residual is αc, which gives the intercept.
	anchor int
	// tested lists the scored rows that were held out, and linear holds Xw + b for them.
	tested []int
	linear []float64
}

// chunk is how many fits are turned into weights by one product.
const chunk = 256

// Solve returns the model that [Fit] would at one α, to rounding. It validates
// nothing, and costs one Cholesky factorization.
func Solve(ctx context.Context, p Problem, alpha float64) (Model, error) {
	if err := checkAlphas([]float64{alpha}); err != nil {
		return Model{}, err
	}
	rows := make([]int, p.used())
	for i := range rows {
		rows[i] = i
	}
	return p.solve(ctx, p.gram(len(rows)), rows, p.Second, alpha)
}

// Refit fits again, at the chosen α, on the groups that keep accepts and the
// rows that are in no group.
func (r *Result) Refit(ctx context.Context, keep func(group int) bool) (Model, error) {
	return r.RefitAt(ctx, r.Alpha, keep)
}

// RefitAt is [Result.Refit] at another α.
func (r *Result) RefitAt(ctx context.Context, alpha float64, keep func(group int) bool) (Model, error) {
	if err := checkAlphas([]float64{alpha}); err != nil {
		return Model{}, err
	}
	p := r.problem
	var dropped, rows []int
	for group := range p.Groups {
		if !keep(group) {
			dropped = append(dropped, group)
		}
	}
	change, toggled := p.changeFor(dropped), make([]bool, len(p.Y))
	for _, row := range slices.Concat(change.Removed, change.Added) {
		toggled[row] = true
	}
	for row := range p.Y {
		if used := row < p.used(); used != toggled[row] {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return Model{}, errors.New("no row is kept")
	}
	scratch := <-r.scratch
	defer func() { r.scratch <- scratch }()
	return p.solve(ctx, r.gram.part(scratch, rows), rows, change.Second, alpha)
}

// solve fits the given rows, whose XXᵀ it overwrites.
func (p *Problem) solve(ctx context.Context, gram square, rows []int, second []float64, alpha float64) (Model, error) {
	gram.addDiagonal(alpha)
	f, err := gram.decompose(ctx, gram.n)
	if err != nil {
		return Model{}, err
	}
	coefficients := func(y []float64) []float64 {
		if y == nil {
			return nil
		}
		kept, c := f.solve(pick(y, rows)), make([]float64, len(y))
		if p.Intercept { // which makes the coefficients sum to zero
			constant := f.solve(slices.Repeat([]float64{1}, len(rows)))
			floats.AddScaled(kept, -floats.Sum(kept)/floats.Sum(constant), constant)
		}
		for i, value := range kept {
			c[rows[i]] = value
		}
		return c
	}
	return p.models([]dual{{alpha: alpha, y: p.Y, coefficients: coefficients(p.Y), second: coefficients(second), anchor: rows[0]}})[0], nil
}

// models turns duals into weights, w = Xᵀc.
func (p *Problem) models(duals []dual) []Model {
	n, width := p.X.Dims()
	each := 1
	if p.Second != nil {
		each = 2
	}
	c, w := mat.NewDense(each*len(duals), n, nil), mat.NewDense(each*len(duals), width, nil)
	for i, d := range duals {
		c.SetRow(i, d.coefficients)
		if d.second != nil {
			c.SetRow(len(duals)+i, d.second)
		}
	}
	kernel.AddProduct(view(w), 1, view(c), view(p.X))
	models := make([]Model, len(duals))
	for i, d := range duals {
		models[i] = Model{Weights: w.RawRowView(i), Alpha: d.alpha}
		if d.second != nil {
			models[i].Second = w.RawRowView(len(duals) + i)
		}
		if row := d.anchor; p.Intercept {
			models[i].Intercept = d.y[row] - d.alpha*d.coefficients[row] - floats.Dot(p.X.RawRowView(row), models[i].Weights)
		}
	}
	return models
}

// predictions returns what each fit predicts for the rows that it tests.
func (p *Problem) predictions(fits []dual) [][]float64 {
	all := make([][]float64, len(fits))
	if p.Predict == nil {
		for i, fit := range fits {
			all[i] = fit.linear
		}
		return all
	}
	for first := 0; first < len(fits); first += chunk {
		models := p.models(fits[first:min(first+chunk, len(fits))])
		kernel.Parallel(runtime.GOMAXPROCS(0), len(models), func(_, i int) { all[first+i] = p.Predict(models[i], fits[first+i].tested) })
	}
	return all
}

func view(m *mat.Dense) kernel.Matrix {
	raw := m.RawMatrix()
	return kernel.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, RowStride: raw.Stride, ColStride: 1}
}
