package main

import "fmt"

// fastKernels is in the order of the fields of kernel.fastSet. They are for
// AVX-512 with VNNI and BF16 alone, and their twins are in plain_fast_test.go.
var fastKernels = []kernel{
	{"tileInt8", "c, start, bias, w, x []float32, k int", (*program).int8Tile},
	{"tileBF16", tileParams, func(p *program) { p.machine = bf16Machine{p.x86()}; p.tile() }},
	{"turn", turnParams, (*program).turn},
	{"quantize", quantizeParams, func(p *program) { p.quantize(false) }},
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
	p.op(name, b, a, dst)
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

func (p *program) bits(dst vec, value uint32) {
	p.emit("MOVL $0x%08x, R15", value)
	p.emit("VMOVD R15, X%d", dst)
	p.op("VPBROADCASTD", fmt.Sprint("X", dst), dst)
}

func (p *program) narrow() {
	const dst, x, rows reg = 0, 1, 2
	p.params0("dst", "x", "rows")
	p.openPairs()
	p.loop(rows, 2, func() {
		for offset := 0; offset < rowBytes; offset += 64 {
			p.load(0, x, offset)
			p.load(1, x, rowBytes+offset)
			p.pair(0, 1)
			p.store(1, dst, offset)
		}
		p.advance(dst, rowBytes)
		p.advance(x, 2*rowBytes)
	})
}
