package ridge_test

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/trainer/ridge"
)

const tolerance = 1e-8

// randomProblem has a random width for 0. It may be rank-deficient, and have duplicate rows,
// unscored rows in groups, and rows that are never held out.
func randomProblem(seed uint64, n, width int) ridge.Problem {
	r := rand.New(rand.NewPCG(seed, 0))
	normal := func(rows, cols int) *mat.Dense {
		m := mat.NewDense(rows, cols, nil)
		m.Apply(func(int, int, float64) float64 { return r.NormFloat64() / math.Sqrt(float64(cols)) }, m)
		return m
	}
	if width == 0 {
		width = 1 + r.IntN(40)
	}
	rank := 1 + r.IntN(width)
	p := ridge.Problem{X: &mat.Dense{}, Y: normal(n, 1).RawMatrix().Data, Scored: n, Intercept: seed%2 == 0}
	p.X.Mul(normal(n, rank), normal(rank, width))
	for range r.IntN(4) {
		p.X.SetRow(r.IntN(n), slices.Clone(p.X.RawRowView(r.IntN(n))))
	}
	groups := n
	if seed%3 > 0 || n > 50 {
		groups, p.Scored = 3+r.IntN(3), 5+r.IntN(n-4)
	}
	p.Groups = make([][]int, groups)
	for row := range n {
		if group := r.IntN(groups); row < groups {
			p.Groups[row] = append(p.Groups[row], row)
		} else if row < p.Scored || r.IntN(2) == 0 {
			p.Groups[group] = append(p.Groups[group], row)
		}
	}
	return p
}

// refit solves the normal equations without the rows of the given groups.
func refit(t *testing.T, p ridge.Problem, alpha float64, without ...int) ridge.Model {
	t.Helper()
	n, width := p.X.Dims()
	a, b := mat.NewSymDense(width+1, nil), mat.NewVecDense(width+1, nil)
	for j := range width + 1 {
		if j < width || !p.Intercept {
			a.SetSym(j, j, alpha)
		}
	}
	for row := range n {
		if slices.ContainsFunc(without, func(g int) bool { return slices.Contains(p.Groups[g], row) }) {
			continue
		}
		x := mat.NewVecDense(width+1, append(slices.Clone(p.X.RawRowView(row)), 0))
		if p.Intercept {
			x.SetVec(width, 1)
		}
		a.SymRankOne(a, 1, x)
		b.AddScaledVec(b, p.Y[row], x)
	}
	var w mat.VecDense
	if err := w.SolveVec(a, b); err != nil {
		t.Fatal(err)
	}
	return ridge.Model{Weights: w.RawVector().Data[:width], Intercept: w.AtVec(width), Alpha: alpha}
}

func predict(p ridge.Problem, m ridge.Model, row int) float64 {
	return floats.Dot(p.X.RawRowView(row), m.Weights) + m.Intercept
}

// choose finds PRESS for each alpha by refitting, and fits the best.
func choose(t *testing.T, p ridge.Problem, alphas []float64, without ...int) (ridge.Model, []float64) {
	press := make([]float64, len(alphas))
	for i, alpha := range alphas {
		for g, rows := range p.Groups {
			if slices.Contains(without, g) {
				continue
			}
			m := refit(t, p, alpha, append([]int{g}, without...)...)
			for _, row := range rows {
				if row < p.Scored {
					press[i] += math.Pow(p.Y[row]-predict(p, m, row), 2)
				}
			}
		}
	}
	return refit(t, p, alphas[floats.MinIdx(press)], without...), press
}

func sameModel(a, b ridge.Model) bool {
	return a.Alpha == b.Alpha && math.Abs(a.Intercept-b.Intercept) < tolerance && floats.EqualApprox(a.Weights, b.Weights, tolerance)
}

