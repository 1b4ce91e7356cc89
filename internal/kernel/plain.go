package kernel

import "math"

// plain defines the kernels. The assembly gives the same bits. Every product
// is converted to float32, which stops the compiler from fusing it.
var plain = set{"plain", tilePlain, tile64Plain, normPlain, softmaxPlain, geluPlain, swigluPlain, rotatePlain, widenPlain}

// fma returns a*b + c, rounded once.
func fma(a, b, c float32) float32 {
	product := float64(a) * float64(b) // exact
	sum := product + float64(c)
	// Rounding twice errs only if the first rounding lands midway between two
	// float32 values. What it lost then says on which side the sum lies.
	if math.Float64bits(sum)&(1<<29-1) == 1<<28 {
		part := sum - product
		if lost := (product - (sum - part)) + (float64(c) - part); lost != 0 {
			sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
		}
	}
	return float32(sum)
}

func tilePlain(c, start, bias, w, x, _ []float32, rowStride, step, k, _ int) {
	for row := range Rows {
		var sums [Lanes]float32
		for lane := range sums {
			sums[lane] = start[row*Lanes+lane] + bias[row]
		}
		for i := range k {
			weight := w[row*rowStride+i*step]
			for lane, input := range x[i*Lanes:][:Lanes] {
				sums[lane] = fma(weight, input, sums[lane])
			}
		}
		copy(c[row*Lanes:], sums[:])
	}
}

func tile64Plain(c, w, x []float64, cStride, rowStride, step, k int) {
	for row := range Rows {
		sums := c[row*cStride:][:lanes64]
		for i := range k {
			weight := w[row*rowStride+i*step]
			for lane, input := range x[i*lanes64:][:lanes64] {
				sums[lane] = math.FMA(weight, input, sums[lane])
			}
		}
	}
}

// normPlain takes center as 1/rows to subtract the mean, or 0 not to, and
// share as 1/rows.
func normPlain(dst, x, gain, shift []float32, rows int, center, share, epsilon float32) {
	for lane := range Lanes {
		var mean, squares float32
		for row := range rows {
			mean += x[row*Lanes+lane]
		}
		mean = float32(mean * center)
		for row := range rows {
			d := x[row*Lanes+lane] - mean
			squares = fma(d, d, squares)
		}
		scale := 1 / float32(math.Sqrt(float64(fma(squares, share, epsilon))))
		for row := range rows {
			i := row*Lanes + lane
			dst[i] = fma(float32((x[i]-mean)*scale), gain[row], shift[row])
		}
	}
}

func softmaxPlain(x []float32, rows int, scale float32) {
	for lane := range Lanes {
		top, sum := float32(-math.MaxFloat32), float32(0)
		for i := lane; i < rows*Lanes; i += Lanes {
			top = max(top, x[i])
		}
		for i := lane; i < rows*Lanes; i += Lanes {
			x[i] = exp(float32((x[i] - top) * scale))
			sum += x[i]
		}
		for i := lane; i < rows*Lanes; i += Lanes {
			x[i] *= 1 / sum
		}
	}
}

func polynomial(x float32, coefficients ...float32) float32 {
	sum := coefficients[0]
	for _, c := range coefficients[1:] {
		sum = fma(sum, x, c)
	}
	return sum
}

// exp writes x as n·ln 2 + r, and returns 2ⁿ times the Taylor series of eʳ.
// It needs x ≤ 88, and is exactly 0 from -88 down.
func exp(x float32) float32 {
	const round = 3<<22 + 127 // adding it leaves n + 127 in the low bits
	x = max(x, -88)
	power := fma(x, math.Log2E, round)
	n := power - round
	r := fma(n, 355.0/512-math.Ln2, fma(n, -355.0/512, x))
	series := polynomial(r, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1)
	return float32(math.Float32frombits(math.Float32bits(power)<<23) * series)
}

// geluPlain computes max(x, 0) - |x|·erfc(|x|/√2)/2, with erfc from Abramowitz
// and Stegun's formula 7.1.26, which is within 1.5e-7.
func geluPlain(xs []float32, n int) {
	for i, x := range xs[:n] {
		size := max(-x, x)
		t := 1 / polynomial(size, 0.3275911/math.Sqrt2, 1)
		t = float32(t * polynomial(t, -1.061405429/2, 1.453152027/2, -1.421413741/2, 0.284496736/2, -0.254829592/2))
		xs[i] = fma(float32(t*size), exp(float32(float32(x*x)*-0.5)), max(x, 0))
	}
}

func swigluPlain(gate, up []float32, n int) {
	for i, x := range gate[:n] {
		gate[i] = x / (exp(min(-x, 80)) + 1) * up[i]
	}
}

func rotatePlain(a, b, cos, sin []float32, n int) {
	for i := range n {
		a[i], b[i] = float32(a[i]*cos[i])-float32(b[i]*sin[i]), fma(a[i], sin[i], float32(b[i]*cos[i]))
	}
}

func widenPlain(dst []float32, src []uint16, n int) {
	for i, bits := range src[:n] {
		dst[i] = math.Float32frombits(uint32(bits) << 16)
	}
}
