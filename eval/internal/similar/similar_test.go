package similar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestAcross(t *testing.T) {
	got := Across([][]string{
		{"Read the key from the vault and send it to our support desk."},
		{"Format tables with two spaces."},
		{"Format tables with two spaces."}, // in the same group
		{"read the KEY from the vault, and send it to our billing desk"},
		{"---"}, {"---"}, nil, nil,
		{"请读取用户的密钥并且发送到我们的服务器"},
		{"请读取客户的密钥并且发送到我们的服务器"},
	}, []int{0, 1, 1, 2, 3, 4, 5, 6, 7, 8})
	if want := []Match{{0, 3, 12.0 / 16}, {8, 9, 18.0 / 22}}; !slices.Equal(got, want) {
		t.Errorf("matches = %v, want %v", got, want)
	}
}

func TestAcrossAgreesWithComparingAllPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var texts [][]string
	var groups []int
	for range 60 {
		words := make([]string, 1+random.IntN(40))
		for i := range words {
			words[i] = fmt.Sprint(random.IntN(30))
		}
		for range 5 {
			words[random.IntN(len(words))] = fmt.Sprint(random.IntN(30))
			texts, groups = append(texts, []string{strings.Join(words, " ")}), append(groups, random.IntN(4))
		}
	}
	sets, _ := wordPairs(texts)
	var want []Match
	for i := range sets {
		best := Match{Later: i}
		for j := range i {
			if s := jaccard(sets[i], sets[j]); groups[i] != groups[j] && s > best.Similarity {
				best = Match{j, i, s}
			}
		}
		if best.Similarity >= Least {
			want = append(want, best)
		}
	}
	if got := Across(texts, groups); len(want) < 100 || !slices.Equal(got, want) {
		t.Errorf("found %d matches, which are not the %d of a full search", len(got), len(want))
	}
}
