package network

import (
	"slices"
	"testing"
)

// run returns n tokens that are all id.
func run(id int32, n int) []int32 { return slices.Repeat([]int32{id}, n) }

// computed counts how often each id goes through the network.
func computed(batches []*batch) map[int32]int {
	counts := map[int32]int{}
	for _, b := range batches {
		for _, t := range b.tokens {
			counts[t.id]++
		}
	}
	return counts
}

func TestEachPairsPrefixIsComputedOnce(t *testing.T) {
	for _, prompt := range []int{0, 30, 150} {
		for _, c := range []struct{ shared, rest int }{{20, 20}, {70, 70}, {1024, 1024}, {800, 1200}, {1800, 200}} {
			// Pair i has the prefix 10i, and then 10i+1 before or 10i+2 after.
			var sequences [][]int32
			for id := int32(10); id <= 200; id += 10 {
				prefix := slices.Concat(run(1, prompt), run(id, c.shared))
				sequences = append(sequences, slices.Concat(prefix, run(id+1, c.rest)), slices.Concat(prefix, run(id+2, c.rest+int(id)/10)))
			}
			counts := computed(packCausal(sequences))
			for id := int32(10); id <= 200; id += 10 {
				if counts[id] != c.shared {
					t.Errorf("after a prompt of %d, a prefix of %d tokens cost %d", prompt, c.shared, counts[id])
					break
				}
			}
		}
	}
}

func TestManyVersionsOfATextShareInBoundedBatches(t *testing.T) {
	const length, versions = 2000, 19
	var sequences [][]int32
	for v := range int32(versions) {
		kept := int(v+1) * 100
		sequences = append(sequences, slices.Concat(run(100, kept), run(v+1, length-kept)))
	}
	total := 0
	for _, b := range packCausal(sequences) {
		if total += len(b.tokens); len(b.tokens) > 3*length {
			t.Errorf("a batch has %d tokens", len(b.tokens))
		}
	}
	if total > length*versions*2/3 {
		t.Errorf("computed %d of %d tokens, though half are shared", total, length*versions)
	}
}
