package main

import (
	"fmt"
	"math"
)

// fastKernels is in the order of the fields of kernel.fastSet. They are for
// AVX-512 with VNNI and BF16 alone, and their twins are in plain_fast_test.go.
var fastKernels = []kernel{
	{"tileInt8", "c, start, bias, w, x []float32, k int", (*program).int8Tile},
	{"tileBF16", tileParams, func(p *program) { p.machine = bf16Machine{p.x86()}; p.tile() }},
	{"mixNear", "dst, x, gain []float32, rows int", (*program).mixNear},
	{"mixFar", "x []float32, n int", (*program).mixFar},
	{"quantize", "dst, x []float32, rows int", func(p *program) { p.quantize(false) }},
	{"narrow", "dst, x []float32, rows int", (*program).narrow},
}

func (p *program) x86() *x86 { return p.machine.(*x86) }

// bf16Machine multiplies pairs of bfloat16 where its x86 would multiply float32.
type bf16Machine struct{ *x86 }

// fma spells out VDPBF16PS, which the Go assembler lacks.
func (m bf16Machine) fma(dst, a, b vec) {
	not := func(v vec, bit, to int) int { return int(^v>>bit&1) << to }
	m.emit("LONG $0x%02x%02x%02x62; WORD $0x%02x52 // VDPBF16PS Z%d, Z%d, Z%d",
		0x40|not(a, 4, 3), int(^a&15)<<3|6, not(dst, 3, 7)|not(b, 4, 6)|not(b, 3, 5)|not(dst, 4, 4)|2,
		0xc0|int(dst&7<<3|b&7), b, a, dst)
}

// integers emits dst = a NAME b, where b is a register or an immediate.
func (p *program) integers(name string, dst, a vec, b any) {
	if v, ok := b.(vec); ok {
		b = p.x86().v(v)
	}
	p.emit("%s %v, Z%d, Z%d", name, b, a, dst)
}

func (p *program) int8Tile() {
	const c, start, x, k, row, w reg = 0, 1, 2, 3, 4, 5
	const input, weight, bias, t vec = 24, 27, 28, 29
	eachSum := func(first func(r int), visit func(sum vec, r, i int)) {
		for r := range tileRows {
			first(r)
			for i := range 3 {
				visit(vec(3*r+i), r, i)
			}
		}
	}
	broadcast := func(dst vec, from reg, element int) {
		p.emit("VBROADCASTSS %d(%s), Z%d", 4*element, p.x86().r(from), dst)
	}
	loadInputs := func() {
		for i := range 3 {
			p.load(input+vec(i), x, 64*i)
		}
	}
	for r, name := range []string{"c", "start", "x", "k", "bias", "w"} {
		p.param(reg(r), name)
	}
	eachSum(func(int) {}, func(sum vec, r, _ int) { broadcast(sum, row, 2*tileRows+r) })
	p.loop(k, 1, func() {
		loadInputs()
		eachSum(func(r int) { broadcast(weight, w, r) }, func(sum vec, _, i int) { p.integers("VPDPBUSD", sum, input+vec(i), weight) })
		p.prefetch(w, 4096, false)
		p.advance(w, 4*tileRows)
		p.advance(x, rowBytes)
	})
	loadInputs() // the lanes' scales
	eachSum(func(r int) {
		broadcast(bias, row, r)
		broadcast(weight, row, tileRows+r)
	}, func(sum vec, r, i int) {
		p.emit("VCVTDQ2PS Z%d, Z%[1]d", sum)
		p.binary(mul, sum, sum, weight)
		p.load(t, start, r*rowBytes+64*i)
		p.binary(add, t, t, bias)
		p.fma(t, sum, input+vec(i))
		p.store(t, c, r*rowBytes+64*i)
	})
}

// hadamard transforms the vectors 0 to n-1, and returns where the results are.
func (p *program) hadamard(n int) []vec {
	at, spare := make([]vec, n), vec(n)
	for i := range at {
		at[i] = vec(i)
	}
	for gap := 1; gap < n; gap *= 2 {
		for i := range n {
			if i&gap == 0 {
				p.binary(add, spare, at[i], at[i+gap])
				p.binary(sub, at[i+gap], at[i], at[i+gap])
				at[i], spare = spare, at[i]
			}
		}
	}
	return at
}

