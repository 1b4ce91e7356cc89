package network

import (
	"math"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A keyBlock is a tile's worth of keys, of which a panel of queries sees some.
type keyBlock struct {
	first int
	// start holds the tile of values from which the scores start: -Inf where a
	// key is hidden, else 0 or the position bias. With a bias there is a tile for
	// each head. It is nil if all would be 0.
	start []float32
}

// attention is the plan of who sees whom in a batch, which all layers share.
type attention struct {
	heads, headSize int
	blocks          [][]keyBlock // for each panel of queries
}

// A positionBias gives, for each head, what is added to the unscaled score of
// a key that lies offset places after its query.
type positionBias func(offset int) []float32

func planAttention(b *batch, heads, headSize int, bias positionBias) *attention {
	a := &attention{heads, headSize, make([][]keyBlock, b.panels())}
	for p := range a.blocks {
		queries := b.tokens[p*kernel.Lanes:][:kernel.Lanes]
		for first := queries[0].sees.start / kernel.Rows * kernel.Rows; first < queries[kernel.Lanes-1].sees.end; first += kernel.Rows {
			a.blocks[p] = append(a.blocks[p], keyBlock{first, a.startTiles(b, queries, first, bias)})
		}
	}
	return a
}

func (a *attention) startTiles(b *batch, queries []token, first int, bias positionBias) []float32 {
	tiles := 1
	if bias != nil {
		tiles = a.heads
	}
	start := make([]float32, tiles*kernel.TileSize)
	for i := range kernel.TileSize {
		key, query := first+i/kernel.Lanes, queries[i%kernel.Lanes]
		switch {
		case !query.sees.has(key):
			for tile := range tiles {
				start[tile*kernel.TileSize+i] = float32(math.Inf(-1))
			}
		case bias != nil:
			for head, value := range bias(b.tokens[key].position - query.position) {
				start[head*kernel.TileSize+i] = value
			}
		}
	}
	return start
}

// Forward replaces the queries q, which begin at the batch's panel firstPanel,
// by softmax(q·kᵀ/√size)·v for each head. Keys and values may have fewer heads,
// each of which then serves a run of query heads.
func (a *attention) Forward(s *workspace, q kernel.Panels, firstPanel int) {
	for len(s.scores) < s.threads {
		s.scores = append(s.scores, kernel.Panels{})
	}
	size := a.headSize * kernel.Lanes
	sharing := q.Features / s.k.Features
	kernel.Parallel(s.threads, a.heads*q.Len(), func(worker, job int) {
		head, p := job/q.Len(), job%q.Len()
		blocks := a.blocks[firstPanel+p]
		query := q.Panel(p)[head*size:][:size] // [headSize][lanes]
		keyHead := head / sharing * size

		s.scores[worker].Resize(len(blocks), kernel.Rows)
		scores := s.scores[worker].Data // [keys][lanes]
		for i, block := range blocks {
			start := block.start
			if len(start) > kernel.TileSize {
				start = start[head*kernel.TileSize:]
			}
			kernel.Tile(scores[i*kernel.TileSize:], start, s.k.Token(block.first)[keyHead:], query, 1, kernel.Lanes, a.headSize)
		}
		kernel.Softmax(scores, float32(1/math.Sqrt(float64(a.headSize))))

		clear(query)
		for i := 0; i < len(blocks); {
			first, keys := blocks[i].first, kernel.Rows
			weights := scores[i*kernel.TileSize:]
			for i++; i < len(blocks) && blocks[i].first == first+keys && blocks[i].first%kernel.Lanes != 0; i++ {
				keys += kernel.Rows // adjacent blocks of one panel are taken together
			}
			values := s.v.Token(first)[keyHead:]
			for at := 0; at < size; at += kernel.TileSize {
				kernel.Tile(query[at:], query[at:], values[at:], weights, kernel.Lanes, 1, keys)
			}
		}
	})
}
