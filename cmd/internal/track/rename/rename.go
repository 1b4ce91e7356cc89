// Package rename finds which new file took the place of which deleted one, from
// their contents alone. Git is not asked: it does not see untracked files or
// plain folders, and its limit, its settings and unrelated files sway it.
package rename

import (
	"cmp"
	"slices"
	"strings"
)

// A File is a path with its content. One that is unreadable has only a Digest.
type File struct{ Path, Digest, Text string }

// An Index holds deleted files, each of which can be taken once.
type Index struct {
	files    []File
	taken    []bool
	left     int
	byDigest map[string][]int
	// byPiece and sizes are made when a file has no exact match.
	byPiece map[piece][]int
	sizes   []size
}

// NewIndex indexes the deleted files.
func NewIndex(deleted []File) *Index {
	x := &Index{files: deleted, taken: make([]bool, len(deleted)), left: len(deleted), byDigest: map[string][]int{}}
	for i, f := range deleted {
		x.byDigest[f.Digest] = append(x.byDigest[f.Digest], i)
	}
	return x
}

// Take returns, for each added file, the index of the deleted one that it was, or -1.
// They must share half of the longer one's lines, or half of its text. The most alike
// are paired first, and then those whose paths end alike. fits, unless nil, can forbid a pair.
func (x *Index) Take(added []File, fits func(from, to File) bool) []int {
	from := slices.Repeat([]int{-1}, len(added))
	for _, alike := range []func(File, func(int, float64)){x.same, x.similar} {
		best := func(to int) match {
			m := match{from: -1, to: to}
			alike(added[to], func(i int, share float64) {
				if x.taken[i] || share < m.share || fits != nil && !fits(x.files[i], added[to]) {
					return
				}
				if other := (match{i, to, share, commonEnd(x.files[i].Path, added[to].Path)}); other.compare(m) < 0 {
					m = other
				}
			})
			return m
		}
		var matches []match
		for to := range added {
			if from[to] < 0 && x.left > 0 {
				matches = append(matches, best(to))
			}
		}
		slices.SortStableFunc(matches, match.compare)
		for _, m := range matches {
			if m.from >= 0 && x.taken[m.from] {
				m = best(m.to)
			}
			if m.from >= 0 {
				from[m.to], x.taken[m.from], x.left = m.from, true, x.left-1
			}
		}
	}
	return from
}

type match struct {
	from, to int
	share    float64
	end      int // how many bytes the paths share at their ends
}

// compare puts the better match first.
func (m match) compare(other match) int {
	return cmp.Or(cmp.Compare(other.share, m.share), cmp.Compare(other.end, m.end), cmp.Compare(m.from, other.from))
}

func commonEnd(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

func (x *Index) same(f File, found func(i int, share float64)) {
	for _, i := range x.byDigest[f.Digest] {
		found(i, 1)
	}
}

func (x *Index) similar(f File, found func(i int, share float64)) {
	if x.byPiece == nil {
		x.byPiece, x.sizes = map[piece][]int{}, make([]size, len(x.files))
		for i, old := range x.files {
			if x.taken[i] {
				continue
			}
			for p := range pieces(old.Text) {
				x.byPiece[p] = append(x.byPiece[p], i)
				x.sizes[i].add(p)
			}
		}
	}
	var whole size
	shared := make([]size, len(x.files))
	for p := range pieces(f.Text) {
		whole.add(p)
		for _, i := range x.byPiece[p] {
			shared[i].add(p)
		}
	}
	for i, s := range shared {
		lines := float64(s.lines) / float64(max(1, whole.lines, x.sizes[i].lines))
		text := float64(s.bytes) / float64(max(1, whole.bytes, x.sizes[i].bytes))
		if max(lines, text) >= 0.5 {
			found(i, (lines+text)/2)
		}
	}
}

// A piece is a whole line, or up to pieceSize bytes of one, so that an edit at
// the end of a long paragraph leaves most of it alike.
type piece struct {
	text  string
	whole bool
}

const pieceSize = 64

// pieces returns a text's distinct pieces. Indentation and blank lines do not count.
func pieces(text string) map[piece]bool {
	all := map[piece]bool{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			all[piece{line, true}] = true
		}
		for start := 0; start < len(line); start += pieceSize {
			all[piece{line[start:min(len(line), start+pieceSize)], false}] = true
		}
	}
	return all
}

type size struct{ lines, bytes int }

func (s *size) add(p piece) {
	if p.whole {
		s.lines++
	} else {
		s.bytes += len(p.text)
	}
}
