package kernel

import (
	"math"
	"runtime"
	"slices"
	"testing"
)

// with runs a test on the given kernels. Nil tiles are a processor, or a system, without AMX.
func with(t *testing.T, name string, s *fastSet, amx *tileSet, test func(*testing.T)) {
	foundFast, foundTiles := fast, tiles
	defer func() { fast, tiles = foundFast, foundTiles }()
	fast, tiles = s, func() *tileSet { return amx }
	t.Run(name, test)
}

// eachTiles runs a test on the twins, and on AMX if it is here.
func eachTiles(t *testing.T, test func(*testing.T)) {
	if HasTiles() {
		t.Run("amx", test)
	}
	with(t, "plain tiles", plainFast(strip), &plainTiles, test)
}

func TestTileAssemblyEqualsPlain(t *testing.T) {
	if !HasTiles() {
		t.Skip("the processor has no AMX")
	}
	assembly := holdTiles()
	defer assembly.drop()
	for _, k := range []int{16, 48, 192} {
		x, w := random[float32](1, 4*(k+32)*Lanes, 3), random[float32](2, 4*(k+32)*Lanes, 1)
		a, b := slices.Clone(x), slices.Clone(w)
		narrowPlain(a, x, len(x)/Lanes)
		narrowPlain(b, w, len(w)/Lanes)
		blocks := func(block blockFunc, dst []float32) {
			sums, constants := dst[blockRows*Lanes:], random[float32](4, 2*blockRows, 1e-5)
			for _, keep := range []int{0, allLanes} {
				block(sums, w, x, x[32:], w, x, x, dst, dst[32:], constants, x, x[16:], geluTable(), k, keep)
			}
			block(sums, nil, nil, nil, nil, x, x, dst, dst[16:], constants, x, x[16:], geluTable(), 0, allLanes)
		}
		top := slices.Repeat([]float32{20}, strip)
		for name, run := range map[string]func(s *tileSet, dst []float32){
			"blockInt8": func(s *tileSet, dst []float32) { blocks(s.blockInt8, dst) },
			"blockGELU": func(s *tileSet, dst []float32) { blocks(s.blockGELU, dst) },
			"blockBF16": func(s *tileSet, dst []float32) {
				s.blockBF16(dst, dst[32:], b, a, a[16:], b, 7, k, 0)
				s.blockBF16(dst, dst[16:], a, b, b[32:], b, 7, k, allLanes)
			},
			"copyBlock":    func(s *tileSet, dst []float32) { s.copyBlock(dst, w, k+5, k) },
			"product":      func(s *tileSet, dst []float32) { s.product(dst, a, b, 19, 21, 23, 3, k/strip%7, k) },
			"quantize":     func(s *tileSet, dst []float32) { s.quantize(dst, x, top, k) },
			"narrowStrip":  func(s *tileSet, dst []float32) { s.narrowStrip(dst, x, k, 0x0ffc) },
			"narrowLanes":  func(s *tileSet, dst []float32) { s.narrowLanes(halves(dst)[1:], x, 35, k, 0x07ff) },
			"addDiagonals": func(s *tileSet, dst []float32) { s.addDiagonals(dst, x, k-3) },
			"addPositions": func(s *tileSet, dst []float32) { s.addPositions(dst, x, w, k/strip) },
			"weigh": func(s *tileSet, dst []float32) {
				dst[3] = float32(math.Inf(-1))
				s.weigh(dst, dst[k*strip:], k-2, 2.5)
			},
			"putStrip": func(s *tileSet, dst []float32) { s.putStrip(dst, x, w, k, 0x7ff0) },
		} {
			const guard = 67
			got := random[float32](3, len(x)+2*guard, 3)
			want := slices.Clone(got)
			run(assembly, got[guard:])
			run(&plainTiles, want[guard:])
			if !slices.EqualFunc(got, want, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }) {
				t.Errorf("%s on %d rows differs from plain", name, k)
			}
		}
	}
}