func TestClosedFormsEqualRefits(t *testing.T) {
	for seed := range uint64(90) {
		n, width, alphas := 6+int(seed%13), 0, []float64{0.001, 0.1, 3}
		switch seed {
		case 29:
			n, width = 220, 115 // two blocks of pivots
		case 59, 88:
			n = 421 // tall, with groups of more rows than the width
		case 3, 6, 33, 36:
			n, width = 30, 9 // tall, with single rows
		}
		if seed%5 == 0 {
			alphas = alphas[seed%3:][:1]
		}
		p := randomProblem(seed, n, width)
		reversed := p
		reversed.Y = slices.Clone(p.Y)
		slices.Reverse(reversed.Y)
		p.Others, p.Second = [][]float64{reversed.Y}, reversed.Y
		got, err := ridge.Fit(t.Context(), p, alphas)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		want, press := choose(t, p, alphas)
		if !sameModel(got.Model, want) || !floats.EqualApprox(got.PRESS, press, tolerance) {
			t.Fatalf("seed %d: got %v with PRESS %v, want %v with %v", seed, got.Model, got.PRESS, want, press)
		}
		part, err := got.Refit(t.Context(), func(g int) bool { return g > 1 })
		if err != nil || !sameModel(part, refit(t, p, want.Alpha, 0, 1)) ||
			!floats.EqualApprox(part.Second, refit(t, reversed, want.Alpha, 0, 1).Weights, tolerance) {
			t.Fatalf("seed %d: the fit without two groups differs from a refit (%v)", seed, err)
		}
		visited := 0
		got.Without(func(g int, m ridge.Model) {
			visited++
			nested, _ := choose(t, p, alphas, g)
			if !sameModel(m, nested) {
				t.Fatalf("seed %d, without group %d: got %v, want %v", seed, g, m, nested)
			}
			if second := refit(t, reversed, nested.Alpha, g); !floats.EqualApprox(m.Second, second.Weights, tolerance) {
				t.Fatalf("seed %d, without group %d: the second target's weights differ from a refit's", seed, g)
			}
			other := refit(t, reversed, want.Alpha, g)
			for _, row := range p.Groups[g] {
				if row < p.Scored && (math.Abs(got.HeldOut[row]-predict(p, nested, row)) > tolerance ||
					math.Abs(got.Others[0][row]-predict(p, other, row)) > tolerance) {
					t.Fatalf("seed %d: row %d's held-out predictions differ from a refit's", seed, row)
				}
			}
		})
		if visited != len(p.Groups) {
			t.Fatalf("seed %d: visited %d of %d groups", seed, visited, len(p.Groups))
		}
	}
}

// Spare rows, changed targets, folds and a prediction that is not linear.
func TestChangesEqualRefits(t *testing.T) {
	alphas := []float64{0.01, 0.3, 3}
	shapes := []struct{ n, width, sparsity int }{
		{40, 30, 1}, {40, 21, 1}, {40, 50, 1}, {40, 20, 1}, // the dual
		{40, 5, 1}, {40, 19, 1}, {900, 12, 1}, {60, 29, 1}, // the primal, factored again
		{40, 19, 5}, {60, 29, 4}, {60, 29, 9}, {90, 40, 4}, // the primal, updated
	}
	for seed, shape := range shapes {
		n := shape.n
		p := randomProblem(uint64(seed), n, shape.width)
		p.Scored, p.Spare, p.Folds, p.Groups = n/4, n/2, 4, make([][]int, 7)
		for row := range p.Scored {
			p.Groups[row%7] = append(p.Groups[row%7], row)
		}
		p.Second = slices.Clone(p.Y)
		slices.Reverse(p.Second)
		p.Others = [][]float64{p.Second}
		p.Without = func(groups []int) ridge.Change {
			var c ridge.Change
			for row := 0; row < n; row += shape.sparsity {
				// Some rows change with either of two groups, and some only with both.
				if a, b := slices.Contains(groups, (row+1)%7), slices.Contains(groups, (row+2)%7); row%3 == 0 && a || row%3 == 1 && (a || b) || a && b {
					c.Second = append(c.Second, ridge.Target{Row: row, Value: p.Second[row] + 1})
					if row >= n-p.Spare {
						c.Added = append(c.Added, row)
					} else if row >= p.Scored {
						c.Removed = append(c.Removed, row)
					}
				}
			}
			return c
		}
		p.Predict = func(m ridge.Model, rows []int) (out []float64) {
			for _, row := range rows {
				out = append(out, predict(p, m, row)*math.Tanh(floats.Dot(p.X.RawRowView(row), m.Second)))
			}
			return out
		}
		truth := func(y []float64, alpha float64, groups ...int) ridge.Model {
			c, q := p.Without(groups), p
			gone := c.Removed
			for row := n - p.Spare; row < n; row++ {
				if !slices.Contains(c.Added, row) {
					gone = append(gone, row)
				}
			}
			q.Groups, groups, q.Y = append(slices.Clone(p.Groups), gone), append(slices.Clone(groups), 7), y
			m := refit(t, q, alpha, groups...)
			q.Y = slices.Clone(p.Second)
			for _, target := range c.Second {
				q.Y[target.Row] = target.Value
			}
			m.Second = refit(t, q, alpha, groups...).Weights
			return m
		}
		folds := [][]int{{0, 4}, {1, 5}, {2, 6}, {3}}
		press := func(lacking []int) []float64 {
			sums := make([]float64, len(alphas))
			for i, alpha := range alphas {
				for _, fold := range folds {
					m := truth(p.Y, alpha, slices.Concat(fold, lacking)...)
					for row := range p.Scored {
						if slices.Contains(fold, row%7) && !slices.Equal(fold, lacking) {
							sums[i] += math.Pow(p.Y[row]-p.Predict(m, []int{row})[0], 2)
						}
					}
				}
			}
			return sums
		}
		same := func(what string, got, want ridge.Model, err error) {
			if err != nil || !sameModel(got, want) || !floats.EqualApprox(got.Second, want.Second, tolerance) {
				t.Fatalf("seed %d: %s differs from a refit (%v)", seed, what, err)
			}
		}
		got, err := ridge.Fit(t.Context(), p, alphas)
		if err != nil || !floats.EqualApprox(got.PRESS, press(nil), tolerance) {
			t.Fatalf("seed %d: PRESS differs from that of refits (%v)", seed, err)
		}
		same("the model", got.Model, truth(p.Y, alphas[floats.MinIdx(got.PRESS)]), nil)
		m, err := ridge.Solve(t.Context(), p, got.Alpha)
		same("Solve", m, got.Model, err)
		m, err = got.RefitAt(t.Context(), 2, func(g int) bool { return g > 2 })
		same("RefitAt", m, truth(p.Y, 2, 0, 1, 2), err)
		got.Without(func(g int, m ridge.Model) {
			same("a held-out model", m, truth(p.Y, alphas[floats.MinIdx(press(folds[g%4]))], g), nil)
			if want := p.Predict(truth(p.Second, got.Alpha, folds[g%4]...), []int{g})[0]; math.Abs(got.Others[0][g]-want) > tolerance {
				t.Fatalf("seed %d: another target's prediction is %g, want %g", seed, got.Others[0][g], want)
			}
		})
	}
}

