// Package ridge fits ridge regression, and validates it in closed form.
//
// [Fit] minimizes ‖y − Xw − b‖² + α‖w‖². It works with G = (XXᵀ + αI)⁻¹ and
// the dual coefficients c = Gy. Had the rows g been left out, their residuals
// would be (G_gg)⁻¹c_g, which for one row is the familiar PRESS residual. So
// one inverse for each α serves all groups, and all pairs of groups.
package ridge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/internal/kernel"
)

// ErrIllConditioned means that α is too small for the data's precision.
var ErrIllConditioned = errors.New("the regression is ill-conditioned; use a larger alpha")

// A Problem is the data of a regression.
type Problem struct {
	X *mat.Dense
	Y []float64
	// Groups lists the rows that are held out together. A row is in at most
	// one, and a row in none is never held out.
	Groups [][]int
	// Scored is the number of leading rows whose residuals count in PRESS.
	// Each of them must be in a group.
	Scored int
	// Intercept adds an unpenalized b.
	Intercept bool
	// Second, if set, is another target for the same rows. It is fitted wherever
	// Y is, with the same α, and has no say in choosing it.
	Second []float64
	// Others are further targets to predict, held out, at the chosen α.
	Others [][]float64
	// Progress, if set, is told how many of the steps are done.
	Progress func(done, total int)
}

// A Model is a linear function.
type Model struct {
	Weights   []float64
	Intercept float64
	Alpha     float64
	// Second holds the weights for Problem.Second.
	Second []float64
}

// A Result is the model of all rows at the α of least PRESS, and its validation.
type Result struct {
	Model
	// PRESS is the sum of squared held-out residuals for each α.
	PRESS []float64
	// HeldOut predicts each scored row from the other groups alone. Its α too
	// was chosen without its group, by PRESS over the others.
	HeldOut []float64
	// Others holds the held-out predictions of Problem.Others' scored rows.
	Others [][]float64

	problem Problem
	gram    square // XXᵀ, in its lower triangle
	without []dual // for each group, the fit behind HeldOut
}

// A dual is a fit as coefficients of the rows.
type dual struct {
	coefficients, second []float64
	alpha, press         float64
}

// Fit tries each positive α. It needs two groups, or three to choose among
// several α. Time grows with the cube of the rows, and memory with their square.
func Fit(ctx context.Context, p Problem, alphas []float64) (*Result, error) {
	if need := min(len(alphas), 2) + 1; len(p.Groups) < need {
		return nil, fmt.Errorf("validation needs at least %d groups, and there are %d", need, len(p.Groups))
	}
	if len(alphas) == 0 || !(floats.Min(alphas) > 0) || math.IsInf(floats.Max(alphas), 1) {
		return nil, errors.New("alpha must be a positive number")
	}
	n := len(p.Y)
	gram, g := newSquare(n), newSquare(n)
	kernel.AddLowerProduct(gram.view(), 1, view(p.X), view(p.X).T())

	r := &Result{problem: p, gram: gram, HeldOut: make([]float64, p.Scored), without: make([]dual, len(p.Groups))}
	var best dual
	for i, alpha := range alphas {
		if p.Progress != nil {
			p.Progress(i+1, len(alphas)+1)
		}
		copy(g.data, gram.data)
		if err := g.invert(ctx, alpha); err != nil {
			return nil, err
		}
		if p.Intercept {
			g.projectOutMean()
		}
		v, err := newValidation(p, g)
		if err != nil {
			return nil, err
		}
		fit := dual{v.c, v.second, alpha, v.press()}
		r.PRESS = append(r.PRESS, fit.press)
		if i == 0 || fit.press < best.press {
			best, r.Others = fit, v.others()
		}
		if err := r.nest(ctx, v, alpha, len(alphas) > 1); err != nil {
			return nil, err
		}
	}
	r.Model = r.models([]dual{best}, []int{0})[0]
	if p.Progress != nil {
		p.Progress(len(alphas)+1, len(alphas)+1)
	}
	return r, nil
}

