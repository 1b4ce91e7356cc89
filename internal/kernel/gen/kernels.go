package main

import "math"

// These match the constants of package kernel.
const (
	tileRows = 8
	rowBytes = 192 // one row of a panel: 48 float32 or 24 float64
)

// A kernel is a Go function's name and parameters, and what writes its body.
type kernel struct {
	name, params string
	body         func(*program)
}

const tileParams = "c, start, bias, w, x, next []float32, rowStride, step, k, nextStep int"

// kernels are the fields of kernel.set. Each one's definition
// is its twin in plain.go.
var kernels = []kernel{
	{"tile", tileParams, (*program).tile},
	{"tile64", "c, w, x []float64, cStride, rowStride, step, k int", (*program).tile},
	{"norm", "dst, x, gain, shift []float32, rows int, center, share, epsilon float32", (*program).norm},
	{"softmax", "x []float32, rows int, scale float32", (*program).softmax},
	{"gelu", "x []float32, n int", (*program).gelu},
	{"swiglu", "gate, up []float32, n int", (*program).swiglu},
	{"rotate", "a, b, cos, sin []float32, n int", (*program).rotate},
	{"widen", "dst []float32, src []uint16, n int", (*program).widen},
}

// A program is one kernel being written for one machine.
type program struct {
	machine
	*file
	params map[string]string
}

func (p *program) param(dst reg, name string) { p.argument(dst, p.params[name]) }

// loop runs body until count, less step each time, is used up.
func (p *program) loop(count reg, step int, body func()) {
	label := p.label()
	body()
	p.repeat(count, step, label)
}

// tile covers a tile with the blocks that fit in the machine's registers.
func (p *program) tile() {
	rows, vectors := p.shape()
	for row := 0; row < tileRows; row += rows {
		for offset := 0; offset < rowBytes; offset += vectors * p.width() {
			p.block(row, offset)
		}
	}
}

func (p *program) block(firstRow, offset int) {
	const c, cStride, x, k, rowStride, step, other, w, nextStep reg = 0, 1, 2, 3, 4, 5, 6, 7, 11
	rows, vectors := p.shape()
	sum := func(row, i int) vec { return vec(row*vectors + i) }
	input, weight := sum(rows, 0), sum(rows+1, 0)
	sizeBits, start := 2, "start"
	if p.double {
		sizeBits, start = 3, "c"
	}
	stride := func(r reg, name string) {
		p.param(r, name)
		p.shiftReg(r, sizeBits)
	}
	// eachSum visits the block's place in a tile, and calls done after each row.
	eachSum := func(name string, visit func(v vec, r reg, offset int), done func(row int)) {
		p.param(c, name)
		for range firstRow {
			p.addReg(c, cStride)
		}
		for row := range rows {
			for i := range vectors {
				visit(sum(row, i), c, offset+i*p.width())
			}
			p.addReg(c, cStride)
			done(row)
		}
	}

	if p.double {
		stride(cStride, "cStride")
		eachSum(start, p.load, func(int) {})
	} else {
		p.set(cStride, rowBytes)
		p.param(other, "bias")
		p.advance(other, 4*firstRow)
		eachSum(start, p.load, func(row int) {
			p.broadcast(weight, other)
			p.advance(other, 4)
			for i := range vectors {
				p.binary(add, sum(row, i), sum(row, i), weight)
			}
		})
		p.param(other, "next")
		stride(nextStep, "nextStep")
	}
	stride(rowStride, "rowStride")
	stride(step, "step")
	p.param(w, "w")
	for range firstRow {
		p.addReg(w, rowStride)
	}
	p.openRows(w, rowStride)
	p.param(x, "x")
	p.param(k, "k")
	p.loop(k, 1, func() {
		for i := range vectors {
			p.load(input+vec(i), x, offset+i*p.width())
		}
		for row := range rows {
			p.broadcastRow(weight, w, rowStride, step, row)
			for i := range vectors {
				p.fma(sum(row, i), weight, input+vec(i))
			}
		}
		if firstRow+offset == 0 {
			for line := 0; line < rowBytes; line += 64 {
				p.prefetch(x, 4*rowBytes+line, true)
			}
			if !p.double {
				p.prefetch(other, 0, false)
				p.addReg(other, nextStep)
			}
		}
		p.nextColumn(w, step)
		p.advance(x, rowBytes)
	})
	eachSum("c", p.store, func(int) {})
}

// strips runs body for each vector-wide column of a panel. The body calls
// down to visit that column's rows, with the row's address in register 0.
func (p *program) strips(body func(down func(visit func()))) {
	const row, top, count, left reg = 0, 1, 2, 3
	p.param(top, "x")
	p.set(left, rowBytes)
	p.loop(left, p.width(), func() {
		body(func(visit func()) {
			p.move(row, top)
			p.param(count, "rows")
			p.loop(count, 1, func() {
				visit()
				p.advance(row, rowBytes)
			})
		})
		p.advance(top, p.width())
	})
}

