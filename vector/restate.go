package vector

import (
	"cmp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
)

const (
	maxWitnesses = 2
	// minLikeness is the least overlap of stems between a removed passage and a witness.
	minLikeness = 0.3
	stemLetters = 5
)

// emptyWords say nothing of what a passage is about. Whether it forbids or demands that is for the reader to say.
var emptyWords = strings.Fields(`about after all always and any are before but can does don each every for from has have into its
	may must never not only should than that the their them then there these they this when with without you your`)

// matchRestatements matches rewordings, and gives each removed passage as its
// witnesses the passages of the new text that share most of its stems, and at least two.
func matchRestatements(changed, after []dataset.Passage) matching {
	m := matchRewordings(changed, after)
	partner := map[int]string{}
	for i, p := range changed {
		if p.Side != dataset.Removed {
			partner[m.change[i]] = p.Reading()
		}
	}
	if len(partner) == len(changed) { // nothing is removed
		return m
	}
	standing := newWordIndex(len(after))
	for i, p := range after {
		standing.add(i, stems(p.Text))
	}
	for i, p := range changed {
		if p.Side != dataset.Removed {
			continue
		}
		own := stems(p.Text)
		alike := slices.DeleteFunc(standing.alike(own, minLikeness), func(l likeness) bool {
			return shared(own, standing.words[l.passage]) < min(2, len(own)) || after[l.passage].Reading() == partner[m.change[i]]
		})
		slices.SortStableFunc(alike, func(a, b likeness) int { return cmp.Compare(b.overlap, a.overlap) })
		for _, l := range alike[:min(maxWitnesses, len(alike))] {
			m.witnesses = append(m.witnesses, witness{after[l.passage].Reading(), m.change[i]})
		}
	}
	return m
}

// stems returns the sorted beginnings of a text's telling words.
func stems(text string) (out []string) {
	for _, word := range wordSet(text) {
		if letters := []rune(word); len(letters) > 2 && !slices.Contains(emptyWords, word) {
			out = append(out, strings.TrimRight(string(letters[:min(stemLetters, len(letters))]), "s"))
		}
	}
	slices.Sort(out)
	return slices.Compact(out)
}
