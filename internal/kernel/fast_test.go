package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestFastAssemblyEqualsPlain(t *testing.T) {
	for _, assembly := range fastSets() {
		t.Log("kernels:", assembly.name)
		for _, rows := range []int{128, 384} {
			x, w := random[float32](1, (rows+1)*Lanes, 3), random[float32](2, rows*Lanes, 1)
			small := slices.Clone(w) // bytes whose pairs cannot overflow
			for i := range small {
				small[i] = math.Float32frombits(math.Float32bits(w[i])&0xbfbfbfbf | math.Float32bits(w[i])&0x80808080>>1)
			}
			runs := map[string]func(s *fastSet, dst []float32){
				"quantize": func(s *fastSet, dst []float32) {
					turned := dst[rows*Lanes/2:]
					top := turned[rows*strip:]
					if s.turn(turned, top, x, w, rows); s.limitPairs != nil {
						s.limitPairs(top, turned, rows)
					}
					s.quantize(dst, turned, top, rows)
				},
				"transpose": func(s *fastSet, dst []float32) { s.transpose(dst, x, rows+1, 19) },
				"tileInt8":  func(s *fastSet, dst []float32) { s.tileInt8(dst, dst, w, small, x, rows) },
			}
			if assembly.narrow != nil {
				runs["narrow"] = func(s *fastSet, dst []float32) { s.narrow(dst, x, rows) }
				runs["tileBF16"] = func(s *fastSet, dst []float32) {
					a, b := slices.Clone(x), slices.Clone(w)
					s.narrow(a, x, rows)
					s.narrow(b, w, rows)
					s.tileBF16(dst, dst, w, b, a, a, 1, Lanes, rows/2, 1)
				}
			}
			for name, run := range runs {
				const guard = 67
				got := random[float32](3, rows*Lanes+2*guard, 1)
				want := slices.Clone(got)
				run(assembly, got[guard:])
				run(plainFast(vector(assembly.lanes())), want[guard:])
				if !slices.EqualFunc(got, want, func(a, b float32) bool {
					// Makers may round a pair of bfloat16 products differently.
					return math.Float32bits(a) == math.Float32bits(b) || name == "tileBF16" && math.Abs(float64(a-b)) < 1e-3
				}) {
					t.Errorf("%s: %s on %d rows differs from plain", assembly.name, name, rows)
				}
			}
		}
	}
}

// fastSets lists the assembly of lower precision that the processor runs.
func fastSets() (sets []*fastSet) {
	defer func(found set) { active = found }(active)
	for _, active = range supported() {
		if s := fastest(); s != nil {
			sets = append(sets, s)
		}
	}
	return sets
}

// The twins take part, so that what is built on the kernels is tested everywhere.
func TestLowerPrecisionStaysCloseDespiteOutliers(t *testing.T) {
	eachTiles(t, staysCloseDespiteOutliers)
	for _, s := range append(fastSets(), plainFast(strip/2)) {
		with(t, s.name, s, nil, staysCloseDespiteOutliers)
	}
}

func staysCloseDespiteOutliers(t *testing.T) {
	const in, out, rank, panels = 1280, 64, 8, 3
	exact := Linear{In: in, Out: out, W: random[float32](1, in*out, 1), Bias: random[float32](2, out, 9)}
	a, b := Linear{In: in, Out: rank, W: random[float32](5, in*rank, 1)}, Linear{In: rank, Out: out, W: random[float32](6, rank*out, 0.2)}
	narrow := Linear{In: in, Out: out}
	for _, w := range exact.W {
		narrow.BF16 = append(narrow.BF16, uint16(math.Float32bits(w)>>16))
	}
	narrow.UseBF16()
	x := Panels{random[float32](3, panels*in*Lanes, 1), in}
	for token := range panels * Lanes {
		x.Token(token)[7*Lanes] = 40
	}
	adapted := exact
	adapted.A, adapted.B = &a, &b
	// features copies some of each panel's features.
	features := func(first, n int) Panels {
		some := Panels{Features: n}
		for p := range panels {
			some.Data = append(some.Data, x.Panel(p)[first*Lanes:][:n*Lanes]...)
		}
		return some
	}
	type term struct {
		Linear
		x Panels
	}
	sum := func(terms []term, threads int) []float32 {
		dst := Panels{random[float32](4, panels*out*Lanes, 9), out}
		for _, term := range terms {
			term.Add(dst, term.x, threads)
		}
		return dst.Data
	}
	for name, c := range map[string]struct{ got, want []term }{
		"bfloat16": {[]term{{narrow, x}}, []term{{Linear{In: in, Out: out, W: exact.W}, x}}},
		"int8":     {[]term{{exact.Int8(Part{In: in, Out: out}), x}}, []term{{exact, x}}},
		"int8, adapted and in parts": {
			[]term{{adapted.Int8(Part{In: 256, Out: out}), features(0, 256)}, {adapted.Int8(Part{FirstIn: 256, In: 1024, Out: out}), features(256, 1024)}},
			[]term{{adapted, x}},
		},
	} {
		if name == "bfloat16" && !HasBF16() {
			continue
		}
		var wrong, size float64
		got := sum(c.got, 1)
		for i, want := range sum(c.want, 1) {
			wrong, size = wrong+math.Pow(float64(got[i]-want), 2), size+math.Pow(float64(want), 2)
		}
		if e := math.Sqrt(wrong / size); !(e > 0 && e < 0.016) || !slices.Equal(got, sum(c.got, 3)) {
			t.Errorf("%s: the relative error is %g, or depends on the threads", name, e)
		}
	}
}
