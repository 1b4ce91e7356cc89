package ridge

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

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

	// Row, if set, replaces X, so that a tall one is never in memory. It stores
	// the Width values of a row in dst, and is called concurrently.
	Row   func(row int, dst []float64)
	Width int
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
	// Second lists the values of Problem.Second that differ, in the order of their rows.
	Second []Target
}

// A Target is one row's value.
type Target struct {
	Row   int
	Value float64
}

// toggled is T: the removed rows, and then the added ones.
func (c Change) toggled() []int { return slices.Concat(c.Removed, c.Added) }

// Bytes estimates the memory that [Fit] takes, or [Solve] if nothing is to be
// validated. Of Y and Others it reads only the lengths, and it reads no row.
func (p *Problem) Bytes(validated bool) int64 {
	const blocks = 1024 // the rows or columns that products work on at a time
	n, width, folds := float64(len(p.Y)), float64(p.width()), float64(p.folds())
	kept := 2 * float64(len(p.Groups)+len(p.Others)*p.folds()) // the coefficients of each group, and of each fold's Others
	values := n*(n+width) + blocks*(n+width)
	switch {
	case p.isPrimal() && validated: // XᵀX, its inverse, its part for each fold, the workers' squares, and the lifted rows
		values = width * (width*(2+folds+2*float64(p.workers())) + 2*liftedRows + kept + blocks)
	case p.isPrimal():
		values = width * (2*width + blocks)
	case validated: // the inverse, and the folds' parts of it
		values += n * (1.5*n + kept)
	}
	return int64(8 * values)
}

// isPrimal reports whether the problem is tall enough for the primal to be the quicker form.
func (p *Problem) isPrimal() bool { return len(p.Y) > 2*p.width() }

// form prepares for fits that use no row past the first n.
func (p *Problem) form(n int) form {
	if p.isPrimal() {
		return newPrimal(p)
	}
	return newDual(p, n)
}

func (p *Problem) width() int {
	if p.X == nil {
		return p.Width
	}
	return p.X.RawMatrix().Cols
}

func (p *Problem) read(row int, dst []float64) {
	if p.Row != nil {
		p.Row(row, dst)
	} else {
		copy(dst, p.X.RawRowView(row))
	}
}

// used is the number of rows that are not spare.
func (p *Problem) used() int { return len(p.Y) - p.Spare }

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

func (p *Problem) scoredRows(groups []int) (rows []int) {
	for _, group := range groups {
		for _, row := range p.Groups[group] {
			if row < p.Scored {
				rows = append(rows, row)
			}
		}
	}
	return rows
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
	change.Removed = append(own, change.Removed...)
	return change
}

// rowsAfter lists, in order, the rows that a fit uses after a change.
func (p *Problem) rowsAfter(change Change) (rows []int) {
	toggled := make([]bool, len(p.Y))
	for _, row := range change.toggled() {
		toggled[row] = true
	}
	for row := range p.Y {
		if used := row < p.used(); used != toggled[row] {
			rows = append(rows, row)
		}
	}
	return rows
}
