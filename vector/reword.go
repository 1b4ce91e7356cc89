package vector

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/traitvec/traitvec/dataset"
)

// numberChanges gives each passage the number of its change, from 0. An added
// and a removed passage that have half of their words in common are one change,
// a rewording; the most alike are matched first.
func numberChanges(passages []dataset.Passage) (numbers []int, changes int) {
	// A word in more removed passages than this leads to none of them, which
	// keeps the time linear.
	const common = 64
	words := make([][]string, len(passages))
	removedWith := map[string][]int{}
	for i, p := range passages {
		words[i] = strings.FieldsFunc(strings.ToLower(p.Text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		slices.Sort(words[i])
		words[i] = slices.Compact(words[i])
		for _, word := range words[i] {
			if p.Side == dataset.Removed {
				removedWith[word] = append(removedWith[word], i)
			}
		}
	}
	type match struct {
		added, removed int
		overlap        float64
	}
	var matches []match
	for i, p := range passages {
		var candidates []int
		for _, word := range words[i] {
			if p.Side != dataset.Removed && len(removedWith[word]) <= common {
				candidates = append(candidates, removedWith[word]...)
			}
		}
		slices.Sort(candidates)
		for _, j := range slices.Compact(candidates) {
			if o := overlap(words[i], words[j]); o >= 0.5 {
				matches = append(matches, match{i, j, o})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.overlap, a.overlap) })

	numbers = slices.Repeat([]int{-1}, len(passages))
	for _, m := range matches {
		if numbers[m.added] < 0 && numbers[m.removed] < 0 {
			numbers[m.added], numbers[m.removed], changes = changes, changes, changes+1
		}
	}
	for i := range numbers {
		if numbers[i] < 0 {
			numbers[i], changes = changes, changes+1
		}
	}
	return numbers, changes
}

// overlap is Dice's coefficient of two sorted sets.
func overlap(a, b []string) float64 {
	shared := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}
