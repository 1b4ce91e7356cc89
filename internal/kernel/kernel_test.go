package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func random[T float32 | float64](seed uint64, n int, scale T) []T {
	r := rand.New(rand.NewPCG(seed, 1))
	s := make([]T, n)
	for i := range s {
		s[i] = T(r.NormFloat64()) * scale
	}
	return s
}

// twins runs a kernel of every set on n values that lie unaligned between
// guards, and wants the plain set's result in all of them.
func twins[T float32 | float64](t *testing.T, name string, n int, run func(s set, data []T)) {
	t.Helper()
	const guard = 67
	result := func(s set) []T {
		data := random[T](uint64(n), n+2*guard, 6)
		run(s, data[guard:guard+n])
		return data
	}
	want := result(plain)
	for _, s := range supported() {
		if !slices.Equal(result(s), want) {
			t.Errorf("%s on %d values: %s differs from plain", name, n, s.name)
		}
	}
}

func TestAssemblyEqualsPlain(t *testing.T) {
	t.Log("active:", Name())
	for _, k := range []int{1, 2, 7, 48, 131} {
		a, b, x := random[float32](1, 16*k+TileSize, 1), random[float32](2, k*Lanes+Rows, 1), random[float32](3, k*Lanes, 3)
		twins(t, "tile", TileSize, func(s set, c []float32) {
			s.tile(c, a, b, a, x, a, k+3, 1, k, 1)
			s.tile(c, c, b, b, x, a, 1, Lanes, k, 0)
		})
		twins(t, "tile64", Rows*29, func(s set, c []float64) {
			s.tile64(c, random[float64](1, Rows*k, 1), random[float64](2, k*lanes64, 1), 29, k, 1, k)
		})
		twins(t, "norm", k*Lanes, func(s set, dst []float32) {
			s.norm(dst, x, a, b, k, 1/float32(k), 1/float32(k), 1e-5)
			s.norm(dst, dst, b, a, k, 0, 1/float32(k), 1e-6)
		})
		twins(t, "softmax", (k+1)*Lanes, func(s set, x []float32) {
			x[5] = float32(math.Inf(-1))
			s.softmax(x, k+1, 2.5)
		})
		twins(t, "gelu", k*Lanes, func(s set, x []float32) { s.gelu(x, len(x)) })
		twins(t, "swiglu", k*Lanes, func(s set, gate []float32) {
			gate[0], gate[1] = -200, 200
			s.swiglu(gate, x, len(x))
		})
		twins(t, "rotate", 2*k*Lanes, func(s set, ab []float32) { s.rotate(ab, ab[len(x):], x, b, len(x)) })
		twins(t, "widen", k*16, func(s set, dst []float32) {
			src := make([]uint16, len(dst))
			for i := range src {
				src[i] = uint16(math.Float32bits(x[i]) >> 16)
			}
			s.widen(dst, src, len(dst))
		})
	}
}

func TestFMARoundsOnce(t *testing.T) {
	// The product is 2⁻²⁴ - 2⁻⁷⁰, so the sum is just below a midpoint.
	a, b, c := float32(1+0x1p-23), float32(0x1p-24-0x1p-47), float32(1+0x1p-23)
	exact := new(big.Float).SetPrec(200).SetFloat64(float64(a) * float64(b))
	want, _ := exact.Add(exact, big.NewFloat(float64(c))).Float32()
	if got := fma(a, b, c); got != want || float32(math.FMA(float64(a), float64(b), float64(c))) == want {
		t.Errorf("fma = %x, want %x, which rounding twice must miss", got, want)
	}
}

func TestApproximations(t *testing.T) {
	x := random[float32](1, 200*Lanes, 5)
	got := slices.Clone(x)
	GELU(got)
	for i, v := range x {
		v := float64(v)
		if want := v * math.Erfc(-v/math.Sqrt2) / 2; math.Abs(float64(got[i])-want) > 6e-7 {
			t.Fatalf("GELU(%g) = %g, want %g", v, got[i], want)
		}
		if e := float64(exp(x[i])); math.Abs(e/math.Exp(v)-1) > 4e-7 {
			t.Fatalf("exp(%g) = %g, want %g", v, e, math.Exp(v))
		}
	}
	if e := exp(float32(math.Inf(-1))); e != 0 {
		t.Errorf("exp(-Inf) = %g", e)
	}
}