func (p *program) norm() {
	const row, dstTop, dst, gain, shift reg = 0, 4, 5, 6, 7
	const x, mean, squares, scale, t vec = 0, 1, 2, 3, 4
	centered := func() {
		p.load(x, row, 0)
		p.binary(sub, x, x, mean)
	}
	p.param(dstTop, "dst")
	p.strips(func(down func(func())) {
		p.zero(mean)
		down(func() {
			p.load(x, row, 0)
			p.binary(add, mean, mean, x)
		})
		p.broadcastArgument(t, p.params["center"])
		p.binary(mul, mean, mean, t)
		p.zero(squares)
		down(func() {
			centered()
			p.fma(squares, x, x)
		})
		p.broadcastArgument(scale, p.params["epsilon"])
		p.broadcastArgument(t, p.params["share"])
		p.fma(scale, squares, t)
		p.sqrt(scale, scale)
		p.constant(t, 1)
		p.binary(div, scale, t, scale)
		p.move(dst, dstTop)
		p.param(gain, "gain")
		p.param(shift, "shift")
		down(func() {
			centered()
			p.binary(mul, x, x, scale)
			p.broadcast(t, gain)
			p.broadcast(squares, shift)
			p.fma(squares, x, t)
			p.store(squares, dst, 0)
			p.advance(dst, rowBytes)
			p.advance(gain, 4)
			p.advance(shift, 4)
		})
		p.advance(dstTop, p.width())
	})
}

func (p *program) softmax() {
	const row reg = 0
	const x, top, sum, scale vec = 0, 1, 2, 3
	p.broadcastArgument(scale, p.params["scale"])
	p.strips(func(down func(func())) {
		p.constant(top, -math.MaxFloat32)
		down(func() {
			p.load(x, row, 0)
			p.binary(maximum, top, top, x)
		})
		p.zero(sum)
		down(func() {
			p.load(x, row, 0)
			p.binary(sub, x, x, top)
			p.binary(mul, x, x, scale)
			p.exp(x)
			p.binary(add, sum, sum, x)
			p.store(x, row, 0)
		})
		p.constant(x, 1)
		p.binary(div, sum, x, sum)
		down(func() {
			p.load(x, row, 0)
			p.binary(mul, x, x, sum)
			p.store(x, row, 0)
		})
	})
}

// flat runs body for each vector of n elements. The named slices are in
// registers 0, 1 and so on.
func (p *program) flat(body func(), slices ...string) {
	n := reg(len(slices))
	for i, name := range slices {
		p.param(reg(i), name)
	}
	p.param(n, "n")
	p.loop(n, p.width()/4, func() {
		body()
		for r := range n {
			p.advance(r, p.width())
		}
	})
}

// polynomial evaluates coefficients, highest first, at x by Horner's rule. It
// uses a and b, and returns the one that holds the result.
func (p *program) polynomial(x, a, b vec, coefficients ...float32) vec {
	p.constant(a, coefficients[0])
	for _, c := range coefficients[1:] {
		p.constant(b, c)
		p.fma(b, a, x)
		a, b = b, a
	}
	return a
}

// exp sets x to its exponential, using vectors 12 to 14.
func (p *program) exp(x vec) {
	const power, a, b vec = 12, 13, 14
	p.constant(a, -88)
	p.binary(maximum, x, x, a)
	p.constant(power, 3<<22+127)
	p.constant(a, math.Log2E)
	p.fma(power, x, a)
	p.constant(b, 3<<22+127)
	p.binary(sub, b, power, b)
	p.exponent(power)
	p.constant(a, -355.0/512)
	p.fma(x, b, a)
	p.constant(a, 355.0/512-math.Ln2)
	p.fma(x, b, a)
	p.binary(mul, x, power, p.polynomial(x, a, b, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1))
}

func (p *program) gelu() {
	const x, size, t, e, a, b, zero vec = 0, 1, 2, 3, 4, 5, 6
	p.zero(zero)
	p.flat(func() {
		p.load(x, 0, 0)
		p.binary(sub, size, zero, x)
		p.binary(maximum, size, size, x)
		p.constant(b, 1)
		p.binary(div, t, b, p.polynomial(size, e, a, 0.3275911/math.Sqrt2, 1))
		p.binary(mul, e, x, x)
		p.constant(a, -0.5)
		p.binary(mul, e, e, a)
		p.exp(e)
		p.binary(mul, t, t, p.polynomial(t, a, b, -1.061405429/2, 1.453152027/2, -1.421413741/2, 0.284496736/2, -0.254829592/2))
		p.binary(mul, t, t, size)
		p.binary(maximum, x, x, zero)
		p.fma(x, t, e)
		p.store(x, 0, 0)
	}, "x")
}

func (p *program) swiglu() {
	const x, e, t vec = 0, 1, 2
	p.flat(func() {
		p.load(x, 0, 0)
		p.zero(e)
		p.binary(sub, e, e, x)
		p.constant(t, 80)
		p.binary(minimum, e, e, t)
		p.exp(e)
		p.constant(t, 1)
		p.binary(add, e, e, t)
		p.binary(div, x, x, e)
		p.load(t, 1, 0)
		p.binary(mul, x, x, t)
		p.store(x, 0, 0)
	}, "gate", "up")
}

func (p *program) rotate() {
	const a, b, cos, sin, s, t vec = 0, 1, 2, 3, 4, 5
	p.flat(func() {
		for v := range sin + 1 {
			p.load(v, reg(v), 0)
		}
		p.binary(mul, s, a, cos)
		p.binary(mul, t, b, sin)
		p.binary(sub, s, s, t)
		p.store(s, 0, 0)
		p.binary(mul, s, b, cos)
		p.fma(s, a, sin)
		p.store(s, 1, 0)
	}, "a", "b", "cos", "sin")
}

func (p *program) widen() {
	const dst, src, n reg = 0, 1, 2
	p.param(dst, "dst")
	p.param(src, "src")
	p.param(n, "n")
	p.loop(n, p.width()/4, func() {
		p.loadBF16(0, src)
		p.store(0, dst, 0)
		p.advance(dst, p.width())
		p.advance(src, p.width()/2)
	})
}
