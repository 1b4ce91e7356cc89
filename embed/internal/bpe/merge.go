package bpe

import "container/heap"

// A pair is the ids of two neighbouring tokens.
type pair struct{ left, right int32 }

// A merge replaces a pair with the token id. Lower ranks go first.
type merge struct{ rank, id int32 }

// absorbed is the id of a symbol that has become part of its left neighbour.
const absorbed = -1

// A symbol is a token in a word's linked list, stored at its first byte.
type symbol struct {
	id         int32
	prev, next int
}

// A candidate is a merge of the symbol at a position with the next one.
type candidate struct {
	merge
	at int
}

// candidates is a heap ordered by rank, then position.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c candidates) Less(i, j int) bool {
	return c[i].rank < c[j].rank || c[i].rank == c[j].rank && c[i].at < c[j].at
}
func (c *candidates) Push(x any) { *c = append(*c, x.(candidate)) }
func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// A merger holds the buffers that one text's words share.
type merger struct {
	t       *Tokenizer
	symbols []symbol
	queue   candidates
}

// appendWord starts from word's bytes, applies the leftmost merge of lowest
// rank until none is left, and appends the resulting ids.
func (m *merger) appendWord(ids []int32, word string) []int32 {
	m.symbols = m.symbols[:0]
	for i := range len(word) {
		m.symbols = append(m.symbols, symbol{m.t.byteIDs[word[i]], i - 1, i + 1})
	}
	for i := range len(word) {
		m.offer(i)
	}
	for len(m.queue) > 0 {
		c := heap.Pop(&m.queue).(candidate)
		if now, ok := m.mergeAt(c.at); !ok || now != c.merge {
			continue // one of the two has merged since
		}
		left := &m.symbols[c.at]
		right := &m.symbols[left.next]
		left.id, left.next, right.id = c.id, right.next, absorbed
		if left.next < len(word) {
			m.symbols[left.next].prev = c.at
		}
		m.offer(left.prev)
		m.offer(c.at)
	}
	for i := 0; i < len(word); i = m.symbols[i].next {
		ids = append(ids, m.symbols[i].id)
	}
	return ids
}

func (m *merger) offer(at int) {
	if found, ok := m.mergeAt(at); ok {
		heap.Push(&m.queue, candidate{found, at})
	}
}

func (m *merger) mergeAt(at int) (merge, bool) {
	if at < 0 || m.symbols[at].next == len(m.symbols) {
		return merge{}, false
	}
	left := m.symbols[at]
	found, ok := m.t.merges[pair{left.id, m.symbols[left.next].id}]
	return found, ok
}
