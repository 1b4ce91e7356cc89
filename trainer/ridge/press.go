package ridge

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A validation holds out groups at one α.
type validation struct {
	Problem
	g         square
	c, second []float64
	factors   []factor
}

func newValidation(p Problem, g square) (*validation, error) {
	v := &validation{Problem: p, g: g, c: g.times(p.Y)[0]}
	if p.Second != nil {
		v.second = g.times(p.Second)[0]
	}
	for _, rows := range p.Groups {
		f, err := factorize(nil, rows, func(i, j int) float64 { return g.row(i)[j] })
		if err != nil {
			return nil, err
		}
		v.factors = append(v.factors, f)
	}
	return v, nil
}

// predict stores a group's held-out predictions of y, whose coefficients are c.
func (v *validation) predict(out, y, c []float64, group int) {
	rows := v.Groups[group]
	for i, residual := range v.factors[group].solve(nil, c, rows) {
		if rows[i] < v.Scored {
			out[rows[i]] = y[rows[i]] - residual
		}
	}
}

func (v *validation) squares(residuals []float64, rows []int) (sum float64) {
	for i, residual := range residuals {
		if rows[i] < v.Scored {
			sum += residual * residual
		}
	}
	return sum
}

func (v *validation) press() (sum float64) {
	for group, rows := range v.Groups {
		sum += v.squares(v.factors[group].solve(nil, v.c, rows), rows)
	}
	return sum
}

func (v *validation) others() [][]float64 {
	var all [][]float64
	for i, c := range v.g.times(v.Others...) {
		out, y := make([]float64, v.Scored), v.Others[i]
		for group := range v.Groups {
			v.predict(out, y, c, group)
		}
		all = append(all, out)
	}
	return all
}

// A remainder is the problem without one group. Its inverse is G − ZZᵀ, where
// Z = G_·g L⁻ᵀ, and its coefficients c are zero on that group.
type remainder struct {
	whole   *validation
	removed int
	z, c    []float64
}

// without returns what the coefficients c, if any, would be without a group.
func (v *validation) without(group int, c []float64) []float64 {
	if c == nil {
		return nil
	}
	rows, rest := v.Groups[group], slices.Clone(c)
	for i, residual := range v.factors[group].solve(nil, c, rows) {
		floats.AddScaled(rest, -residual, v.g.row(rows[i]))
	}
	for _, row := range rows {
		rest[row] = 0
	}
	return rest
}

func (v *validation) remove(group int, c []float64) remainder {
	rows := v.Groups[group]
	r := remainder{v, group, make([]float64, v.g.n*len(rows)), c}
	for i, row := range rows {
		for j, value := range v.g.row(row) {
			r.z[j*len(rows)+i] = value
		}
	}
	return r
}

// press holds out each of the other groups in turn. It can be called once.
func (r remainder) press() (sum float64, err error) {
	v := r.whole
	size := len(v.Groups[r.removed])
	z := func(row int) []float64 { return r.z[row*size:][:size] }
	at := func(i, j int) float64 { return v.g.row(i)[j] - floats.Dot(z(i), z(j)) }
	var f factor
	var residuals []float64
	for group, rows := range v.Groups {
		if group == r.removed {
			continue
		}
		for _, row := range rows {
			v.factors[r.removed].forward(z(row))
		}
		if f, err = factorize(f, rows, at); err != nil {
			return 0, err
		}
		residuals = f.solve(residuals, r.c, rows)
		sum += v.squares(residuals, rows)
	}
	return sum, nil
}
