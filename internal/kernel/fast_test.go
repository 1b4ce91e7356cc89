package kernel

import (
	"math"
	"slices"
	"testing"
)

// Without the instructions, the twins stand in, so that what is built on them is tested everywhere.
func init() {
	if fast == nil {
		fast = &plainFast
	}
}

func TestFastAssemblyEqualsPlain(t *testing.T) {
	t.Log("kernels:", fast.name)
	for _, rows := range []int{16, 48, 384} {
		x, w := random[float32](1, (rows+1)*Lanes, 3), random[float32](2, rows*Lanes, 1)
		for name, run := range map[string]func(s *fastSet, dst []float32){
			"mixNear":  func(s *fastSet, dst []float32) { s.mixNear(dst, x, w, rows) },
			"mixFar":   func(s *fastSet, dst []float32) { s.mixFar(dst, rows*Lanes/8) },
			"quantize": func(s *fastSet, dst []float32) { s.quantize(dst, x, rows) },
			"narrow":   func(s *fastSet, dst []float32) { s.narrow(dst, x, rows) },
			"tileInt8": func(s *fastSet, dst []float32) { s.tileInt8(dst, dst, w, w, x, rows) },
			"tileBF16": func(s *fastSet, dst []float32) {
				a, b := slices.Clone(x), slices.Clone(w)
				s.narrow(a, x, rows)
				s.narrow(b, w, rows)
				s.tileBF16(dst, dst, w, b, a, a, 1, Lanes, rows/2)
			},
		} {
			const guard = 67
			got := random[float32](3, rows*Lanes+2*guard, 1)
			want := slices.Clone(got)
			run(fast, got[guard:])
			run(&plainFast, want[guard:])
			if !slices.EqualFunc(got, want, func(a, b float32) bool {
				// Makers may round a pair of bfloat16 products differently.
				return math.Float32bits(a) == math.Float32bits(b) || name == "tileBF16" && math.Abs(float64(a-b)) < 1e-3
			}) {
				t.Errorf("%s on %d rows differs from plain", name, rows)
			}
		}
	}
}

func TestLowerPrecisionStaysCloseDespiteOutliers(t *testing.T) {
	const in, out, panels = 384, 104, 3
	exact := Linear{In: in, Out: out, W: random[float32](1, in*out, 1), Bias: random[float32](2, out, 9)}
	narrow := Linear{In: in, Out: out, Bias: exact.Bias}
	for _, w := range exact.W {
		narrow.BF16 = append(narrow.BF16, uint16(math.Float32bits(w)>>16))
	}
	narrow.UseBF16()
	quantized := exact
	quantized.UseInt8()
	x := Panels{random[float32](3, panels*in*Lanes, 1), in}
	for token := range panels * Lanes {
		x.Token(token)[7*Lanes] = 40
	}
	result := func(l Linear, threads int) []float32 {
		dst := Panels{random[float32](4, panels*out*Lanes, 9), out}
		l.Add(dst, x, threads)
		return dst.Data
	}
	want := result(exact, 1)
	for name, l := range map[string]Linear{"int8": quantized, "bfloat16": narrow} {
		var wrong, size float64
		for i, got := range result(l, 1) {
			wrong, size = wrong+math.Pow(float64(got-want[i]), 2), size+math.Pow(float64(want[i]), 2)
		}
		if e := math.Sqrt(wrong / size); !(e > 0 && e < 0.012) || !slices.Equal(result(l, 1), result(l, 3)) {
			t.Errorf("%s: the relative error is %g, or depends on the threads", name, e)
		}
	}
}