func TestLinear(t *testing.T) {
	const in, out, panels = depth + 13, 3 * Rows, Span + 1
	l := Linear{In: in, Out: out, W: random[float32](1, in*out, 1), Bias: random[float32](2, out, 1)}
	x := Panels{random[float32](3, panels*in*Lanes, 1), in}
	for _, threads := range []int{1, 2, 5} {
		dst := Panels{random[float32](4, panels*out*Lanes, 1), out}
		l.Apply(dst, x, threads)
		l.Add(dst, x, threads)
		for token := 0; token < panels*Lanes; token += 7 {
			for o := range out {
				var want float32
				for range 2 {
					want += l.Bias[o]
					for i := range in {
						want = fma(l.W[o*in+i], x.Token(token)[i*Lanes], want)
					}
				}
				if got := dst.Token(token)[o*Lanes]; got != want {
					t.Fatalf("%d threads: token %d, output %d = %g, want %g", threads, token, o, got, want)
				}
			}
		}
	}
}

func TestAdapterIsItsTwoMapsAfterTheWeights(t *testing.T) {
	const in, out, rank = depth + 13, 3 * Rows, Rows
	a, b := Linear{In: in, Out: rank, W: random[float32](5, in*rank, 1)}, Linear{In: rank, Out: out, W: random[float32](6, rank*out, 1)}
	for _, panels := range []int{1, Span + 1} {
		l, x := Linear{In: in, Out: out, W: random[float32](1, in*out, 1)}, Panels{random[float32](3, panels*in*Lanes, 1), in}
		var low, got, want Panels
		low.Resize(panels, rank)
		got.Resize(panels, out)
		want.Resize(panels, out)
		l.Apply(want, x, 1)
		a.Apply(low, x, 1)
		b.Add(want, low, 1)
		l.A, l.B = &a, &b
		if l.Apply(got, x, 2); !slices.Equal(got.Data, want.Data) {
			t.Errorf("%d panels differ", panels)
		}
	}
}

func TestProductsMatchGonum(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {7, 3}, {25, depth + 1}, {Span*lanes64 + 31, 19}} {
		n, k := size[0], size[1]
		a, b := random[float64](1, n*k, 1), random[float64](2, n*k, 1)
		var want mat.Dense
		want.Mul(mat.NewDense(k, n, a).T(), mat.NewDense(k, n, b))
		full, lower := random[float64](3, n*n, 1), random[float64](3, n*n, 1)
		left, right := Matrix{a, k, n, n, 1}.T(), Matrix{b, k, n, n, 1}
		AddProduct(Matrix{full, n, n, n, 1}, -2, left, right)
		AddLowerProduct(Matrix{lower, n, n, n, 1}, -2, left, right)
		for i, start := range random[float64](3, n*n, 1) {
			if math.Abs(full[i]-start+2*want.At(i/n, i%n)) > 1e-11 || i%n <= i/n && lower[i] != full[i] {
				t.Fatalf("size %v, element %d: full %g, lower %g", size, i, full[i], lower[i])
			}
		}
	}
}

// BenchmarkLinear gives the matrix kernel's rate on one core.
func BenchmarkLinear(b *testing.B) {
	const in, out = 768, 3072
	l := Linear{In: in, Out: out, W: random[float32](1, in*out, 1)}
	var x, dst Panels
	x.Resize(Span, in)
	dst.Resize(Span, out)
	copy(x.Data, random[float32](2, len(x.Data), 1))
	for b.Loop() {
		l.Apply(dst, x, 1)
	}
	b.ReportMetric(2*in*out*Span*Lanes*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}
