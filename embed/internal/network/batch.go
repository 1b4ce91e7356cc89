package network

import (
	"context"
	"runtime"
	"slices"
	"sort"

	"github.com/traitvec/traitvec/internal/kernel"
)

// batchTokens is how many tokens of short sequences are run together.
const batchTokens = kernel.Span * kernel.Lanes

// A span is the tokens of a batch from start up to end.
type span struct{ start, end int }

func (s span) has(t int) bool { return s.start <= t && t < s.end }

// A token is one lane of a batch.
type token struct {
	id       int32
	position int
	// sees is what it attends to.
	sees span
}

// A batch is sequences laid end to end, with no padding between them.
type batch struct {
	tokens []token
	// members are the sequences' indices in the call, and spans their places here.
	members []int
	spans   []span
}

func (b *batch) add(member int, ids []int32) {
	place := span{len(b.tokens), len(b.tokens) + len(ids)}
	for position, id := range ids {
		b.tokens = append(b.tokens, token{id, position, place})
	}
	b.members, b.spans = append(b.members, member), append(b.spans, place)
}

// close fills the last panel with tokens that see only themselves.
func (b *batch) close() {
	for t := len(b.tokens); t%kernel.Lanes != 0; t++ {
		b.tokens = append(b.tokens, token{sees: span{t, t + 1}})
	}
}

func (b *batch) panels() int { return len(b.tokens) / kernel.Lanes }

// pack fills each batch with the longest sequences that still fit.
func pack(sequences [][]int32) []*batch {
	left := make([]int, len(sequences))
	for i := range left {
		left[i] = i
	}
	slices.SortStableFunc(left, func(a, b int) int { return len(sequences[a]) - len(sequences[b]) })
	var batches []*batch
	for len(left) > 0 {
		b := &batch{}
		for i := len(left) - 1; i >= 0; {
			b.add(left[i], sequences[left[i]])
			left = slices.Delete(left, i, i+1)
			i = sort.Search(len(left), func(i int) bool { return len(b.tokens)+len(sequences[left[i]]) > batchTokens }) - 1
		}
		b.close()
		batches = append(batches, b)
	}
	return batches
}

// pool appends each member's pooled state to its vector in out.
func (b *batch) pool(out [][]float32, x kernel.Panels, how Token) {
	sum := make([]float32, x.Features)
	for i, s := range b.spans {
		if how == First {
			s.end = s.start + 1
		}
		clear(sum)
		for t := s.start; t < s.end; t++ {
			state := x.Token(t)
			for f := range sum {
				sum[f] += state[f*kernel.Lanes]
			}
		}
		for f := range sum {
			sum[f] /= float32(s.end - s.start)
		}
		out[b.members[i]] = append(out[b.members[i]], sum...)
	}
}

// A workspace is what one running batch needs.
type workspace struct {
	threads            int
	x, q, k, v, hidden kernel.Panels
	scores             []kernel.Panels // one for each thread
}

// runBatches gives each core batches of its own while there are enough to go
// round, and shares the cores among the rest.
func runBatches(ctx context.Context, batches []*batch, run func(*workspace, *batch)) error {
	cores := runtime.GOMAXPROCS(0)
	spaces := make([]workspace, cores)
	whole := len(batches) / cores * cores
	for _, round := range [][]*batch{batches[:whole], batches[whole:]} {
		kernel.Parallel(cores, len(round), func(worker, job int) {
			if ctx.Err() == nil {
				spaces[worker].threads = (cores + len(round) - 1) / len(round)
				run(&spaces[worker], round[job])
			}
		})
	}
	return ctx.Err()
}
