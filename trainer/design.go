package trainer

import (
	"cmp"
	"fmt"

	"github.com/traitvec/traitvec/dataset"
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

// addBackground adds, with label 0, each distinct passage of the pairs' texts
// that no pair changes, and of the dataset's background files. A passage is
// held out with a group if it came from that group alone.
func (rows *design) addBackground(d *dataset.Dataset) {
	changed := map[string]bool{}
	for _, diff := range rows.diffs {
		for _, text := range diff.Texts() {
			changed[text] = true
		}
	}
	var order []string
	owner := map[string]int{}
	collect := func(text string, group int) {
		for _, p := range dataset.Passages(text) {
			if changed[p.Text] {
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
	}
	for _, file := range d.Background {
		collect(file.Text, shared)
	}
	for _, text := range order {
		rows.add(vector.PassageDiff(dataset.Passage{Text: text}), 0, owner[text])
	}
}
