package kernel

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

// Linear is the map x ↦ W·x + Bias. Out must be a multiple of [Rows].
type Linear struct {
	In, Out int
	W       []float32 // [Out][In]
	Bias    []float32 // [Out], or nil
}

// One pass reads depth inputs of at most Span panels, which then stay in the
// second-level cache while the weights stream by.
const (
	depth = 256
	// Span is the number of panels that a Linear handles best at a time.
	Span = 10
)

// Apply sets dst to the map of x.
func (l *Linear) Apply(dst, x Panels, threads int) { l.run(dst, x, false, threads) }

// Add adds the map of x to dst.
func (l *Linear) Add(dst, x Panels, threads int) { l.run(dst, x, true, threads) }

func (l *Linear) run(dst, x Panels, add bool, threads int) {
	if x.Features != l.In || dst.Features != l.Out || dst.Len() != x.Len() || l.Out%Rows != 0 || len(l.W) != l.In*l.Out {
		panic("kernel: mismatched shapes")
	}
	tiles := l.Out / Rows
	spans := (x.Len() + Span - 1) / Span
	parts := min(threads, tiles)
	Parallel(threads, spans*parts, func(_, job int) {
		span, part := job/parts, job%parts
		first, end := span*x.Len()/spans, (span+1)*x.Len()/spans
		l.rows(dst.Slice(first, end), x.Slice(first, end), part*tiles/parts*Rows, (part+1)*tiles/parts*Rows, add)
	})
}

// rows computes the outputs from first up to end.
func (l *Linear) rows(dst, x Panels, first, end int, add bool) {
	panels := x.Len()
	for i := 0; i < l.In; i += depth {
		k := min(depth, l.In-i)
		for row := first; row < end; row += Rows {
			bias := zeroTile[:]
			if i == 0 && l.Bias != nil {
				bias = l.Bias[row : row+Rows]
			}
			w := l.W[row*l.In+i:]
			for p := range panels {
				c := dst.Data[(p*l.Out+row)*Lanes:]
				start := c
				if i == 0 && !add {
					start = zeroTile[:]
				}
				// Each panel prefetches one row of the next tile's weights.
				next := w[min((Rows+p)*l.In, len(w)-1):]
				if p >= Rows {
					next = w
				}
				active.tile(c, start, bias, w, x.Data[(p*l.In+i)*Lanes:], next, l.In, 1, k)
			}
		}
	}
}