// nest keeps this α for each group whose removal leaves it the best so far.
func (r *Result) nest(ctx context.Context, v *validation, alpha float64, choose bool) error {
	errs := make([]error, len(v.Groups))
	kernel.Parallel(runtime.GOMAXPROCS(0), len(v.Groups), func(_, group int) {
		if errs[group] = ctx.Err(); errs[group] != nil {
			return
		}
		fit := dual{coefficients: v.without(group, v.c), alpha: alpha}
		if choose {
			fit.press, errs[group] = v.remove(group, fit.coefficients).press()
		}
		if r.without[group].coefficients == nil || fit.press < r.without[group].press {
			fit.second = v.without(group, v.second)
			r.without[group] = fit
			v.predict(r.HeldOut, v.Y, v.c, group)
		}
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Without calls visit, for each group in order, with the model behind that
// group's held-out predictions.
func (r *Result) Without(visit func(group int, m Model)) {
	const chunk = 256
	groups := r.problem.Groups
	for first := 0; first < len(groups); first += chunk {
		end := min(first+chunk, len(groups))
		var anchors []int
		for group := first; group < end; group++ {
			anchors = append(anchors, groups[(group+1)%len(groups)][0])
		}
		for i, m := range r.models(r.without[first:end], anchors) {
			visit(first+i, m)
		}
	}
}

// Refit fits again, at the chosen α, on the groups that keep accepts and the
// rows that are in no group.
func (r *Result) Refit(ctx context.Context, keep func(group int) bool) (Model, error) {
	p := r.problem
	dropped := make([]bool, len(p.Y))
	for group, members := range p.Groups {
		for _, row := range members {
			dropped[row] = !keep(group)
		}
	}
	var rows []int
	for row := range p.Y {
		if !dropped[row] {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return Model{}, errors.New("no row is kept")
	}
	g := newSquare(len(rows))
	for i, row := range rows {
		for j, column := range rows[:i+1] {
			g.row(i)[j] = r.gram.row(row)[column]
		}
	}
	f, err := g.decompose(ctx, r.Alpha)
	if err != nil {
		return Model{}, err
	}
	solve := func(y []float64) []float64 {
		if y == nil {
			return nil
		}
		kept, c := f.solve(nil, y, rows), make([]float64, len(y))
		if p.Intercept { // which makes the coefficients sum to zero
			constant := f.solve(nil, slices.Repeat([]float64{1}, len(y)), rows)
			floats.AddScaled(kept, -floats.Sum(kept)/floats.Sum(constant), constant)
		}
		for i, value := range kept {
			c[rows[i]] = value
		}
		return c
	}
	return r.models([]dual{{coefficients: solve(p.Y), second: solve(p.Second), alpha: r.Alpha}}, rows[:1])[0], nil
}

// models turns duals into weights, w = Xᵀc. The intercept follows from any row
// that the fit used, its anchor, whose residual is αc.
func (r *Result) models(duals []dual, anchors []int) []Model {
	p := r.problem
	n, width := p.X.Dims()
	c, w := mat.NewDense(2*len(duals), n, nil), mat.NewDense(2*len(duals), width, nil)
	for i, d := range duals {
		c.SetRow(i, d.coefficients)
		copy(c.RawRowView(len(duals)+i), d.second)
	}
	kernel.AddProduct(view(w), 1, view(c), view(p.X))
	models := make([]Model, len(duals))
	for i, d := range duals {
		models[i] = Model{Weights: w.RawRowView(i), Alpha: d.alpha}
		if d.second != nil {
			models[i].Second = w.RawRowView(len(duals) + i)
		}
		if row := anchors[i]; p.Intercept {
			models[i].Intercept = p.Y[row] - d.alpha*d.coefficients[row] - floats.Dot(p.X.RawRowView(row), models[i].Weights)
		}
	}
	return models
}

func view(m *mat.Dense) kernel.Matrix {
	raw := m.RawMatrix()
	return kernel.Matrix{Data: raw.Data, Rows: raw.Rows, Cols: raw.Cols, RowStride: raw.Stride, ColStride: 1}
}
