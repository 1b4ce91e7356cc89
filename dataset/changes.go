package dataset

import (
	"slices"
	"strings"
)

// Changes compares two texts as multisets of passages. It returns the added
// ones, then the removed ones, each in the order of its text. Text that was
// only moved, or broken into lines in another way, is no change.
func Changes(before, after string) []Passage { return Compare(Passages(before), Passages(after)) }

// Compare is [Changes] for texts that are already split.
func Compare(old, current []Passage) []Passage {
	// Matching the common end first puts a repeated passage at the edit's place.
	for len(old) > 0 && len(current) > 0 && old[len(old)-1].identity() == current[len(current)-1].identity() {
		old, current = old[:len(old)-1], current[:len(current)-1]
	}
	return slices.Concat(cancelRecut(surplus(current, old, Added), surplus(old, current, Removed)))
}

// surplus returns the passages of a that b lacks.
func surplus(a, b []Passage, side Side) []Passage {
	count := map[identity]int{}
	for _, p := range b {
		count[p.identity()]++
	}
	var extra []Passage
	for _, p := range a {
		id := p.identity()
		if count[id]--; count[id] < 0 {
			p.Side = side
			extra = append(extra, p)
		}
	}
	return extra
}

// cancelRecut drops each run of added passages that has the same words, in the
// same order and setting, as a run of removed ones.
func cancelRecut(added, removed []Passage) (_, _ []Passage) {
	const tries = 16
	start := func(p Passage) identity {
		word, _, _ := strings.Cut(p.Text, " ")
		return identity{p.setting(), word}
	}
	starts := map[identity][]int{}
	for j, p := range removed {
		starts[start(p)] = append(starts[start(p)], j)
	}
	for i := range added {
		first := start(added[i])
		candidates := starts[first]
		for k, j := range candidates[:min(tries, len(candidates))] {
			if a, r := sameWords(added[i:], removed[j:]); a > 0 {
				clear(added[i : i+a])
				clear(removed[j : j+r])
				starts[first] = candidates[k+1:]
				break
			}
		}
	}
	cancelled := func(p Passage) bool { return p.Text == "" }
	return slices.DeleteFunc(added, cancelled), slices.DeleteFunc(removed, cancelled)
}

// sameWords returns the fewest leading passages of a and of b that read the
// same, or zeros.
func sameWords(a, b []Passage) (i, j int) {
	const longest = 64
	var x, y string
	for i+j == 0 || x != y {
		switch {
		case x == "" && i < min(len(a), longest) && a[i].Text != "":
			x, i = a[i].Text+" ", i+1
		case y == "" && j < min(len(b), longest) && b[j].Text != "":
			y, j = b[j].Text+" ", j+1
		default:
			return 0, 0
		}
		if n := min(len(x), len(y)); x[:n] == y[:n] {
			x, y = x[n:], y[n:]
		}
	}
	return i, j
}
