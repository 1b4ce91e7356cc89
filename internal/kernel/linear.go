package kernel

import "unsafe"

// Panels is a matrix of tokens by features, stored as [panel][feature][lane].
type Panels struct {
	Data     []float32
	Features int
}

// Resize makes room for the given number of panels and features, reusing the
// storage if it can. The values are then arbitrary.
func (p *Panels) Resize(panels, features int) {
	n := panels * features * Lanes
	if cap(p.Data) < n {
		p.Data = Aligned[float32](n)
	}
	p.Data, p.Features = p.Data[:n], features
}

// Len returns the number of panels.
func (p Panels) Len() int { return len(p.Data) / (p.Features * Lanes) }

// Slice returns the panels from first up to end.
func (p Panels) Slice(first, end int) Panels {
	return Panels{p.Data[first*p.Features*Lanes : end*p.Features*Lanes], p.Features}
}

// Panel returns the values of one panel.
func (p Panels) Panel(i int) []float32 { return p.Slice(i, i+1).Data }

// Token returns the data from a token's first feature on. Its feature f is at
// index f·Lanes.
func (p Panels) Token(t int) []float32 { return p.Data[t/Lanes*p.Features*Lanes+t%Lanes:] }

// Linear is the map x ↦ W·x + Bias + B(A(x)). Out must be a multiple of [Rows].
type Linear struct {
	In, Out int
	W       []float32 // [Out][In]
	// BF16 may hold the weights in place of W, if In is a multiple of 16.
	BF16 []uint16
	Bias []float32 // [Out], or nil
	// A and B are an adapter of low rank, or nil. Keeping them apart leaves W in its file.
	A, B *Linear

	// These are set by Int8 and UseBF16.
	int8 *quantized
	// paired means that each value of W, and of the input, is two bfloat16.
	paired bool
	narrow *Linear
}

const (
	// Span is the number of panels that a Linear handles best at a time.
	Span = 10
	// depth is the most inputs that one pass reads. Each pass has to load and
	// store the sums, so long ones are faster.
	depth = 1024
	// cachedRows is how many panel rows stay in the second-level cache while the
	// weights stream by.
	cachedRows = 4096
)

// Apply sets dst to the map of x.
func (l *Linear) Apply(dst, x Panels, threads int) { l.run(dst, x, false, threads) }

// Add adds the map of x to dst.
func (l *Linear) Add(dst, x Panels, threads int) { l.run(dst, x, true, threads) }

func (l *Linear) run(dst, x Panels, add bool, threads int) {
	rows, features, height := l.rows, l.In, Rows
	switch {
	case l.int8 != nil && HasTiles():
		rows, features, height = l.int8.blocks, l.In/4+1, blockRows
	case l.int8 != nil:
		rows, features = l.int8.rows, l.In/4+1
	case l.narrow != nil && HasTiles() && (l.In|l.Out)%blockRows == 0 && l.Bias == nil:
		rows, features, height = l.narrow.blocks, l.In/2, blockRows
	case l.narrow != nil:
		rows, features = l.narrow.rows, l.In/2
	}
	if x.Features == l.In && features != l.In {
		buffer := scratch.Get().(*Panels)
		defer scratch.Put(buffer)
		x = l.Prepare(buffer, x, threads)
	}
	if x.Features != features || dst.Features != l.Out || dst.Len() != x.Len() || l.Out%height != 0 ||
		l.int8 == nil && len(l.W)+len(l.BF16) != l.In*l.Out || l.BF16 != nil && l.In%16 != 0 ||
		l.A != nil && (l.B.In != l.A.Out || len(l.B.W) != l.B.In*l.Out) {
		panic("kernel: mismatched shapes")
	}
	low := scratch.Get().(*Panels)
	defer scratch.Put(low)
	if l.A != nil {
		low.Resize(x.Len(), l.A.Out)
		l.A.Apply(*low, x, threads)
	}
	tiles := l.Out / height
	together := min(Span, cachedRows/min(depth, x.Features))
	if height == blockRows {
		together = Span
	}
	spans := (x.Len() + together - 1) / together
	parts := min(threads, tiles)
	Parallel(threads, spans*parts, func(_, i int) {
		span, part := i/parts, i%parts
		first, end := span*x.Len()/spans, (span+1)*x.Len()/spans
		j := job{dst: dst.Slice(first, end), x: x.Slice(first, end), first: part * tiles / parts * height, end: (part + 1) * tiles / parts * height, add: add}
		if l.A != nil {
			j.low = low.Slice(first, end)
		}
		rows(j)
	})
}

// A job is a map's outputs from first up to end, for some panels.
type job struct {
	dst, x, low Panels // low is A(x)
	first, end  int
	add         bool
}

func (l *Linear) rows(j job) {
	panels, tile := j.x.Len(), active.tile
	if l.paired {
		tile = fast.tileBF16
	}
	depth := depth
	if l.BF16 == nil && panels*l.In <= cachedRows {
		depth = l.In
	}
	var widened []float32
	if l.BF16 != nil {
		widened = Aligned[float32](Rows * min(depth, l.In))
	}
	for i := 0; i < l.In; i += depth {
		k := min(depth, l.In-i)
		// Each panel prefetches a row of the next tile's weights, or several if they are adjacent.
		share := 1
		if k == l.In && l.BF16 == nil {
			share = (Rows + panels - 1) / panels
		}
		for row := j.first; row < j.end; row += Rows {
			bias := zeros[:]
			if i == 0 && l.Bias != nil {
				bias = l.Bias[row : row+Rows]
			}
			w, stride := l.tileWeights(widened, row, i, k)
			for p := range panels {
				c := j.dst.Data[(p*l.Out+row)*Lanes:]
				start := c
				if i == 0 && !j.add {
					start = zeros[:]
				}
				next := l.address(min(row+Rows+min(p*share, Rows-1), l.Out-1), i)
				tile(c, start, bias, w, j.x.Data[(p*l.In+i)*Lanes:], next, stride, 1, k, share)
				if b := l.B; b != nil && i+k == l.In {
					tile(c, c, zeros[:], b.W[row*b.In:], j.low.Data[p*b.In*Lanes:], b.W[row*b.In:], b.In, 1, b.In, 2*Rows)
				}
			}
		}
	}
}

// tileWeights returns a tile's k weights from (row, i) on as float32, and the
// distance between their rows.
func (l *Linear) tileWeights(widened []float32, row, i, k int) (w []float32, stride int) {
	if l.BF16 == nil {
		return l.W[row*l.In+i:], l.In
	}
	for r := range Rows {
		active.widen(widened[r*k:], l.BF16[(row+r)*l.In+i:], k)
	}
	return widened, k
}

// address points at the weight (row, i), for prefetching only.
func (l *Linear) address(row, i int) []float32 {
	if l.BF16 == nil {
		return l.W[row*l.In+i:]
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&l.BF16[row*l.In+i])), 1)
}
