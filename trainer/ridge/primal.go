package ridge

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/internal/kernel"
)

const (
	// liftedRows is about the most rows that are in memory at a time, each beside its product with H.
	liftedRows = 4096
	// parallelValues bounds the squares that workers fill at one time, unless there is one worker.
	parallelValues = 1 << 24
)

// A primal is the form whose squares have a row and a column for each column of X.
// A fit's coefficients are its weights, and then its intercept.
type primal struct {
	*Problem
	// columns counts those of X, and a constant one for an intercept.
	columns int
	// targets are Y, Others and Second.
	targets     [][]float64
	all         moments
	withoutFold []func() foldChange

	alpha float64
	h     square
	// weights are those of each target, on all rows in use.
	weights [][]float64
}

func newPrimal(problem *Problem) *primal {
	p := &primal{Problem: problem, columns: problem.width(), targets: append([][]float64{problem.Y}, problem.Others...)}
	if p.Intercept {
		p.columns++
	}
	if p.Second != nil {
		p.targets = append(p.targets, p.Second)
	}
	p.all = p.noMoments()
	p.addRows(p.all, 1, p.rowsAfter(Change{}))
	for _, groups := range p.foldGroups() {
		p.withoutFold = append(p.withoutFold, sync.OnceValue(func() foldChange { return p.foldChange(groups) }))
	}
	return p
}

func (p *Problem) workers() int {
	return min(runtime.GOMAXPROCS(0), max(1, parallelValues/(p.width()*p.width())))
}

func (p *primal) secondTarget() int { return 1 + len(p.Others) }

func (p *primal) readColumns(row int, dst []float64) {
	if p.read(row, dst[:p.width()]); p.Intercept {
		dst[p.width()] = 1
	}
}

func (p *primal) setAlpha(ctx context.Context, alpha float64) error {
	p.alpha, p.h = alpha, square{p.columns, append(p.h.data[:0], p.all.gram.data...)}
	p.h.addDiagonal(alpha, p.width())
	if err := p.h.invert(ctx, p.columns); err != nil {
		return err
	}
	p.weights = p.h.times(p.columns, slices.Collect(slices.Chunk(p.all.sums.Data, p.columns))...)
	return nil
}

func (p *primal) whole() fit {
	return p.fits(p.alpha, nil, false, func(target int) []float64 { return p.weights[target] })[0]
}

// fits returns that of Y, or those of Others, from a way to find any target's weights.
func (p *primal) fits(alpha float64, groups []int, others bool, weights func(target int) []float64) (fits []fit) {
	f, first, end := fit{alpha: alpha, tested: p.scoredRows(groups)}, 0, 1
	if others {
		first, end = 1, p.secondTarget()
	}
	if p.Second != nil {
		f.second = weights(p.secondTarget())
	}
	for target := first; target < end; target++ {
		f.coefficients = weights(target)
		fits = append(fits, f)
	}
	return fits
}

func (p *primal) without(ctx context.Context, sets [][]int, _, others bool) (fits []fit, _ error) {
	changes := make([]Change, len(sets))
	kernel.Parallel(runtime.GOMAXPROCS(0), len(sets), func(_, i int) { changes[i] = p.changeFor(sets[i]) })
	// Up to this size, a change costs less than a factorization.
	small := func(c Change) bool { return len(c.Removed)+len(c.Added)+len(c.Second) <= p.columns/2 }
	for len(sets) > 0 {
		l, n := lifted{index: map[int]int{}}, 0
		for ; n < len(sets) && len(l.rows) < liftedRows; n++ {
			if small(changes[n]) {
				l.include(changes[n])
			}
		}
		p.lift(&l)
		some, err := each(p.workers(), n, func(i int) ([]fit, error) {
			if small(changes[i]) {
				weights, err := p.update(ctx, &l, changes[i])
				if err != nil {
					return nil, err
				}
				return p.fits(p.alpha, sets[i], others, weights), nil
			}
			return p.refactor(ctx, p.alpha, sets[i], changes[i], others)
		})
		if err != nil {
			return nil, err
		}
		fits, sets, changes = append(fits, some...), sets[n:], changes[n:]
	}
	return fits, nil
}

