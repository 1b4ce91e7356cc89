package trainer

import (
	"cmp"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/trainer/ridge"
	"github.com/traitvec/traitvec/vector"
)

// A passage is what the dataset says of one text, and which groups say it. What
// a fit makes of the passage depends on the groups that the fit has.
type passage struct {
	// sources are the groups whose texts offer it as background.
	sources []int
	// movers are the edits that change it and move the trait, the most relevant first.
	movers []mover
}

type mover struct {
	group     int
	relevance float64
}

// backgroundFiles is the source that no fit lacks.
const backgroundFiles = -1

// relevance is the passage's target in the second fit, without the groups that are out.
func (p *passage) relevance(out []bool) float64 {
	for _, m := range p.movers {
		if !out[m.group] {
			return m.relevance
		}
	}
	return 0
}

// isBackground reports whether the passage has a row without the groups that are out.
func (p *passage) isBackground(out []bool) bool {
	return p.relevance(out) == 0 && slices.ContainsFunc(p.sources, func(g int) bool { return g == backgroundFiles || !out[g] })
}

// isSpare reports whether it has a row only once its movers are held out.
func (p *passage) isSpare() bool {
	return len(p.movers) > 0 && slices.ContainsFunc(p.sources, func(g int) bool {
		return !slices.ContainsFunc(p.movers, func(m mover) bool { return m.group == g })
	})
}

func (rows *design) passage(text string) *passage {
	if rows.passages[text] == nil {
		rows.passages[text] = &passage{}
	}
	return rows.passages[text]
}

// findRelevant takes a passage to concern the trait if an edit that moves the
// trait changes it. In a large edit, about two changes are taken to matter.
func (rows *design) findRelevant() {
	rows.passages = map[string]*passage{}
	for i, diff := range rows.diffs {
		for _, changed := range diff.Passages() {
			if p := rows.passage(changed.Reading()); rows.labels[i] != 0 {
				p.movers = append(p.movers, mover{rows.groupOf[i], min(1, 2/float64(diff.Changes()))})
			}
		}
	}
	for _, p := range rows.passages {
		slices.SortStableFunc(p.movers, func(a, b mover) int { return cmp.Compare(b.relevance, a.relevance) })
	}
	for pair, diff := range rows.diffs {
		for _, changed := range diff.Passages() {
			if movers := rows.passages[changed.Reading()].movers; movers != nil {
				rows.dependOn(movers[0].group, pair)
			}
		}
	}
	none := make([]bool, len(rows.groups))
	for row := range rows.diffs {
		rows.relevance = append(rows.relevance, rows.relevanceOf(row, none))
	}
}

// dependOn notes that a row may change if a group is held out, and cannot unless a group so noted is.
func (rows *design) dependOn(group, row int) {
	if group != backgroundFiles {
		rows.dependents[group] = append(rows.dependents[group], row)
	}
}

func (rows *design) relevanceOf(pair int, out []bool) float64 {
	return rows.diffs[pair].Pool(func(text string) float64 { return rows.passages[text].relevance(out) })
}

// addBackground adds, with label 0, each distinct passage of the pairs' texts
// and of the dataset's background files. One that a pair with another label
// changes is left out, or is spare if a fit without that pair would have it.
// The reader is quiet already, and would only unlearn the rules that stand
// unchanged in the pairs' texts, so it takes the background files alone.
func (rows *design) addBackground(d *dataset.Dataset) {
	var order []string
	type source struct {
		text  string
		group int
	}
	read, offered := map[source]bool{}, map[source]bool{}
	collect := func(text string, group int) {
		if read[source{text, group}] {
			return
		}
		read[source{text, group}] = true
		for _, found := range rows.rule.Split(text) {
			found.Text = found.Reading()
			p := rows.passage(found.Text)
			if p.sources == nil {
				order = append(order, found.Text)
			}
			if !offered[source{found.Text, group}] {
				offered[source{found.Text, group}], p.sources = true, append(p.sources, group)
			}
		}
	}
	for i, p := range d.Pairs {
		if rows.onReader {
			break
		}
		collect(p.Before, rows.groupOf[i])
		if p.Label == 0 {
			collect(p.After, rows.groupOf[i])
		}
	}
	for _, file := range d.Background {
		collect(file.Text, backgroundFiles)
	}
	add := func(wanted func(*passage) bool) (added int) {
		for _, text := range order {
			if p := rows.passages[text]; wanted(p) {
				if p.movers != nil {
					rows.dependOn(p.movers[0].group, len(rows.diffs))
				} else {
					rows.dependOn(slices.Min(p.sources), len(rows.diffs))
				}
				rows.diffs = append(rows.diffs, vector.PassageDiff(dataset.Passage{Text: text}))
				rows.labels, rows.relevance, rows.background = append(rows.labels, 0), append(rows.relevance, 0), append(rows.background, p)
				added++
			}
		}
		return added
	}
	add(func(p *passage) bool { return p.movers == nil })
	rows.spare = add((*passage).isSpare)
}

// without says how the design of the dataset without some groups differs from this one.
func (rows *design) without(groups []int) (change ridge.Change) {
	out := make([]bool, len(rows.groups))
	var dependents []int
	for _, group := range groups {
		out[group], dependents = true, append(dependents, rows.dependents[group]...)
	}
	slices.Sort(dependents)
	pairs := len(rows.groupOf)
	for _, row := range slices.Compact(dependents) {
		switch {
		case row < pairs && out[rows.groupOf[row]]:
		case row < pairs:
			if target := rows.relevanceOf(row, out); target != rows.relevance[row] {
				change.Second = append(change.Second, ridge.Target{Row: row, Value: target})
			}
		case row < rows.used() && !rows.background[row-pairs].isBackground(out):
			change.Removed = append(change.Removed, row)
		case row >= rows.used() && rows.background[row-pairs].isBackground(out):
			change.Added = append(change.Added, row)
		}
	}
	return change
}
