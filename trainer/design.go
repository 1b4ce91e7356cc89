package trainer

import (
	"cmp"
	"fmt"
	"math"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/trainer/ridge"
	"github.com/traitvec/traitvec/vector"
)

// A design is the rows of the regression: the pairs, then the background, then
// the spare background, which only fits that lack some groups have.
type design struct {
	method vector.Method
	rule   vector.Rule
	// onReader is set if the embedder is to judge a claim. The prior follows once the diffs are embedded.
	onReader bool
	prior    *prior
	diffs    []vector.Diff
	// labels and relevance are each row's two targets. Paper has no relevance.
	labels, relevance []float64
	// groups lists each group's pairs, and groupOf gives each pair's group.
	groups  [][]int
	groupOf []int

	passages map[string]*passage
	// background has a passage for each row after the pairs, of which the last are spare.
	background []*passage
	spare      int
	// dependents lists, for each group, rows that may change when it is held out.
	dependents [][]int
}

// maxRows bounds the pairs and background passages together.
const maxRows = 1_000_000

// minGroups is the fewest groups with which alpha can be chosen without the one that is held out.
const minGroups = 3

// newDesign takes any number of pairs if the reader is to judge the claim, since its own direction is a vector already.
func newDesign(d *dataset.Dataset, o Options, onReader bool) (*design, error) {
	rows := &design{method: cmp.Or(o.Method, vector.Method(d.Trait.Method), vector.Passages)}
	if rows.onReader = onReader && rows.method == vector.Passages; rows.onReader {
		rows.rule = vector.ReaderRule()
	} else if err := d.CheckTrainable(); err != nil {
		return nil, err
	} else {
		rows.rule = vector.RuleFor(rows.method)
	}
	cutter := rows.vector(ridge.Model{})
	named := map[string]int{}
	for i, p := range d.Pairs {
		diff, err := cutter.NewDiff(p)
		if err != nil {
			return nil, err
		}
		group, known := named[p.Group]
		if !known || o.LeaveOneOut || p.Group == "" {
			group = len(rows.groups)
			named[p.Group], rows.groups = group, append(rows.groups, nil)
		}
		rows.diffs, rows.labels = append(rows.diffs, diff), append(rows.labels, p.Label)
		rows.groups[group], rows.groupOf = append(rows.groups[group], i), append(rows.groupOf, group)
	}
	if len(rows.groups) < minGroups && !rows.onReader {
		return nil, fmt.Errorf("the pairs form %d group(s), and validation needs 3: add edits to other files, name groups in a `group` column, or hold out single pairs with --cv loo", len(rows.groups))
	}
	if rows.dependents = make([][]int, len(rows.groups)); rows.method == vector.Passages {
		rows.findRelevant()
		rows.addBackground(d)
	}
	if rows.used() > maxRows {
		return nil, fmt.Errorf("%d pairs and %d background passages are over the limit of %d together; use fewer or shorter files", len(d.Pairs), rows.used()-len(d.Pairs), maxRows)
	}
	return rows, nil
}

// used is the number of rows in the fit of all groups.
func (rows *design) used() int { return len(rows.diffs) - rows.spare }

// folds is how many folds choose alpha. Each pair of folds costs a set of
// weights, whose time grows with the rows, so a small dataset can afford one for each group.
func (rows *design) folds() int {
	return min(len(rows.groups), max(10, int(1000/math.Sqrt(float64(max(1, rows.used()))))))
}

// memory estimates the bytes that a fit takes beyond the embeddings.
func (rows *design) memory(width int, validated bool) int64 {
	const rest = 64 << 20
	p, targets := rows.shape(width), 4
	if validated {
		p.Others, targets = make([][]float64, shuffleRuns), 4*shuffleRuns
	}
	return p.Bytes(validated) + int64(8*targets*len(rows.diffs)) + rest
}

// shape returns what is known of the regression before the diffs are embedded.
func (rows *design) shape(width int) ridge.Problem {
	return ridge.Problem{
		Width: width, Y: rows.labels, Second: rows.relevance, Intercept: rows.method == vector.Paper,
		Groups: rows.groups, Scored: len(rows.groupOf), Folds: rows.folds(), Spare: rows.spare, Without: rows.without,
	}
}

// problem returns the regression. The diffs must be embedded.
func (rows *design) problem(width int, shuffled [][]float64) ridge.Problem {
	p := rows.shape(width)
	p.Row, p.Predict, p.Others = func(row int, dst []float64) { rows.diffs[row].Vector(dst) }, rows.scores, shuffled
	if rows.prior != nil {
		rows.prior.around(&p)
	}
	return p
}

// vector turns a model into a vector that can score. Every fit passes through here.
func (rows *design) vector(m ridge.Model) *vector.Vector {
	narrow := func(weights []float64) []float32 {
		if weights == nil {
			return nil
		}
		out := make([]float32, len(weights))
		for i, w := range weights {
			out[i] = float32(w)
		}
		return out
	}
	if p := rows.prior; p != nil {
		m.Weights, m.Second = plus(p.rise, m.Weights), plus(p.relevance, m.Second)
	}
	return &vector.Vector{
		FormatVersion: vector.FormatVersion, Method: rows.method, Rule: rows.rule,
		Alpha: m.Alpha, Intercept: m.Intercept, Weights: narrow(m.Weights), Flag: vector.Flag{Relevance: narrow(m.Second)},
	}
}

// scores returns the score that a model's vector gives each of the pairs.
func (rows *design) scores(m ridge.Model, pairs []int) []float64 {
	v, scores := rows.vector(m), make([]float64, len(pairs))
	for i, pair := range pairs {
		scores[i] = v.Apply(rows.diffs[pair]).Score
	}
	return scores
}
