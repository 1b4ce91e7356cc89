package ridge

import (
	"context"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A dual is the form whose squares have a row and a column for each row of X.
// A fit's coefficients are those of the rows.
type dual struct {
	*Problem
	x    *mat.Dense
	gram square // XXᵀ, in its lower triangle
	// m is M at the current α. Later its memory serves one refit at a time, so that none needs a third square.
	m     square
	alpha float64
	// c, second and others are M times Y, Second and Others.
	c, second []float64
	others    [][]float64
}

// newDual finds XXᵀ for the first n rows.
func newDual(p *Problem, n int) *dual {
	d := &dual{Problem: p, x: p.X, gram: newSquare(n)}
	if p.Row != nil {
		d.x = mat.NewDense(len(p.Y), p.Width, nil)
		kernel.Parallel(runtime.GOMAXPROCS(0), len(p.Y), func(_, i int) { p.Row(i, d.x.RawRowView(i)) })
	}
	x := view(d.x)
	x.Rows = n
	kernel.AddLowerProduct(d.gram.view(), 1, x, x.T())
	return d
}

func (d *dual) setAlpha(ctx context.Context, alpha float64) error {
	d.alpha, d.m = alpha, square{d.gram.n, append(d.m.data[:0], d.gram.data...)}
	d.m.addDiagonal(alpha, d.m.n)
	if err := d.m.invert(ctx, d.used()); err != nil {
		return err
	}
	if d.Intercept {
		d.m.projectOutMean(d.used())
	}
	products := d.m.times(d.used(), append([][]float64{d.Y}, d.Others...)...)
	if d.c, d.others = products[0], products[1:]; d.Second != nil {
		d.second = d.m.times(d.used(), d.Second)[0]
	}
	return nil
}

func (d *dual) whole() fit {
	h := holdout{dual: d}
	return fit{alpha: d.alpha, y: d.Y, coefficients: h.coefficients(d.c, nil), second: h.coefficients(d.second, nil)}
}

// A holdout is the dual without some groups.
type holdout struct {
	*dual
	change Change
	// toggled is T. The factor is of M_TT.
	toggled []int
	factor  factor
}

// step returns z = (M_TT)⁻¹(c + y)_T, where c is M times y, and y counts on the
// added rows only. On a removed row, z is the held-out residual.
func (h *holdout) step(y, c []float64) []float64 {
	z := pick(c, h.toggled)
	floats.Add(z[len(h.change.Removed):], pick(y, h.change.Added))
	return h.factor.solve(z)
}

// coefficients returns those of the rows after the step z from c, if there is a c.
func (h *holdout) coefficients(c, z []float64) []float64 {
	if c == nil {
		return nil
	}
	c = slices.Clone(c)
	for i, row := range h.toggled {
		floats.AddScaled(c, -z[i], h.m.row(row))
	}
	clear(c[h.used():])
	for i, row := range h.toggled {
		if c[row] = 0; row >= h.used() {
			c[row] = -z[i]
		}
	}
	return c
}

// secondCoefficients fits the second target as the change leaves it.
func (h *holdout) secondCoefficients() []float64 {
	if h.second == nil {
		return nil
	}
	c := slices.Clone(h.second)
	for _, t := range h.change.Second {
		if t.Row < h.used() {
			floats.AddScaled(c, t.Value-h.Second[t.Row], h.m.row(t.Row))
		}
	}
	return h.coefficients(c, h.step(h.secondAfter(h.change), c))
}

// secondAfter returns the second targets as a change leaves them.
func (d *dual) secondAfter(change Change) []float64 {
	second := slices.Clone(d.Second)
	for _, t := range change.Second {
		second[t.Row] = t.Value
	}
	return second
}

func (d *dual) without(ctx context.Context, sets [][]int, weights, others bool) ([]fit, error) {
	targets, cs := [][]float64{d.Y}, [][]float64{d.c}
	if others {
		targets, cs = d.Others, d.others
	}
	// Two of k folds have a square that is 4/k² of M, so the workers together hold a quarter of M.
	return each(d.folds()*d.folds()/16, len(sets), func(i int) ([]fit, error) { return d.withoutSet(ctx, sets[i], weights, targets, cs) })
}

// withoutSet fits each target, whose products with M are cs, without the groups.
// Unless weights are wanted, it finds only the linear predictions, which is far less work.
func (d *dual) withoutSet(ctx context.Context, groups []int, weights bool, targets, cs [][]float64) ([]fit, error) {
	h := holdout{dual: d, change: d.changeFor(groups)}
	h.toggled = h.change.toggled()
	var err error
	if h.factor, err = d.m.factorize(ctx, h.toggled, len(h.change.Removed)); err != nil {
		return nil, err
	}
	shared := fit{alpha: d.alpha, tested: d.scoredRows(groups)}
	if weights {
		shared.second = h.secondCoefficients()
		for d.Intercept && slices.Contains(h.change.Removed, shared.anchor) {
			shared.anchor++
		}
	}
	fits := make([]fit, len(targets))
	for i, y := range targets {
		f, z := shared, h.step(y, cs[i])
		f.y = y
		for j, row := range h.change.Removed { // which begins with the groups' rows
			if row < d.Scored {
				f.linear = append(f.linear, y[row]-z[j])
			}
		}
		if weights {
			f.coefficients = h.coefficients(cs[i], z)
		}
		fits[i] = f
	}
	return fits, nil
}

// solve overwrites M, or XXᵀ if there is no M.
func (d *dual) solve(ctx context.Context, alpha float64, change Change) (Model, error) {
	rows, gram := d.rowsAfter(change), d.gram
	if d.m.data != nil {
		gram = d.gram.part(d.m, rows)
	}
	gram.addDiagonal(alpha, gram.n)
	f, err := gram.decompose(ctx, gram.n)
	if err != nil {
		return Model{}, err
	}
	coefficients := func(y []float64) []float64 {
		if y == nil {
			return nil
		}
		kept, c := f.solve(pick(y, rows)), make([]float64, len(y))
		if d.Intercept { // which makes the coefficients sum to zero
			constant := f.solve(slices.Repeat([]float64{1}, len(rows)))
			floats.AddScaled(kept, -floats.Sum(kept)/floats.Sum(constant), constant)
		}
		for i, value := range kept {
			c[rows[i]] = value
		}
		return c
	}
	return d.models([]fit{{alpha: alpha, y: d.Y, coefficients: coefficients(d.Y), second: coefficients(d.secondAfter(change)), anchor: rows[0]}})[0], nil
}

// models finds the weights w = Xᵀc, in one product.
func (d *dual) models(fits []fit) []Model {
	n, width := d.x.Dims()
	targets := 1
	if d.Second != nil {
		targets = 2
	}
	c, w := mat.NewDense(targets*len(fits), n, nil), mat.NewDense(targets*len(fits), width, nil)
	for i, f := range fits {
		c.SetRow(i, f.coefficients)
		if f.second != nil {
			c.SetRow(len(fits)+i, f.second)
		}
	}
	kernel.AddProduct(view(w), 1, view(c), view(d.x))
	models := make([]Model, len(fits))
	for i, f := range fits {
		models[i] = Model{Weights: w.RawRowView(i), Alpha: f.alpha}
		if f.second != nil {
			models[i].Second = w.RawRowView(len(fits) + i)
		}
		if row := f.anchor; d.Intercept {
			models[i].Intercept = f.y[row] - f.alpha*f.coefficients[row] - floats.Dot(d.x.RawRowView(row), models[i].Weights)
		}
	}
	return models
}

// projectOutMean turns G into G − G11ᵀG / 1ᵀG1, which is its limit as a
// constant feature's penalty goes to zero.
func (s square) projectOutMean(used int) {
	sums := make([]float64, s.n)
	for i := range sums {
		if sums[i] = floats.Sum(s.row(i)[:used]); i >= used {
			sums[i]++ // the constant's part in a spare row's prediction
		}
	}
	total := floats.Sum(sums[:used])
	for i, sum := range sums {
		floats.AddScaled(s.row(i), -sum/total, sums)
	}
}
