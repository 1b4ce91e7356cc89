package network

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/kernel"
)

func checkDeBERTa(c Config) error {
	terms := fmt.Sprint(c.PositionTerms)
	if !c.Relative || !c.SharedKeys || c.AbsoluteInput || c.TokenTypes != 0 || c.Convolution != 0 || c.RelativeNorm != "layer_norm" ||
		c.PositionBuckets < 4 || c.PositionBuckets%4 != 0 || c.PositionBuckets > c.Positions || c.Farthest > 0 && c.Farthest != c.Positions ||
		terms != "[p2c c2p]" && terms != "[c2p p2c]" && terms != "p2c|c2p" {
		return errors.New("only DeBERTa-v3 is supported: bucketed relative positions with shared keys, and no absolute ones, token types or convolution")
	}
	return checkEncoder(c)
}

func newDeBERTa(c Config, _ family, l *loader) Network {
	e := newEncoder(c, l, "deberta.", attentionNames{"self.query_proj", "self.key_proj", "self.value_proj", "output.dense", "output.LayerNorm"})
	e.relative = &relativePositions{
		Config:     c,
		embeddings: l.tensor("encoder.rel_embeddings.weight", 2*c.PositionBuckets, c.Width),
		norm:       l.layerNorm(c, "encoder.LayerNorm"),
	}
	for _, layer := range e.layers { // copied before they become int8
		e.relative.maps = append(e.relative.maps, [2]kernel.Linear{layer.query, layer.key})
	}
	if l.Adapter != nil {
		e.judge = newJudge(c, l)
	}
	return e.finish(l)
}

// relativePositions are DeBERTa's. With R the normalized embeddings, and δ the
// row for the distance i − j, the score of query i and key j is
//
//	(q_i·k_j + q_i·K(R_δ) + k_j·Q(R_δ)) / √(3·size)
//
// where Q and K are the layer's own maps.
type relativePositions struct {
	Config
	embeddings safetensors.Tensor // [2·buckets][width]
	norm       layerNorm
	maps       [][2]kernel.Linear // Q and K, for each layer

	mu     sync.Mutex
	tables *positionTables
}

// positionTables hold Q(R) and K(R) for the distances below reach. Rows take the place of tokens.
type positionTables struct {
	reach int
	// rows gives the row of a distance, at distance + reach − 1.
	rows   []int
	layers [][2]kernel.Panels
	// narrow has them for each layer and head in place of layers, on AMX.
	narrow [][]kernel.Positions
}

// bucket is the identity up to half of the buckets, and logarithmic beyond.
func (r *relativePositions) bucket(distance int) int {
	half := r.PositionBuckets / 2
	if distance < 0 {
		return -r.bucket(-distance)
	} else if distance <= half {
		return distance
	}
	// The margin keeps a whole number whole, however a processor rounds its logarithms.
	steps := math.Log(float64(distance)/float64(half)) / math.Log(float64(r.Positions-1)/float64(half)) * float64(half-1)
	return half + int(math.Ceil(steps-1e-9))
}

// tablesFor computes only the rows that the sequences need, which a short first call feels.
func (r *relativePositions) tablesFor(sequences [][]int32, tiled bool) *positionTables {
	if r == nil {
		return nil
	}
	const step = kernel.Lanes / 2
	reach := step
	for _, ids := range sequences {
		reach = max(reach, min(r.Positions, (len(ids)+step-1)/step*step))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tables != nil && r.tables.reach >= reach {
		return r.tables
	}
	row := func(distance int) int {
		return min(max(r.bucket(distance)+r.PositionBuckets, 0), 2*r.PositionBuckets-1)
	}
	t, lowest := &positionTables{reach: reach, layers: make([][2]kernel.Panels, len(r.maps))}, row(1-reach)
	for distance := 1 - reach; distance < reach; distance++ {
		t.rows = append(t.rows, row(distance)-lowest)
	}
	s, count := &workspace{threads: runtime.GOMAXPROCS(0)}, row(reach-1)-lowest+1
	s.x.Resize((count+kernel.Lanes-1)/kernel.Lanes, r.Width)
	for i := range count {
		for f, value := range r.embeddings.Row(lowest + i).Float32() {
			s.x.Token(i)[f*kernel.Lanes] = value
		}
	}
	r.norm.Forward(s, s.x)
	for i := range r.maps {
		for side := range 2 {
			t.layers[i][side].Resize(s.x.Len(), r.Width)
			r.maps[i][side].Apply(t.layers[i][side], s.x, s.threads)
		}
	}
	if tiled {
		t.narrow = make([][]kernel.Positions, len(t.layers))
		kernel.Parallel(s.threads, len(t.layers), func(_, i int) {
			t.narrow[i] = kernel.NewPositions(t.layers[i][0], t.layers[i][1], t.rows, r.HeadSize)
		})
		t.layers = nil
	}
	r.tables = t
	return t
}

// A relativeScorer adds the two position terms to one layer's scores for one batch.
type relativeScorer struct {
	*positionTables
	tokens         []token
	queries, keys  kernel.Panels // Q(R) and K(R)
	lowest, extent int           // the rows that the batch needs, in whole tiles
}

func (t *positionTables) scorer(b *batch, layer int) *relativeScorer {
	longest := b.longest()
	lowest := t.rows[t.reach-longest] / kernel.Rows * kernel.Rows
	extent := (t.rows[t.reach+longest-2] - lowest + kernel.Rows) / kernel.Rows * kernel.Rows
	return &relativeScorer{t, b.tokens, t.layers[layer][0], t.layers[layer][1], lowest, extent}
}

// prepare computes each token's products with the positions, as [panel][head][row][lane].
func (r *relativeScorer) prepare(s *workspace, q kernel.Panels, heads, size int) {
	s.toPosition.Resize(q.Len(), heads*r.extent)
	s.fromPosition.Resize(q.Len(), heads*r.extent)
	kernel.Parallel(s.threads, heads*q.Len(), func(_, job int) {
		head, p := job/q.Len(), job%q.Len()
		features := head * size * kernel.Lanes
		for row := 0; row < r.extent; row += kernel.Rows {
			at := (head*r.extent + row) * kernel.Lanes
			kernel.Tile(s.toPosition.Panel(p)[at:], nil, r.keys.Token(r.lowest + row)[features:], q.Panel(p)[features:], 1, kernel.Lanes, size)
			kernel.Tile(s.fromPosition.Panel(p)[at:], nil, r.queries.Token(r.lowest + row)[features:], s.k.Panel(p)[features:], 1, kernel.Lanes, size)
		}
	})
}

// add updates the scores, [keys of the runs][lanes], of one head for the panel p of queries.
func (r *relativeScorer) add(s *workspace, scores []float32, runs []keyRun, head, p int) {
	origin := (head*r.extent - r.lowest) * kernel.Lanes
	toPosition, first := s.toPosition.Panel(p), p*kernel.Lanes
	for _, run := range runs {
		for key := run.start; key < run.end; key, scores = key+1, scores[kernel.Lanes:] {
			own, fromPosition := r.tokens[key].path[0], s.fromPosition.Token(key)
			for query := max(own.start, first); query < min(own.end, first+kernel.Lanes); query++ {
				at := origin + r.rows[query-key+r.reach-1]*kernel.Lanes
				scores[query-first] += toPosition[at+query-first] + fromPosition[at]
			}
		}
	}
}