// Spare rows that no fit adds make a wide problem tall. The sizes cross several blocks of pivots.
func TestBothFormsAgree(t *testing.T) {
	const n, width, spare = 900, 460, 420
	wide := randomProblem(2, n, width)
	wide.Scored, wide.Spare, wide.Groups, wide.Second = 30, spare, make([][]int, 3), slices.Clone(wide.Y)
	slices.Reverse(wide.Second)
	for row := range wide.Scored {
		wide.Groups[row%3] = append(wide.Groups[row%3], row)
	}
	wide.Without = func(groups []int) (c ridge.Change) {
		for row := wide.Scored; row < n; row++ {
			if out := slices.Contains(groups, row%3); out && row < n-spare {
				c.Removed = append(c.Removed, row)
			} else if out {
				c.Added = append(c.Added, row)
			}
		}
		return c
	}
	tall := wide
	tall.X, tall.Width, tall.Spare = nil, width, spare+n
	tall.Y, tall.Second = slices.Concat(wide.Y, make([]float64, n)), slices.Concat(wide.Second, make([]float64, n))
	tall.Row = func(row int, dst []float64) { copy(dst, wide.X.RawRowView(row)) }
	a, err := ridge.Fit(t.Context(), wide, []float64{0.01, 1})
	b, tallErr := ridge.Fit(t.Context(), tall, []float64{0.01, 1})
	if err != nil || tallErr != nil {
		t.Fatal(err, tallErr)
	}
	if !sameModel(a.Model, b.Model) || !floats.EqualApprox(a.PRESS, b.PRESS, tolerance) || !floats.EqualApprox(a.HeldOut, b.HeldOut, tolerance) {
		t.Errorf("PRESS is %v in the dual, and %v in the primal", a.PRESS, b.PRESS)
	}
}

// The golden file is RidgeCV's, written by scripts/golden_ridge.py.
func TestPlainPRESSEqualsScikitLearn(t *testing.T) {
	data, err := os.ReadFile("../../testdata/golden/ridge.json")
	if err != nil {
		t.Fatal(err)
	}
	var golden struct {
		Cases []struct {
			X, Y, Weights, Predictions []float64
			Alpha, Intercept           float64
			Centered                   bool
		}
	}
	if err := json.Unmarshal(data, &golden); err != nil || len(golden.Cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for i, c := range golden.Cases {
		p := ridge.Problem{X: mat.NewDense(len(c.Y), len(c.Weights), c.X), Y: c.Y, Scored: len(c.Y), Intercept: c.Centered}
		for row := range c.Y {
			p.Groups = append(p.Groups, []int{row})
		}
		got, err := ridge.Fit(t.Context(), p, []float64{c.Alpha})
		if err != nil {
			t.Fatal(err)
		}
		if !sameModel(got.Model, ridge.Model{Weights: c.Weights, Intercept: c.Intercept, Alpha: c.Alpha}) || !floats.EqualApprox(got.HeldOut, c.Predictions, tolerance) {
			t.Errorf("case %d: predictions %v, want %v", i, got.HeldOut, c.Predictions)
		}
	}
}

func TestRefusals(t *testing.T) {
	p := ridge.Problem{X: mat.NewDense(2, 1, []float64{1, 1}), Y: []float64{1, -1}, Groups: [][]int{{0}, {1}}, Scored: 2}
	for _, alphas := range [][]float64{nil, {0}, {-1}, {math.NaN()}, {math.Inf(1)}, {1, 2}} {
		if _, err := ridge.Fit(t.Context(), p, alphas); err == nil {
			t.Errorf("alphas %v on two groups were accepted", alphas)
		}
	}
	if _, err := ridge.Fit(t.Context(), p, []float64{1e-30}); !errors.Is(err, ridge.ErrIllConditioned) {
		t.Errorf("a singular matrix gave %v", err)
	}
}