func (p *program) mixNear() {
	const dst, x, gain, rows reg = 0, 1, 2, 3
	for r, name := range []string{"dst", "x", "gain", "rows"} {
		p.param(reg(r), name)
	}
	p.loop(rows, 16, func() {
		for offset := 0; offset < rowBytes; offset += 64 {
			for i := range 16 {
				p.load(vec(i), x, i*rowBytes+offset)
				p.emit("VMULPS.BCST %d(%s), Z%d, Z%[3]d", 4*i, p.x86().r(gain), i)
			}
			for i, v := range p.hadamard(16) {
				p.store(v, dst, i*rowBytes+offset)
			}
		}
		p.advance(dst, 16*rowBytes)
		p.advance(x, 16*rowBytes)
		p.advance(gain, 16*4)
	})
}

func (p *program) mixFar() {
	const n, stride reg = 8, 9
	p.param(0, "x")
	p.param(n, "n")
	p.move(stride, n)
	p.shiftReg(stride, 2)
	for r := range reg(7) {
		p.move(r+1, r)
		p.addReg(r+1, stride)
	}
	p.loop(n, 16, func() {
		for i := range 8 {
			p.load(vec(i), reg(i), 0)
		}
		for i, v := range p.hadamard(8) {
			p.store(v, reg(i), 0)
			p.advance(reg(i), 64)
		}
	})
}

// packRows runs body for each vector of each group of rows of x, and stores the
// vector that it returns in one row of dst.
func (p *program) packRows(group int, body func(i int, load func(v vec, row int)) vec) {
	const dst, x, rows reg = 0, 1, 2
	for r, name := range []string{"dst", "x", "rows"} {
		p.param(reg(r), name)
	}
	p.loop(rows, group, func() {
		for i := range 3 {
			p.store(body(i, func(v vec, row int) { p.load(v, x, row*rowBytes+64*i) }), dst, 64*i)
		}
		p.advance(dst, rowBytes)
		p.advance(x, group*rowBytes)
	})
}

func (p *program) bits(dst vec, value uint32) {
	p.emit("MOVL $0x%08x, R15", value)
	p.emit("VPBROADCASTD R15, Z%d", dst)
}

// quantize gives bytes that are signed, or else 128 too large.
func (p *program) quantize(signed bool) {
	const dst, x, rows reg = 0, 1, 2
	const top, inverse, t, sum, c, round, signs vec = 0, 3, 6, 7, 8, 9, 10
	p.param(x, "x")
	p.param(rows, "rows")
	p.bits(c, math.MaxInt32)
	for i := range vec(3) {
		p.constant(top+i, 1e-30)
	}
	p.loop(rows, 1, func() {
		for i := range vec(3) {
			p.load(t, x, 64*int(i))
			p.integers("VPANDD", t, t, c)
			p.integers("VPMAXUD", top+i, top+i, t) // keeps a NaN
		}
		p.advance(x, rowBytes)
	})
	p.constant(c, 127)
	for i := range vec(3) {
		p.binary(div, inverse+i, c, top+i)
		p.binary(div, top+i, top+i, c)
	}
	// Adding round leaves the byte in the low bits. The four sets of high bits add up to c.
	p.constant(round, 3<<22+128)
	p.bits(c, 0x8b400000)
	if signed {
		p.bits(signs, 0x80808080)
	}
	p.packRows(4, func(i int, load func(vec, int)) vec {
		for row := range 4 {
			load(t, row)
			p.emit("VFMADD213PS Z%d, Z%d, Z%d", round, inverse+vec(i), t)
			if row == 0 {
				p.integers("VPSUBD", sum, t, c)
				continue
			}
			p.integers("VPSLLD", t, t, fmt.Sprint("$", 8*row))
			p.integers("VPADDD", sum, sum, t)
		}
		if signed {
			p.integers("VPXORD", sum, sum, signs)
		}
		return sum
	})
	for i := range 3 {
		p.store(top+vec(i), dst, 64*i)
	}
}

func (p *program) narrow() {
	const low, high, half, mask vec = 0, 1, 2, 3
	p.bits(half, 0x8000)
	p.bits(mask, 0xffff0000)
	p.packRows(2, func(_ int, load func(vec, int)) vec {
		load(low, 0)
		load(high, 1)
		p.integers("VPADDD", low, low, half)
		p.integers("VPADDD", high, high, half)
		p.integers("VPSRLD", low, low, "$16")
		p.integers("VPANDD", high, high, mask)
		p.integers("VPORD", high, high, low)
		return high
	})
}
