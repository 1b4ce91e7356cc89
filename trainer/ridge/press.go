package ridge

import (
	"context"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A validation holds out groups at one α, by the identity in the package's comment.
type validation struct {
	Problem
	alpha float64
	m     square
	// c, second and others are M times Y, Second and Others.
	c, second []float64
	others    [][]float64
}

// newValidation turns XXᵀ, in the lower triangle of m, into M.
func newValidation(ctx context.Context, p Problem, m square, alpha float64) (*validation, error) {
	if err := m.invert(ctx, alpha, p.used()); err != nil {
		return nil, err
	}
	if p.Intercept {
		m.projectOutMean(p.used())
	}
	products := m.times(p.used(), append([][]float64{p.Y}, p.Others...)...)
	v := &validation{Problem: p, alpha: alpha, m: m, c: products[0], others: products[1:]}
	if p.Second != nil {
		v.second = m.times(p.used(), p.Second)[0]
	}
	return v, nil
}

// whole returns the fit that holds out nothing.
func (v *validation) whole() dual {
	h := holdout{validation: v}
	return dual{alpha: v.alpha, y: v.Y, coefficients: h.coefficients(v.c, nil), second: h.coefficients(v.second, nil)}
}

// A holdout is the problem without some groups.
type holdout struct {
	*validation
	change Change
	// toggled is T: the removed rows, and then the added ones. The factor is of M_TT.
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
	for row, target := range h.change.Second[:h.used()] {
		if target != h.Second[row] {
			floats.AddScaled(c, target-h.Second[row], h.m.row(row))
		}
	}
	return h.coefficients(c, h.step(h.change.Second, c))
}

// without fits each target, whose products with M are cs, without the groups.
// Unless weights are wanted, it finds only the linear predictions, which is far less work.
func (v *validation) without(ctx context.Context, groups []int, weights bool, targets, cs [][]float64) ([]dual, error) {
	h := holdout{validation: v, change: v.changeFor(groups)}
	h.toggled = slices.Concat(h.change.Removed, h.change.Added)
	var err error
	if h.factor, err = v.m.factorize(ctx, h.toggled, len(h.change.Removed)); err != nil {
		return nil, err
	}
	shared := dual{alpha: v.alpha}
	for _, group := range groups {
		for _, row := range v.Groups[group] {
			if row < v.Scored {
				shared.tested = append(shared.tested, row)
			}
		}
	}
	if weights {
		shared.second = h.secondCoefficients()
		for v.Intercept && slices.Contains(h.change.Removed, shared.anchor) {
			shared.anchor++
		}
	}
	fits := make([]dual, len(targets))
	for i, y := range targets {
		fit, z := shared, h.step(y, cs[i])
		fit.y = y
		for j, row := range h.change.Removed { // which begins with the groups' rows
			if row < v.Scored {
				fit.linear = append(fit.linear, y[row]-z[j])
			}
		}
		if weights {
			fit.coefficients = h.coefficients(cs[i], z)
		}
		fits[i] = fit
	}
	return fits, nil
}

// withoutEach is [validation.without] for each set of groups, in parallel. The
// fits of one set are adjacent.
func (v *validation) withoutEach(ctx context.Context, sets [][]int, weights bool, targets, cs [][]float64) ([]dual, error) {
	// Two of k folds have a square that is 4/k² of M, so the workers together hold a quarter of M.
	workers := min(runtime.GOMAXPROCS(0), max(1, v.folds()*v.folds()/16))
	fits, errs := make([][]dual, len(sets)), make([]error, len(sets))
	kernel.Parallel(workers, len(sets), func(_, i int) { fits[i], errs[i] = v.without(ctx, sets[i], weights, targets, cs) })
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(fits...), nil
}

// press returns the squared error of predicting each fold from the others. If
// nested, it also returns, for each fold, what that would be if the fold did not exist.
func (v *validation) press(ctx context.Context, nested bool) (all float64, lacking []float64, _ error) {
	folds, foldOf := v.foldGroups(), make([]int, v.Scored)
	for group, rows := range v.Groups {
		for _, row := range rows {
			if row < v.Scored {
				foldOf[row] = group % len(folds)
			}
		}
	}
	lacking = make([]float64, len(folds))
	var pairs [][2]int
	var sets [][]int
	for a := range folds {
		pairs, sets = append(pairs, [2]int{a, a}), append(sets, folds[a])
		for b := 0; nested && b < a; b++ {
			pairs, sets = append(pairs, [2]int{a, b}), append(sets, slices.Concat(folds[a], folds[b]))
		}
		if len(sets) < chunk && a < len(folds)-1 {
			continue
		}
		fits, err := v.withoutEach(ctx, sets, v.Predict != nil, [][]float64{v.Y}, [][]float64{v.c})
		if err != nil {
			return 0, nil, err
		}
		for i, predictions := range v.predictions(fits) {
			for j, row := range fits[i].tested {
				sum := &all
				if pair := pairs[i]; pair[0] != pair[1] {
					sum = &lacking[pair[0]+pair[1]-foldOf[row]] // the pair's other fold
				}
				*sum += float64((v.Y[row] - predictions[j]) * (v.Y[row] - predictions[j]))
			}
		}
		pairs, sets = pairs[:0], sets[:0]
	}
	return all, lacking, nil
}
