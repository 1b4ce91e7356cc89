package network

import (
	"context"
	"runtime"
	"slices"
	"sort"

	"github.com/traitvec/traitvec/internal/kernel"
)

const (
	// batchTokens is how many tokens of short sequences are run together.
	batchTokens = kernel.Span * kernel.Lanes
	// tiledTokens is that for an encoder on AMX, whose states must stay in the second-level cache.
	tiledTokens = 4 * kernel.Lanes
)

// A span is the tokens of a batch from start up to end.
type span struct{ start, end int }

// A path is where a sequence's tokens lie in a batch, in order. It has several
// spans if the sequence shares a prefix with earlier ones.
type path []span

// covers reports whether one span holds all of s, and whether any holds part of it.
func (p path) covers(s span) (all, some bool) {
	for _, own := range p {
		all = all || own.start <= s.start && s.end <= own.end
		some = some || own.start < s.end && s.start < own.end
	}
	return all, some
}

// prefix returns a new path of the first n tokens.
func (p path) prefix(n int) (first path) {
	for i := 0; n > 0; i++ {
		s := span{p[i].start, min(p[i].end, p[i].start+n)}
		first, n = append(first, s), n-(s.end-s.start)
	}
	return first
}

func (p path) last() int { return p[len(p)-1].end - 1 }

// A token is one lane of a batch. It attends to the tokens of its path that
// lie before end.
type token struct {
	id       int32
	position int
	path     path
	end      int
}

// A batch is sequences laid end to end, with no padding between them.
type batch struct {
	causal bool
	tokens []token
	// members are the sequences' indices in the call, and paths their places here.
	members []int
	paths   []path
}

// add appends a sequence, whose first shared tokens are those of the last one added.
func (b *batch) add(member int, ids []int32, shared int) {
	var p path
	if shared > 0 {
		p = b.paths[len(b.paths)-1].prefix(shared)
	}
	p = append(p, span{len(b.tokens), len(b.tokens) + len(ids) - shared})
	for position := shared; position < len(ids); position++ {
		t := token{ids[position], position, p, p.last() + 1}
		if b.causal {
			t.end = len(b.tokens) + 1
		}
		b.tokens = append(b.tokens, t)
	}
	b.members, b.paths = append(b.members, member), append(b.paths, p)
}

// close fills the last panel with tokens that see only themselves.
func (b *batch) close() {
	for t := len(b.tokens); t%kernel.Lanes != 0; t++ {
		b.tokens = append(b.tokens, token{path: path{{t, t + 1}}, end: t + 1})
	}
}

func (b *batch) panels() int { return len(b.tokens) / kernel.Lanes }

// longest returns the number of tokens in the longest sequence.
func (b *batch) longest() (n int) {
	for _, p := range b.paths {
		n = max(n, b.tokens[p.last()].position+1)
	}
	return n
}

func sorted(sequences [][]int32, compare func(a, b []int32) int) []int {
	order := make([]int, len(sequences))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return compare(sequences[a], sequences[b]) })
	return order
}

// pack fills each batch with the longest sequences that still fit.
func pack(sequences [][]int32, room int) []*batch {
	left := sorted(sequences, func(a, b []int32) int { return len(a) - len(b) })
	var batches []*batch
	for len(left) > 0 {
		longest := len(sequences[left[len(left)-1]])
		b, room := &batch{}, max(room, (longest+kernel.Lanes-1)/kernel.Lanes*kernel.Lanes)
		for i := len(left) - 1; i >= 0; {
			b.add(left[i], sequences[left[i]], 0)
			left = slices.Delete(left, i, i+1)
			i = sort.Search(len(left), func(i int) bool { return len(b.tokens)+len(sequences[left[i]]) > room }) - 1
		}
		b.close()
		batches = append(batches, b)
	}
	return batches
}

// packCausal makes batches in which a prefix that neighbours share is run once.
// A batch grows past the usual size only for a long shared prefix, and then to
// at most three times a sequence's length.
func packCausal(sequences [][]int32) []*batch {
	order := sorted(sequences, slices.Compare)
	// common[i] counts the tokens that sequence i of the order can take from the one before.
	common := make([]int, len(order)+1)
	for i := 1; i < len(order); i++ {
		previous, ids := sequences[order[i-1]], sequences[order[i]]
		for common[i] < min(len(previous), len(ids)-1) && previous[common[i]] == ids[common[i]] {
			common[i]++
		}
	}
	var batches []*batch
	var b *batch
	for i, member := range order {
		ids, shared := sequences[member], common[i]
		need, room := len(ids)-shared, batchTokens
		if common[i+1] > shared { // a cut costs less before this sequence than after it
			need += len(sequences[order[i+1]]) - common[i+1]
		}
		if shared >= 2*kernel.Lanes {
			room = max(room, 3*len(ids))
		}
		if b == nil || len(b.tokens)+need > room {
			b, shared = &batch{causal: true}, 0
			batches = append(batches, b)
		}
		b.add(member, ids, shared)
	}
	for _, b := range batches {
		b.close()
	}
	return batches
}

// pool appends each member's pooled state to its vector in out.
func (b *batch) pool(out [][]float32, x kernel.Panels, how Token) {
	for i, p := range b.paths {
		switch how {
		case First:
			p = p.prefix(1)
		case Last:
			p = path{{p.last(), p.last() + 1}}
		}
		out[b.members[i]] = append(out[b.members[i]], p.mean(x)...)
	}
}

// mean returns the mean state of the path's tokens.
func (p path) mean(x kernel.Panels) []float32 {
	sum := make([]float32, x.Features)
	var count float32
	for _, s := range p {
		for t := s.start; t < s.end; t++ {
			state := x.Token(t)
			for f := range sum {
				sum[f] += state[f*kernel.Lanes]
			}
			count++
		}
	}
	for f := range sum {
		sum[f] /= count
	}
	return sum
}

// A workspace is what one running batch needs.
type workspace struct {
	threads                        int
	x, q, k, v                     kernel.Panels
	normed, gate, hidden, cos, sin kernel.Panels   // for decoders
	narrowQ, narrowK               kernel.Panels   // for decoders in bfloat16
	toPosition, fromPosition       kernel.Panels   // for DeBERTa
	scores                         []kernel.Panels // one for each thread
	heads                          []kernel.Head   // one for each thread, on AMX
	prepared                       kernel.Panels   // a map's input, in lower precision
}

// runBatches gives each core batches of its own while there are enough to go
// round, and shares the cores among the rest. Long batches run one at a time,
// so that memory does not grow with the cores.
func runBatches(ctx context.Context, batches []*batch, run func(*workspace, *batch)) error {
	cores := runtime.GOMAXPROCS(0)
	spaces := make([]workspace, cores)
	var short []*batch
	var rounds [][]*batch
	for _, b := range batches {
		if len(b.tokens) > 8*batchTokens {
			rounds = append(rounds, []*batch{b})
		} else {
			short = append(short, b)
		}
	}
	slices.SortStableFunc(short, func(a, b *batch) int { return len(b.tokens) - len(a.tokens) })
	whole := len(short) / cores * cores
	for _, round := range append(rounds, short[:whole], short[whole:]) {
		kernel.Parallel(cores, len(round), func(worker, job int) {
			if ctx.Err() == nil {
				spaces[worker].threads = (cores + len(round) - 1) / len(round)
				run(&spaces[worker], round[job])
			}
		})
	}
	return ctx.Err()
}