// Collections and yields stop the goroutines, and move them between threads.
func TestTilesSurviveTheScheduler(t *testing.T) {
	if !HasTiles() {
		t.Skip("the processor has no AMX")
	}
	const in, out, panels = 256, 64, 3
	exact := Linear{In: in, Out: out, W: random[float32](1, in*out, 1)}
	l, x := exact.Int8(Part{In: in, Out: out}), Panels{random[float32](2, panels*in*Lanes, 1), in}
	want := Panels{make([]float32, panels*out*Lanes), out}
	l.Apply(want, x, 1)
	Parallel(8, 64, func(_, job int) {
		if job%8 == 0 {
			runtime.GC()
		}
		got := Panels{make([]float32, len(want.Data)), out}
		runtime.Gosched()
		if l.Apply(got, x, 2); !slices.Equal(got.Data, want.Data) {
			t.Error("a product changed")
		}
	})
}

func TestTableGELU(t *testing.T) {
	for _, x := range random[float32](1, 10_000, 3) {
		want := float64(x) * math.Erfc(-float64(x)/math.Sqrt2) / 2
		if got := tableGELU(x, geluTable()); !(math.Abs(float64(got)-want) < 2e-4) {
			t.Fatalf("GELU(%g) = %g, want %g", x, got, want)
		}
	}
}

func TestHeadIsAttentionWhereverItLies(t *testing.T) {
	const size, head, panels, features = 64, 1, 3, 128
	panelsOf := func(seed uint64, n int) Panels { return Panels{random[float32](seed, n*features*Lanes, 1), features} }
	dot := func(a Panels, i int, b Panels, j int) (sum float64) {
		for f := head * size; f < (head+1)*size; f++ {
			sum += float64(a.Token(i)[f*Lanes]) * float64(b.Token(j)[f*Lanes])
		}
		return sum
	}
	eachTiles(t, func(t *testing.T) {
		for _, n := range []int{1, 16, 33, 75} {
			q, k, v, qr, kr := panelsOf(1, panels), panelsOf(2, panels), panelsOf(3, panels), panelsOf(4, 4), panelsOf(5, 4)
			rows, bias := make([]int, 2*n-1), random[float32](6, 2*(n+Margin)+1, 8)
			for i := range rows {
				rows[i] = i
			}
			for name, terms := range map[string]Terms{
				"causal": {Causal: true}, "bias": {Bias: bias}, "positions": {Positions: &NewPositions(qr, kr, rows, size)[head]},
			} {
				terms.Scale = 0.1
				// attend moves the sequence to the given place in a batch, and returns its results.
				attend := func(first int) (out []float32) {
					moved := []Panels{panelsOf(7, panels), panelsOf(8, panels), panelsOf(9, panels)}
					for side, from := range []Panels{q, k, v} {
						for at := range n * features {
							moved[side].Token(first + at/features)[at%features*Lanes] = from.Token(at / features)[at%features*Lanes]
						}
					}
					var h Head
					h.Reset(size, n)
					h.Append(moved[1], moved[2], head, first, first+n)
					h.Attend(moved[0], head, first, first+n, 0, terms)
					for at := range n * size {
						out = append(out, moved[0].Token(first + at/size)[(head*size+at%size)*Lanes])
					}
					return out
				}
				got := attend(0)
				if !slices.Equal(got, attend(47)) || !slices.Equal(got, attend(panels*Lanes-n)) {
					t.Errorf("%s, %d tokens: the bits depend on the place", name, n)
				}
				for i := range n {
					mix, total := make([]float64, size), 0.0
					for j := 0; j < n && (j <= i || !terms.Causal); j++ {
						score := dot(q, i, k, j)
						if terms.Bias != nil {
							score += float64(bias[n+Margin+i-j])
						} else if terms.Positions != nil {
							score += dot(q, i, kr, n-1+i-j) + dot(k, j, qr, n-1+i-j)
						}
						total += math.Exp(score / 10)
						for f := range mix {
							mix[f] += math.Exp(score/10) * float64(v.Token(j)[(head*size+f)*Lanes])
						}
					}
					for f, want := range mix {
						if !(math.Abs(float64(got[i*size+f])-want/total) < 0.03) {
							t.Fatalf("%s, %d tokens: feature %d of query %d is %g, want %g", name, n, f, i, got[i*size+f], want/total)
						}
					}
				}
			}
		}
	})
}
