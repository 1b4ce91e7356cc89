package ridge

import (
	"context"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A form is one of the two ways to solve a problem. They agree to rounding.
type form interface {
	// setAlpha does the work that whole and without share.
	setAlpha(ctx context.Context, alpha float64) error
	// whole returns the fit that holds out nothing.
	whole() fit
	// without fits Y, or each of Others, without each set of groups. The fits of one
	// set are adjacent. Unless weights are wanted, they may be good for linear predictions only.
	without(ctx context.Context, sets [][]int, weights, others bool) ([]fit, error)
	// solve fits once, at any α. It may undo setAlpha.
	solve(ctx context.Context, alpha float64, change Change) (Model, error)
	models(fits []fit) []Model
}

// A fit is a solution for the target y, in its form's own coefficients.
type fit struct {
	alpha                   float64
	y, coefficients, second []float64
	// anchor is any row that a dual's fit used. Its residual is αc, which gives the intercept.
	anchor int
	// tested lists the scored rows that were held out. If the form has Xw + b for them, that is linear.
	tested []int
	linear []float64
}

// chunk is how many fits are turned into models at a time.
const chunk = 256

// each returns, in order, the fits of jobs that run on at most so many workers.
func each(workers, jobs int, do func(job int) ([]fit, error)) ([]fit, error) {
	fits, errs := make([][]fit, jobs), make([]error, jobs)
	kernel.Parallel(min(runtime.GOMAXPROCS(0), max(1, workers)), jobs, func(_, i int) { fits[i], errs[i] = do(i) })
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(fits...), nil
}

// predictions returns what each fit predicts for the rows that it tests. A nil predict stands for Xw + b.
func (r *Result) predictions(fits []fit, predict func(Model, []int) []float64) [][]float64 {
	all := make([][]float64, len(fits))
	if predict == nil && !r.problem.isPrimal() {
		for i, f := range fits {
			all[i] = f.linear
		}
		return all
	} else if predict == nil {
		predict = r.problem.linear
	}
	for first := 0; first < len(fits); first += chunk {
		models := r.form.models(fits[first:min(first+chunk, len(fits))])
		kernel.Parallel(runtime.GOMAXPROCS(0), len(models), func(_, i int) { all[first+i] = predict(models[i], fits[first+i].tested) })
	}
	return all
}

func (p *Problem) linear(m Model, rows []int) []float64 {
	x, out := make([]float64, p.width()), make([]float64, len(rows))
	for i, row := range rows {
		p.read(row, x)
		out[i] = floats.Dot(x, m.Weights) + m.Intercept
	}
	return out
}

// press returns the squared error of predicting each fold from the others. If
// nested, it also returns, for each fold, what that would be if the fold did not exist.
func (r *Result) press(ctx context.Context, nested bool) (all float64, lacking []float64, _ error) {
	p := r.problem
	folds, foldOf := p.foldGroups(), make([]int, p.Scored)
	for fold, groups := range folds {
		for _, row := range p.scoredRows(groups) {
			foldOf[row] = fold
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
		fits, err := r.form.without(ctx, sets, p.Predict != nil, false)
		if err != nil {
			return 0, nil, err
		}
		for i, predictions := range r.predictions(fits, p.Predict) {
			for j, row := range fits[i].tested {
				sum := &all
				if pair := pairs[i]; pair[0] != pair[1] {
					sum = &lacking[pair[0]+pair[1]-foldOf[row]] // the pair's other fold
				}
				*sum += float64((p.Y[row] - predictions[j]) * (p.Y[row] - predictions[j]))
			}
		}
		pairs, sets = pairs[:0], sets[:0]
	}
	return all, lacking, nil
}
