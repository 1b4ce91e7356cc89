// Package ridge fits ridge regression, and validates it in closed form.
//
// [Fit] minimizes ‖y − Xw − b‖² + α‖w‖². It works with G = (XXᵀ + αI)⁻¹ and
// the dual coefficients c = Gy. Had the rows g been left out, their residuals
// would be (G_gg)⁻¹c_g, which for one row is the familiar PRESS residual. So
// one inverse for each α serves all groups, and all pairs of groups.
//
// The same identity adds rows. With A = XXᵀ + αI over the rows in use, u, and
// the spare ones, s, G = (A_uu)⁻¹ grows to
//
//	M = ⎡ G         −G A_us            ⎤
//	    ⎣ −A_su G   A_su G A_us − A_ss ⎦
//
// and a fit that removes or adds the rows T takes one solve with M_TT.
//
// With over twice as many rows as columns, it works with H = (XᵀX + αI)⁻¹
// instead. If J is diagonal, 1 for a removed row and −1 for an added one, that fit is
//
//	w − H X_Tᵀ (J − X_T H X_Tᵀ)⁻¹ (y − Xw)_T
//
// and where T is large, XᵀX is updated and factored again.
package ridge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// ErrIllConditioned means that α is too small for the data's precision.
var ErrIllConditioned = errors.New("the regression is ill-conditioned; use a larger alpha")

// A Model is a linear function.
type Model struct {
	Weights   []float64
	Intercept float64
	Alpha     float64
	// Second holds the weights for Problem.Second.
	Second []float64
}

// A Result is the model of all rows in use at the α of least PRESS, and its validation.
type Result struct {
	Model
	// PRESS is the sum of squared held-out residuals for each α.
	PRESS []float64
	// HeldOut is Xw + b for each scored row, from the other groups alone. Its α
	// was chosen without its fold, by PRESS over the others.
	HeldOut []float64
	// Others holds the held-out predictions of Problem.Others' scored rows.
	Others [][]float64

	problem *Problem
	form    form
	without []fit // for each group, the fit behind HeldOut
	// refitting is held by the one refit that may use the form's memory.
	refitting *sync.Mutex
}

// Fit tries each positive α. It needs two groups, or three to choose among several α.
// Time grows with the cube of the rows, and memory with their square, until they
// are twice the columns. From there on, both grow no faster than the rows.
func Fit(ctx context.Context, p Problem, alphas []float64) (*Result, error) {
	if need := min(len(alphas), 2) + 1; p.folds() < need {
		return nil, fmt.Errorf("validation needs at least %d groups, and there are %d", need, p.folds())
	}
	if err := checkAlphas(alphas); err != nil {
		return nil, err
	}
	r := &Result{problem: &p, form: p.form(len(p.Y)), without: make([]fit, len(p.Groups)), refitting: &sync.Mutex{}}
	least := make([]float64, p.folds())
	var best fit
	var others []fit
	for i, alpha := range alphas {
		if p.Progress != nil {
			p.Progress(i+1, len(alphas)+1)
		}
		if err := r.form.setAlpha(ctx, alpha); err != nil {
			return nil, err
		}
		press, lacking, err := r.press(ctx, len(alphas) > 1)
		if err != nil {
			return nil, err
		}
		// Only one inverse is in memory, so whatever prefers this α so far is fitted now.
		if i == 0 || press < floats.Min(r.PRESS) {
			best = r.form.whole()
			if others, err = r.form.without(ctx, p.foldGroups(), p.Predict != nil, true); err != nil {
				return nil, err
			}
		}
		r.PRESS = append(r.PRESS, press)
		var groups []int
		for fold, members := range p.foldGroups() {
			if i == 0 || lacking[fold] < least[fold] {
				least[fold], groups = lacking[fold], append(groups, members...)
			}
		}
		if err := r.holdOut(ctx, groups); err != nil {
			return nil, err
		}
	}
	r.Model = r.form.models([]fit{best})[0]
	r.collect(others)
	if p.Progress != nil {
		p.Progress(len(alphas)+1, len(alphas)+1)
	}
	return r, nil
}

// holdOut keeps, for each of the groups, the fit at this α without it alone.
func (r *Result) holdOut(ctx context.Context, all []int) error {
	for groups := range slices.Chunk(all, chunk) {
		fits, err := r.form.without(ctx, slices.Collect(slices.Chunk(groups, 1)), true, false)
		if err != nil {
			return err
		}
		for i, f := range fits {
			r.without[groups[i]] = f
		}
	}
	return nil
}

// collect fills HeldOut, and Others from their fits for each fold.
func (r *Result) collect(others []fit) {
	p := r.problem
	r.HeldOut = make([]float64, p.Scored)
	for i, predictions := range r.predictions(r.without, nil) {
		for j, row := range r.without[i].tested {
			r.HeldOut[row] = predictions[j]
		}
	}
	for range p.Others {
		r.Others = append(r.Others, make([]float64, p.Scored))
	}
	for i, predictions := range r.predictions(others, p.Predict) {
		for j, row := range others[i].tested {
			r.Others[i%len(p.Others)][row] = predictions[j]
		}
	}
}

// Without calls visit, for each group in order, with the model behind that
// group's held-out predictions.
func (r *Result) Without(visit func(group int, m Model)) {
	for first := 0; first < len(r.without); first += chunk {
		for i, m := range r.form.models(r.without[first:min(first+chunk, len(r.without))]) {
			visit(first+i, m)
		}
	}
}

// Solve returns the model that [Fit] would at one α, to rounding. It validates
// nothing, and costs one Cholesky factorization.
func Solve(ctx context.Context, p Problem, alpha float64) (Model, error) {
	if err := checkAlphas([]float64{alpha}); err != nil {
		return Model{}, err
	}
	return p.form(p.used()).solve(ctx, alpha, Change{})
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
	var dropped []int
	for group := range r.problem.Groups {
		if !keep(group) {
			dropped = append(dropped, group)
		}
	}
	change := r.problem.changeFor(dropped)
	if len(change.Removed) == r.problem.used()+len(change.Added) {
		return Model{}, errors.New("no row is kept")
	}
	r.refitting.Lock()
	defer r.refitting.Unlock()
	return r.form.solve(ctx, alpha, change)
}

func checkAlphas(alphas []float64) error {
	if len(alphas) == 0 || !(floats.Min(alphas) > 0) || math.IsInf(floats.Max(alphas), 1) {
		return errors.New("alpha must be a positive number")
	}
	return nil
}
