package ridge

import (
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/internal/kernel"
)

// moments are all that a primal fit needs of some rows. They add and subtract as the rows do.
type moments struct {
	gram square        // XᵀX, in its lower triangle
	sums kernel.Matrix // a row yᵀX for each target
}

func (p *primal) noMoments() moments {
	return moments{newSquare(p.columns), newMatrix(len(p.targets), p.columns)}
}

func (m moments) add(other moments) {
	floats.Add(m.gram.data, other.gram.data)
	floats.Add(m.sums.Data, other.sums.Data)
}

func (m moments) clone() moments {
	m.gram.data, m.sums.Data = slices.Clone(m.gram.data), slices.Clone(m.sums.Data)
	return m
}

// addRows adds rows to the moments, or with a sign of −1 takes them away.
func (p *primal) addRows(m moments, sign float64, all []int) {
	const (
		atOnce = 808 // no power of two, which would make the columns collide in the cache
		line   = 8   // the values in a line of the cache, which one worker fills
	)
	xt, y := newMatrix(p.columns, min(atOnce, len(all))), newMatrix(len(p.targets), min(atOnce, len(all)))
	buffers := newMatrix(runtime.GOMAXPROCS(0), p.columns)
	for rows := range slices.Chunk(all, atOnce) {
		xt.Cols, y.Cols = len(rows), len(rows)
		kernel.Parallel(buffers.Rows, (len(rows)+line-1)/line, func(worker, job int) {
			x := rowOf(buffers, worker)
			for i := job * line; i < min(job*line+line, len(rows)); i++ {
				p.readColumns(rows[i], x)
				for j, value := range x {
					xt.Data[j*xt.RowStride+i] = value
				}
				for j, target := range p.targets {
					y.Data[j*y.RowStride+i] = target[rows[i]]
				}
			}
		})
		kernel.AddLowerProduct(m.gram.view(), sign, xt, xt.T())
		kernel.AddProduct(m.sums, sign, y, xt.T())
	}
}

// momentsAfter returns the moments of the rows that a fit uses after the change
// that holding out the groups makes. It starts from whatever is nearest: nothing, or
// all rows less the folds that the groups fill. The groups may be nil.
func (p *primal) momentsAfter(groups []int, change Change) moments {
	// missing is how often each row has yet to be added.
	missing, left := make([]int8, len(p.Y)), len(change.Removed)+len(change.Added)
	count := func(c Change, sign int8) {
		for _, row := range c.Removed {
			missing[row] -= sign
		}
		for _, row := range c.Added {
			missing[row] += sign
		}
	}
	count(change, 1)
	m, folds := p.all.clone(), p.filledFolds(groups)
	if folds == nil && p.used()-len(change.Removed)+len(change.Added) < left {
		clear(m.gram.data)
		clear(m.sums.Data)
		for row := range p.used() {
			missing[row]++
		}
	}
	for _, fold := range folds {
		without := p.withoutFold[fold]()
		m.add(without.difference)
		count(without.change, -1)
	}
	var more, fewer []int
	for row, n := range missing {
		for ; n > 0; n-- {
			more = append(more, row)
		}
		for ; n < 0; n++ {
			fewer = append(fewer, row)
		}
	}
	p.addRows(m, 1, more)
	p.addRows(m, -1, fewer)
	if len(change.Second) > 0 {
		rows, x := p.rowsAfter(change), make([]float64, p.columns)
		for _, t := range change.Second {
			if _, used := slices.BinarySearch(rows, t.Row); used {
				p.readColumns(t.Row, x)
				floats.AddScaled(rowOf(m.sums, p.secondTarget()), t.Value-p.Second[t.Row], x)
			}
		}
	}
	return m
}

// A foldChange is what holding out a fold changes, and the difference that this makes to the moments.
type foldChange struct {
	change     Change
	difference moments
}

func (p *primal) foldChange(groups []int) foldChange {
	f := foldChange{p.changeFor(groups), p.noMoments()}
	p.addRows(f.difference, -1, f.change.Removed)
	p.addRows(f.difference, 1, f.change.Added)
	return f
}

// filledFolds lists, in order, the folds of which every group is given.
func (p *primal) filledFolds(groups []int) (folds []int) {
	n, given := p.folds(), map[int]int{}
	for _, group := range groups {
		fold := group % n
		if given[fold]++; given[fold] == (len(p.Groups)-fold+n-1)/n {
			folds = append(folds, fold)
		}
	}
	slices.Sort(folds)
	return folds
}
