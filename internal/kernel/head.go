package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// A Head is attention in bfloat16, for one sequence and one head of keys. It needs
// [HasTiles], and a size that is a multiple of [HeadStep].
//
// AMX rounds a sum by where its terms lie in a tile. So keys are gathered by their
// place in the sequence, and the result does not depend on their place in the batch.
type Head struct {
	size, count, stride int
	keys                []float32 // [key][size/2]
	values              []float32 // [size][stride], two keys in each value

	// These hold one strip of queries.
	query, scores, toPosition, fromPosition, sums []float32
}

// HeadStep divides the size of a [Head].
const HeadStep = 2 * strip

// Terms say what is added to the products of queries and keys. A distance is
// the query's position less the key's.
type Terms struct {
	// Scale multiplies the whole score.
	Scale float32
	// Causal hides the keys at a negative distance.
	Causal bool
	// Bias, if set, has a value for each distance, with that of 0 in the middle.
	// It must reach [Margin] past the sequence's length.
	Bias []float32
	// Positions, if set, give DeBERTa's terms.
	Positions *Positions
}

// Margin is how far the lanes beside a sequence take a distance past its length.
const Margin = 2 * strip

// Positions are one head's queries and keys of the distances, in bfloat16.
type Positions struct {
	middle  int       // the place of distance 0
	keys    []float32 // [distance][size/2]
	queries []float32 // [size/2][distance]
}

// NewPositions takes the heads of the given size from the tokens that rows
// names, one for each distance, with that of 0 in the middle.
func NewPositions(queries, keys Panels, rows []int, size int) []Positions {
	var q, k Panels
	Narrow(&q, queries, 1)
	Narrow(&k, keys, 1)
	depth, heads := size/2, make([]Positions, queries.Features/size)
	middle := len(rows)/2 + Margin
	for h := range heads {
		p := Positions{middle, Aligned[float32](2 * middle * depth), Aligned[float32](2 * middle * depth)}
		for d, row := range rows {
			query, key := q.Token(row)[h*depth*Lanes:], k.Token(row)[h*depth*Lanes:]
			for f := range depth {
				p.keys[(Margin+d)*depth+f], p.queries[f*2*middle+Margin+d] = key[f*Lanes], query[f*Lanes]
			}
		}
		heads[h] = p
	}
	return heads
}

// halves returns the pairs as single bfloat16.
func halves(pairs []float32) []uint16 {
	return unsafe.Slice((*uint16)(unsafe.Pointer(&pairs[0])), 2*len(pairs))
}

func grow(s *[]float32, n int) {
	if len(*s) < n {
		*s = Aligned[float32](n)
	}
}

// Reset empties the head, and makes room for so many keys.
func (h *Head) Reset(size, keys int) {
	if size%HeadStep != 0 {
		panic("kernel: mismatched shapes")
	}
	// An odd number of cache lines spreads the rows of values over the cache's sets.
	lines := (keys+strip+HeadStep-1)/HeadStep | 1
	h.size, h.count, h.stride = size, 0, lines*strip
	grow(&h.keys, 2*h.stride*size/2)
	grow(&h.values, size*h.stride)
	grow(&h.query, size/2*strip)
	grow(&h.scores, 2*h.stride*strip)
	grow(&h.sums, (size+1)*strip)
}

// Append adds the keys and values of the tokens from first up to end.
func (h *Head) Append(k, v Panels, head, first, end int) {
	t, depth, features := tiles(), h.size/2, head*h.size*Lanes
	values := halves(h.values)
	if h.count+end-first+strip > 2*h.stride || (head+1)*h.size > min(k.Features, v.Features) {
		panic("kernel: mismatched shapes")
	}
	for first < end {
		n := min(strip, end-first, Lanes-first%Lanes)
		t.narrowStrip(h.query, k.Token(first)[features:], h.size, 1<<n-1)
		for i := 0; i < depth; i += strip {
			fast.transpose(h.keys[h.count*depth+i:], h.query[i*strip:], depth, strip)
		}
		t.narrowLanes(values[h.count:], v.Token(first)[features:], 2*h.stride, h.size, 1<<n-1)
		first, h.count = first+n, h.count+n
	}
}

// hidden is the bias of a causal head, for the distances from −15 to 15.
var hidden = append(slices.Repeat([]float32{float32(math.Inf(-1))}, strip-1), make([]float32, strip)...)

// Attend replaces one head of the queries from first up to end by their mix of
// the values. The first is at the given position in the sequence.
func (h *Head) Attend(q Panels, head, first, end, position int, terms Terms) {
	t := holdTiles()
	defer t.drop()
	for at := first / strip * strip; at < end; at += strip {
		lanes := (1<<min(strip, end-at) - 1) &^ (1<<max(0, first-at) - 1)
		h.attendStrip(t, q.strip(at/strip, head*h.size)[:(h.size-1)*Lanes+strip], lanes, position+at-first, terms)
	}
}

// attendStrip takes the position that lane 0 has, or would have.
func (h *Head) attendStrip(t *tileSet, q []float32, lanes, position int, terms Terms) {
	keys, depth := h.count, h.size/2
	if terms.Causal {
		keys = min(keys, position+strip)
	}
	n := (keys + strip - 1) / strip
	t.narrowStrip(h.query, q, h.size, lanes)
	t.product(h.scores, h.keys, h.query, strip, depth, strip, 0, n, depth)
	if p := terms.Positions; p != nil {
		grow(&h.toPosition, (n+1)*strip*strip)
		grow(&h.fromPosition, 2*n*strip*strip)
		t.product(h.toPosition, p.keys[(p.middle+position-n*strip+1)*depth:][:(n+1)*strip*depth], h.query, strip, depth, strip, 0, n+1, depth)
		for half := 0; half < 2*strip; half += strip {
			t.product(h.fromPosition[half:], h.keys, p.queries[p.middle+position-n*strip+1+half:], 2*strip, depth, 2*p.middle, strip, n, depth)
		}
		t.addPositions(h.scores, h.toPosition, h.fromPosition, n)
	}
	if terms.Bias != nil {
		t.addDiagonals(h.scores, terms.Bias[len(terms.Bias)/2+position-keys+1:][:keys-1+strip], keys)
	}
	if from := max(0, position); terms.Causal {
		t.addDiagonals(h.scores[from*strip:], hidden[strip+position-keys:], keys-from)
	}
	if keys%2 != 0 {
		last := h.scores[keys*strip:][:strip]
		last[copy(last, hidden[:strip-1])] = hidden[0]
	}
	pairs, inverse := (keys+1)/2, h.sums[h.size*strip:]
	t.weigh(h.scores, inverse, 2*pairs, terms.Scale*math.Log2E)
	whole := (pairs + strip - 1) / strip * strip
	clear(h.scores[pairs*strip : whole*strip])
	t.product(h.sums, h.values, h.scores, strip, h.stride, strip, 0, h.size/strip, whole)
	t.putStrip(q, h.sums, inverse, h.size, lanes)
}
