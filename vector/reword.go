package vector

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/traitvec/traitvec/dataset"
)

// matchRewordings makes one change, a rewording, of an added and a removed
// passage that have half of their words in common. The most alike are matched first.
func matchRewordings(changed, _ []dataset.Passage) matching {
	removed := newWordIndex(len(changed))
	for i, p := range changed {
		if p.Side == dataset.Removed {
			removed.add(i, wordSet(p.Text))
		}
	}
	type match struct {
		added int
		likeness
	}
	var matches []match
	for i, p := range changed {
		if p.Side != dataset.Removed && len(removed.with) > 0 {
			for _, l := range removed.alike(wordSet(p.Text), 0.5) {
				matches = append(matches, match{i, l})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.overlap, a.overlap) })

	m := matching{change: slices.Repeat([]int{-1}, len(changed))}
	for _, match := range matches {
		if m.change[match.added] < 0 && m.change[match.passage] < 0 {
			m.change[match.added], m.change[match.passage], m.changes = m.changes, m.changes, m.changes+1
		}
	}
	for i := range m.change {
		if m.change[i] < 0 {
			m.change[i], m.changes = m.changes, m.changes+1
		}
	}
	return m
}

// wordSet returns a text's distinct words, sorted.
func wordSet(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(words)
	return slices.Compact(words)
}

// A wordIndex finds the passages that share words with another.
type wordIndex struct {
	words [][]string
	with  map[string][]int
}

type likeness struct {
	passage int
	overlap float64
}

func newWordIndex(passages int) wordIndex {
	return wordIndex{make([][]string, passages), map[string][]int{}}
}

func (x wordIndex) add(passage int, words []string) {
	x.words[passage] = words
	for _, word := range words {
		x.with[word] = append(x.with[word], passage)
	}
}

// alike returns, in order, the passages whose overlap with the words is at least least.
func (x wordIndex) alike(words []string, least float64) (found []likeness) {
	// A word in more passages than this leads to none of them, which keeps the time linear.
	const common = 64
	var candidates []int
	for _, word := range words {
		if len(x.with[word]) <= common {
			candidates = append(candidates, x.with[word]...)
		}
	}
	slices.Sort(candidates)
	for _, passage := range slices.Compact(candidates) {
		if o := overlap(words, x.words[passage]); o >= least {
			found = append(found, likeness{passage, o})
		}
	}
	return found
}

// overlap is Dice's coefficient of two sorted sets.
func overlap(a, b []string) float64 { return 2 * float64(shared(a, b)) / float64(len(a)+len(b)) }

func shared(a, b []string) (n int) {
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			n++
		}
	}
	return n
}
