package dataset

import (
	"cmp"
	"fmt"
	"strings"
)

// assignGroups gives a group to each pair that states none. Pairs are in one
// group when a chain of shared texts or base files links them; a blank text
// links nothing. bases[i] is the base file of pairs[i], or nil.
func assignGroups(pairs []Pair, bases []*textFile) {
	sets := make(disjointSets, len(pairs))
	firstUser := map[any]int{} // of a text or a base file
	link := func(i int, shared any) {
		if j, seen := firstUser[shared]; seen {
			sets.join(i, j)
		} else {
			firstUser[shared] = i
		}
	}
	taken := map[string]bool{}
	for i, p := range pairs {
		sets[i] = i
		taken[p.Group] = true
		texts := []string{p.Before, p.After}
		if base := bases[i]; base != nil {
			link(i, base)
			texts = append(texts, base.text)
		}
		for _, text := range texts {
			if strings.TrimSpace(text) != "" {
				link(i, text)
			}
		}
	}

	baseNames := map[int]string{}
	for i, base := range bases {
		if root := sets.find(i); base != nil && baseNames[root] == "" {
			baseNames[root] = base.name
		}
	}
	names := map[int]string{}
	for i := range pairs {
		if pairs[i].Group != "" {
			continue
		}
		root := sets.find(i)
		if names[root] == "" {
			// A name that happens to be in use must not merge two groups.
			wanted := cmp.Or(baseNames[root], pairs[i].ID)
			name := wanted
			for n := 2; taken[name]; n++ {
				name = fmt.Sprintf("%s (%d)", wanted, n)
			}
			names[root], taken[name] = name, true
		}
		pairs[i].Group = names[root]
	}
}

// disjointSets is a union-find forest: each element holds its parent.
type disjointSets []int

func (s disjointSets) find(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s disjointSets) join(i, j int) { s[s.find(i)] = s.find(j) }
