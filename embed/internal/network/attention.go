package network

import (
	"math"

	"github.com/traitvec/traitvec/internal/kernel"
)

// A keyRun is adjacent keys, in whole tiles, of which a panel of queries sees
// some. Only a run that all the queries see in full is longer than one tile,
// which keeps the plan's size linear in the tokens.
type keyRun struct {
	span
	// initial holds the tile of values from which the scores start: -Inf where a
	// key is hidden, else 0 or the position bias. With a bias there is a tile for
	// each head. It is nil if all would be 0.
	initial []float32
}

// attention is the plan of who sees whom in a batch, which all layers share.
type attention struct {
	heads, headSize int
	runs            [][]keyRun // for each panel of queries
	// narrow means that scores are computed in bfloat16, from the workspace's narrowK.
	narrow bool
	// relative, if set, adds DeBERTa's position terms for the present layer.
	relative *relativeScorer
}

// A positionBias gives, for each head, what is added to the unscaled score of
// a key that lies offset places after its query.
type positionBias func(offset int) []float32

func planAttention(b *batch, heads, headSize int, bias positionBias) *attention {
	a := &attention{heads: heads, headSize: headSize, runs: make([][]keyRun, b.panels())}
	for p := range a.runs {
		queries := b.tokens[p*kernel.Lanes:][:kernel.Lanes]
		// Among the queries of one sequence, the first sees least and the last most.
		var edges []token
		from := len(b.tokens)
		for i, q := range queries {
			if i == 0 || i == len(queries)-1 || &q.path[0] != &queries[i-1].path[0] || &q.path[0] != &queries[i+1].path[0] {
				edges, from = append(edges, q), min(from, q.path[0].start)
			}
		}
		var runs []keyRun
		for first := from / kernel.Rows * kernel.Rows; first < queries[len(queries)-1].end; first += kernel.Rows {
			keys, open, seen := span{first, first + kernel.Rows}, bias == nil, false
			for _, q := range edges {
				all, some := q.sees(keys)
				open, seen = open && all, seen || some
			}
			switch last := len(runs) - 1; {
			case open && last >= 0 && runs[last].initial == nil && runs[last].end == first:
				runs[last].end = keys.end
			case open:
				runs = append(runs, keyRun{span: keys})
			case seen:
				runs = append(runs, keyRun{keys, a.startTiles(b, queries, first, bias)})
			}
		}
		a.runs[p] = runs
	}
	return a
}

func (t token) sees(keys span) (all, some bool) {
	all, some = t.path.covers(keys)
	return all && keys.end <= t.end, some && keys.start < t.end
}

func (a *attention) startTiles(b *batch, queries []token, first int, bias positionBias) []float32 {
	tiles := 1
	if bias != nil {
		tiles = a.heads
	}
	start := make([]float32, tiles*kernel.TileSize)
	for i := range kernel.TileSize {
		key, query := first+i/kernel.Lanes, queries[i%kernel.Lanes]
		switch seen, _ := query.sees(span{key, key + 1}); {
		case !seen:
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

// Forward implements attender.
func (a *attention) Forward(s *workspace, q kernel.Panels, firstPanel int) {
	for len(s.scores) < s.threads {
		s.scores = append(s.scores, kernel.Panels{})
	}
	size := a.headSize * kernel.Lanes
	sharing := q.Features / s.k.Features
	// Narrowed queries and keys have two features in each row.
	queries, keys, tile, depth := q, s.k, kernel.Tile, a.headSize
	if a.narrow {
		kernel.Narrow(&s.narrowQ, q, s.threads)
		queries, keys, tile, depth = s.narrowQ, s.narrowK, kernel.NarrowTile, a.headSize/2
	}
	terms := 1
	if a.relative != nil {
		terms = 3
		a.relative.prepare(s, q, a.heads, a.headSize)
	}
	kernel.Parallel(s.threads, a.heads*q.Len(), func(worker, job int) {
		head, p := job/q.Len(), job%q.Len()
		runs := a.runs[firstPanel+p]
		query, keyHead := queries.Panel(p)[head*depth*kernel.Lanes:], head/sharing // [depth][lanes]

		visible := 0
		for _, run := range runs {
			visible += run.end - run.start
		}
		s.scores[worker].Resize(len(a.runs), kernel.Lanes)
		scores := s.scores[worker].Data[:visible*kernel.Lanes] // [keys][lanes]
		rest := scores
		for _, run := range runs {
			initial := run.initial
			if len(initial) > kernel.TileSize {
				initial = initial[head*kernel.TileSize:]
			}
			for key := run.start; key < run.end; key += kernel.Rows {
				tile(rest, initial, keys.Token(key)[keyHead*depth*kernel.Lanes:], query, 1, kernel.Lanes, depth)
				rest = rest[kernel.TileSize:]
			}
		}
		if a.relative != nil {
			a.relative.add(s, scores, runs, head, p)
		}
		kernel.Softmax(scores, float32(1/math.Sqrt(float64(terms*a.headSize))))

		out := q.Panel(p)[head*size:][:size] // [headSize][lanes]
		clear(out)
		for i := 0; i < len(runs); {
			seen := runs[i].span
			for i++; i < len(runs) && runs[i].start == seen.end; i++ {
				seen.end = runs[i].end
			}
			for key := seen.start; key < seen.end; { // one panel of values at a time
				n := min(seen.end-key, kernel.Lanes-key%kernel.Lanes)
				values := s.v.Token(key)[keyHead*size:]
				for at := 0; at < size; at += kernel.TileSize {
					kernel.Tile(out[at:], out[at:], values[at:], scores, kernel.Lanes, 1, n)
				}
				key, scores = key+n, scores[n*kernel.Lanes:]
			}
		}
	})
}
