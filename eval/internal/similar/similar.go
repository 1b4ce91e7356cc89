// Package similar finds texts that are nearly the same, in about linear time.
package similar

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	// Least is the similarity from which two texts match. One other word in a
	// sentence of eleven is about this alike.
	Least = 0.7
	// tries is the most comparisons that one text gets. It takes hundreds of
	// texts from one template to reach it, and then a match can be missed.
	tries = 200
)

// word takes each character as a word in the scripts that have no spaces.
var word = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\pP\pS\pZ\pC\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+`)

// A Match is two texts, by index.
type Match struct {
	Earlier, Later int
	// Similarity is the Jaccard index of their pairs of neighbouring words,
	// without regard to case or punctuation.
	Similarity float64
}

// Across returns, for each text that has one, its best match among the earlier
// texts of other groups. Text i is a list of passages, and is in groups[i].
//
// It filters by prefix: sets that match share one of the rarest 1 − Least of their members.
func Across(texts [][]string, groups []int) []Match {
	sets, holders := wordPairs(texts)
	index := map[int][]int{}
	var matches []Match
	for i, set := range sets {
		slices.SortFunc(set, func(a, b int) int { return cmp.Or(holders[a]-holders[b], a-b) })
		var candidates []int
		for _, pair := range set[:min(len(set), len(set)-int(Least*float64(len(set)))+1)] {
			if holders[pair] > 1 {
				earlier := index[pair]
				candidates = append(candidates, earlier[:min(len(earlier), tries-len(candidates))]...)
				index[pair] = append(earlier, i)
			}
		}
		slices.Sort(set)
		slices.Sort(candidates)
		best := Match{Later: i}
		for _, j := range slices.Compact(candidates) {
			if groups[j] == groups[i] {
				continue
			}
			if s := jaccard(set, sets[j]); s > best.Similarity {
				best.Earlier, best.Similarity = j, s
			}
		}
		if best.Similarity >= Least {
			matches = append(matches, best)
		}
	}
	return matches
}

// wordPairs numbers the pairs of neighbouring words, with an empty word at each
// end of a passage. It returns each text's set, and how many sets hold each pair.
func wordPairs(texts [][]string) (sets [][]int, holders []int) {
	numbers := map[[2]string]int{}
	for _, passages := range texts {
		var set []int
		for _, passage := range passages {
			words := word.FindAllString(strings.ToLower(passage), -1)
			if len(words) == 0 {
				continue
			}
			previous := ""
			for _, w := range append(words, "") {
				number, seen := numbers[[2]string{previous, w}]
				if !seen {
					number, holders = len(holders), append(holders, 0)
					numbers[[2]string{previous, w}] = number
				}
				set, previous = append(set, number), w
			}
		}
		slices.Sort(set)
		set = slices.Compact(set)
		for _, number := range set {
			holders[number]++
		}
		sets = append(sets, set)
	}
	return sets, holders
}

// jaccard returns |a ∩ b| / |a ∪ b| for two sorted sets that are not empty.
func jaccard(a, b []int) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}
