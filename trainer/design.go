package trainer

import (
	"cmp"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/trainer/ridge"
	"github.com/traitvec/traitvec/vector"
)

// A design is the rows of the regression: the pairs, then the background.
type design struct {
	method vector.Method
	diffs  []vector.Diff
	labels []float64
	groups [][]int
	// groupOf gives each pair's index in groups.
	groupOf []int
	// relevance is the target of the second fit, for each passage that has any.
	relevance map[string]float64
}

// shared marks a background passage that belongs to no single group.
const shared = -1

func newDesign(d *dataset.Dataset, o Options) (*design, error) {
	if err := d.CheckTrainable(); err != nil {
		return nil, err
	}
	rows := &design{method: cmp.Or(o.Method, vector.Method(d.Trait.Method), vector.Passages)}
	named := map[string]int{}
	for _, p := range d.Pairs {
		diff, err := vector.NewDiff(rows.method, p)
		if err != nil {
			return nil, err
		}
		group, known := named[p.Group]
		if !known || o.LeaveOneOut || p.Group == "" {
			group = len(rows.groups)
			named[p.Group], rows.groups = group, append(rows.groups, nil)
		}
		rows.add(diff, p.Label, group)
		rows.groupOf = append(rows.groupOf, group)
	}
	if len(rows.groups) < 3 {
		return nil, fmt.Errorf("the pairs form %d group(s), and validation needs 3: add edits to other files, name groups in a `group` column, or hold out single pairs with --cv loo", len(rows.groups))
	}
	if rows.method == vector.Passages {
		rows.findRelevant()
		rows.addBackground(d)
	}
	if len(rows.diffs) > maxRows {
		return nil, fmt.Errorf("%d pairs and %d background passages are over the limit of %d together; use fewer or shorter files", len(d.Pairs), len(rows.diffs)-len(d.Pairs), maxRows)
	}
	return rows, nil
}

func (rows *design) add(diff vector.Diff, label float64, group int) {
	if group != shared {
		rows.groups[group] = append(rows.groups[group], len(rows.diffs))
	}
	rows.diffs, rows.labels = append(rows.diffs, diff), append(rows.labels, label)
}

// findRelevant takes a passage to concern the trait if an edit that moves the
// trait changes it. In a large edit, about two changes are taken to matter.
func (rows *design) findRelevant() {
	rows.relevance = map[string]float64{}
	for i, diff := range rows.diffs {
		for _, text := range diff.Texts() {
			if rows.labels[i] != 0 {
				rows.relevance[text] = max(rows.relevance[text], min(1, 2/float64(diff.Changes())))
			}
		}
	}
}

// problem returns the regression. The diffs must be embedded.
func (rows *design) problem(width int) ridge.Problem {
	p := ridge.Problem{
		X: mat.NewDense(len(rows.diffs), width, nil), Y: rows.labels,
		Groups: rows.groups, Scored: len(rows.groupOf), Intercept: rows.method == vector.Paper,
	}
	for i, diff := range rows.diffs {
		diff.Vector(p.X.RawRowView(i))
		if rows.method == vector.Passages {
			p.Second = append(p.Second, diff.Pool(func(text string) float64 { return rows.relevance[text] }))
		}
	}
	return p
}

// addBackground adds, with label 0, each distinct passage of the pairs' texts
// and of the dataset's background files, unless a pair with another label
// changes it. A passage is held out with a group if it came from that group alone.
func (rows *design) addBackground(d *dataset.Dataset) {
	var order []string
	type source struct {
		text  string
		group int
	}
	owner, read := map[string]int{}, map[source]bool{}
	collect := func(text string, group int) {
		if read[source{text, group}] {
			return
		}
		read[source{text, group}] = true
		for _, p := range dataset.Passages(text) {
			if rows.relevance[p.Text] > 0 {
				continue
			}
			if first, seen := owner[p.Text]; !seen {
				owner[p.Text], order = group, append(order, p.Text)
			} else if first != group {
				owner[p.Text] = shared
			}
		}
	}
	for i, p := range d.Pairs {
		collect(p.Before, rows.groupOf[i])
		if p.Label == 0 {
			collect(p.After, rows.groupOf[i])
		}
	}
	for _, file := range d.Background {
		collect(file.Text, shared)
	}
	for _, text := range order {
		rows.add(vector.PassageDiff(dataset.Passage{Text: text}), 0, owner[text])
	}
}
