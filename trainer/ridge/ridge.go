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
package ridge

import (
	"context"
	"errors"
	"fmt"
	"math"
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
	// one, and a row in none is never held out, unless Without says so.
	Groups [][]int
	// Scored is the number of leading rows whose residuals count in PRESS.
	// Each of them must be in a group.
	Scored int
	// Intercept adds an unpenalized b.
	Intercept bool
	// Second, if set, is another target for the same rows. It is fitted wherever
	// Y is, with the same α, and has no say in choosing it but through Predict.
	Second []float64
	// Others are further targets to predict, with each fold held out, at the chosen α.
	Others [][]float64
	// Progress, if set, is told how many of the steps are done.
	Progress func(done, total int)

	// Spare is the number of trailing rows that a fit uses only if Without adds them.
	Spare int
	// Without, if set, says what else changes when some groups are held out. It is called concurrently.
	Without func(groups []int) Change
	// Predict, if set, replaces Xw + b in PRESS and for Others. It is called concurrently.
	Predict func(m Model, rows []int) []float64
	// Folds, if positive, is the most folds that PRESS holds out. The groups are
	// dealt into them in turn. Otherwise each group is a fold.
	Folds int
}

// A Change is how the problem without some groups differs, beyond their own rows.
type Change struct {
	// Removed lists rows in use that are in no group, and Added lists spare rows.
	Removed, Added []int
	// Second, if set, replaces Problem.Second.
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

	problem Problem
	gram    square // XXᵀ, in its lower triangle
	without []dual // for each group, the fit behind HeldOut
	// scratch lends the memory of M to one refit at a time, so that none needs a third square.
	scratch chan square
}

// Fit tries each positive α. It needs two groups, or three to choose among
// several α. Time grows with the cube of the rows, and memory with their square.
func Fit(ctx context.Context, p Problem, alphas []float64) (*Result, error) {
	if need := min(len(alphas), 2) + 1; p.folds() < need {
		return nil, fmt.Errorf("validation needs at least %d groups, and there are %d", need, p.folds())
	}
	if err := checkAlphas(alphas); err != nil {
		return nil, err
	}
	r := &Result{problem: p, gram: p.gram(len(p.Y)), without: make([]dual, len(p.Groups))}
	m, least := newSquare(len(p.Y)), make([]float64, p.folds())
	var best dual
	var others []dual
	for i, alpha := range alphas {
		if p.Progress != nil {
			p.Progress(i+1, len(alphas)+1)
		}
		copy(m.data, r.gram.data)
		v, err := newValidation(ctx, p, m, alpha)
		if err != nil {
			return nil, err
		}
		press, lacking, err := v.press(ctx, len(alphas) > 1)
		if err != nil {
			return nil, err
		}
		// Only one M is in memory, so whatever prefers this α so far is fitted now.
		if i == 0 || press < floats.Min(r.PRESS) {
			best = v.whole()
			if others, err = v.withoutEach(ctx, p.foldGroups(), p.Predict != nil, p.Others, v.others); err != nil {
				return nil, err
			}
		}
		r.PRESS = append(r.PRESS, press)
		for fold, groups := range p.foldGroups() {
			if i > 0 && lacking[fold] >= least[fold] {
				continue
			}
			least[fold] = lacking[fold]
			if err := r.holdOut(ctx, v, groups); err != nil {
				return nil, err
			}
		}
	}
	r.scratch = make(chan square, 1)
	r.scratch <- m
	r.Model = p.models([]dual{best})[0]
	r.collect(others)
	if p.Progress != nil {
		p.Progress(len(alphas)+1, len(alphas)+1)
	}
	return r, nil
}

// holdOut keeps, for each of the groups, the fit at this α without it alone.
func (r *Result) holdOut(ctx context.Context, v *validation, groups []int) error {
	fits, err := v.withoutEach(ctx, slices.Collect(slices.Chunk(groups, 1)), true, [][]float64{v.Y}, [][]float64{v.c})
	for i, fit := range fits {
		r.without[groups[i]] = fit
	}
	return err
}

// collect fills HeldOut, and Others from their fits for each fold.
func (r *Result) collect(others []dual) {
	p := r.problem
	r.HeldOut = make([]float64, p.Scored)
	for _, fit := range r.without {
		for i, row := range fit.tested {
			r.HeldOut[row] = fit.linear[i]
		}
	}
	for range p.Others {
		r.Others = append(r.Others, make([]float64, p.Scored))
	}
	for i, predictions := range p.predictions(others) {
		for j, row := range others[i].tested {
			r.Others[i%len(p.Others)][row] = predictions[j]
		}
	}
}

// Without calls visit, for each group in order, with the model behind that
// group's held-out predictions.
func (r *Result) Without(visit func(group int, m Model)) {
	for first := 0; first < len(r.without); first += chunk {
		for i, m := range r.problem.models(r.without[first:min(first+chunk, len(r.without))]) {
			visit(first+i, m)
		}
	}
}

func checkAlphas(alphas []float64) error {
	if len(alphas) == 0 || !(floats.Min(alphas) > 0) || math.IsInf(floats.Max(alphas), 1) {
		return errors.New("alpha must be a positive number")
	}
	return nil
}

// used is the number of rows that are not spare.
func (p *Problem) used() int { return len(p.Y) - p.Spare }

// gram returns XXᵀ for the first n rows, in its lower triangle.
func (p *Problem) gram(n int) square {
	gram, x := newSquare(n), view(p.X)
	x.Rows = n
	kernel.AddLowerProduct(gram.view(), 1, x, x.T())
	return gram
}

func (p *Problem) folds() int {
	if p.Folds > 0 {
		return min(p.Folds, len(p.Groups))
	}
	return len(p.Groups)
}

// foldGroups lists the groups of each fold.
func (p *Problem) foldGroups() [][]int {
	folds := make([][]int, p.folds())
	for group := range p.Groups {
		folds[group%len(folds)] = append(folds[group%len(folds)], group)
	}
	return folds
}

// changeFor returns all that changes without the groups. Their own rows lead the removed ones.
func (p *Problem) changeFor(groups []int) (change Change) {
	if p.Without != nil {
		change = p.Without(groups)
	}
	var own []int
	for _, group := range groups {
		own = append(own, p.Groups[group]...)
	}
	if change.Removed = append(own, change.Removed...); change.Second == nil {
		change.Second = p.Second
	}
	return change
}