// lifted holds some rows of X, and of XH.
type lifted struct {
	rows  []int
	index map[int]int
	x, xh kernel.Matrix
}

func (l *lifted) include(c Change) {
	rows := c.toggled()
	for _, t := range c.Second {
		rows = append(rows, t.Row)
	}
	for _, row := range rows {
		if _, known := l.index[row]; !known {
			l.index[row], l.rows = len(l.rows), append(l.rows, row)
		}
	}
}

func (p *primal) lift(l *lifted) {
	l.x, l.xh = newMatrix(len(l.rows), p.columns), newMatrix(len(l.rows), p.columns)
	if len(l.rows) > 0 {
		kernel.Parallel(runtime.GOMAXPROCS(0), len(l.rows), func(_, i int) { p.readColumns(l.rows[i], rowOf(l.x, i)) })
		kernel.AddProduct(l.xh, 1, l.x, p.h.view())
	}
}

// update returns a way to find any target's weights after a change, by the identity in the package's comment.
func (p *primal) update(ctx context.Context, l *lifted, change Change) (func(target int) []float64, error) {
	toggled := change.toggled()
	x, xh, k, order := newMatrix(len(toggled), p.columns), newMatrix(len(toggled), p.columns), newSquare(len(toggled)), make([]int, len(toggled))
	for i, row := range toggled {
		copy(rowOf(x, i), rowOf(l.x, l.index[row]))
		copy(rowOf(xh, i), rowOf(l.xh, l.index[row]))
		if order[i], k.row(i)[i] = i, 1; i >= len(change.Removed) {
			k.row(i)[i] = -1
		}
	}
	kernel.AddLowerProduct(k.view(), -1, xh, x.T())
	f, err := k.factorize(ctx, order, len(change.Removed))
	return func(target int) []float64 {
		w, z := slices.Clone(p.weights[target]), pick(p.targets[target], toggled)
		if target == p.secondTarget() {
			for _, t := range change.Second {
				if t.Row < p.used() {
					floats.AddScaled(w, t.Value-p.Second[t.Row], rowOf(l.xh, l.index[t.Row]))
				}
				if i := slices.Index(toggled, t.Row); i >= 0 {
					z[i] = t.Value
				}
			}
		}
		for i := range z {
			z[i] -= floats.Dot(rowOf(x, i), w)
		}
		for i, step := range f.solve(z) {
			floats.AddScaled(w, -step, rowOf(xh, i))
		}
		return w
	}, err
}

// refactor fits from the moments of the rows that are left.
func (p *primal) refactor(ctx context.Context, alpha float64, groups []int, change Change, others bool) ([]fit, error) {
	m := p.momentsAfter(groups, change)
	m.gram.addDiagonal(alpha, p.width())
	f, err := m.gram.decompose(ctx, p.columns)
	if err != nil {
		return nil, err
	}
	return p.fits(alpha, groups, others, func(target int) []float64 { return f.solve(slices.Clone(rowOf(m.sums, target))) }), nil
}

func (p *primal) solve(ctx context.Context, alpha float64, change Change) (Model, error) {
	fits, err := p.refactor(ctx, alpha, nil, change, false)
	if err != nil {
		return Model{}, err
	}
	return p.models(fits)[0], nil
}

func (p *primal) models(fits []fit) []Model {
	models := make([]Model, len(fits))
	for i, f := range fits {
		models[i] = Model{Weights: slices.Clone(f.coefficients[:p.width()]), Alpha: f.alpha}
		if p.Intercept {
			models[i].Intercept = f.coefficients[p.width()]
		}
		if f.second != nil {
			models[i].Second = slices.Clone(f.second[:p.width()])
		}
	}
	return models
}
