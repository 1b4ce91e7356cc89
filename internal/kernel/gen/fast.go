package main

import "slices"

// These are the fields of kernel.fastSet, for AVX2 and for AVX-512 with VNNI.
// Their twins are in plain_fast_test.go.
var (
	int8Kernels = []kernel{
		{"tileInt8", "c, start, bias, w, x []float32, k int", (*program).int8Tile},
		{"turn", "turned, top, x, gain []float32, rows int", (*program).turn},
		{"quantize", quantizeParams, func(p *program) { p.quantize(false) }},
		{"transpose", "dst, src []float32, dstStride, srcStride int", (*program).transpose},
	}
	maddKernels = slices.Concat(int8Kernels, []kernel{{"limitPairs", "top, turned []float32, rows int", (*program).limitPairs}})
	vnniKernels = slices.Concat(int8Kernels, []kernel{
		{"tileBF16", tileParams, func(p *program) { p.machine = bf16Machine{p.x86()}; p.tile() }},
		{"narrow", "dst, x []float32, rows int", (*program).narrow},
	})
)

// bf16Machine multiplies pairs of bfloat16 where its x86 would multiply float32.
type bf16Machine struct{ *x86 }

// fma spells out VDPBF16PS, which the Go assembler lacks.
func (m bf16Machine) fma(dst, a, b vec) {
	not := func(v vec, bit, to int) int { return int(^v>>bit&1) << to }
	m.emit("LONG $0x%02x%02x%02x62; WORD $0x%02x52 // VDPBF16PS Z%d, Z%d, Z%d",
		0x40|not(a, 4, 3), int(^a&15)<<3|6, not(dst, 3, 7)|not(b, 4, 6)|not(b, 3, 5)|not(dst, 4, 4)|2,
		0xc0|int(dst&7<<3|b&7), b, a, dst)
}

// int8Tile covers a tile with the blocks that fit in the registers.
func (p *program) int8Tile() {
	rows, vectors := tileRows, 3
	if p.width() == 32 {
		rows, vectors = 4, 2
		p.bits(15, 0x00010001)
	}
	for offset := 0; offset < rowBytes; offset += vectors * p.width() {
		for row := 0; row < tileRows; row += rows {
			p.int8Block(row, rows, offset, vectors)
		}
	}
}

func (p *program) int8Block(firstRow, rows, offset, vectors int) {
	const c, start, x, k, constants, w reg = 0, 1, 2, 3, 4, 5
	input := vec(rows * vectors)
	weight, bias, t := input+vec(vectors), input+vec(vectors)+1, input+vec(vectors)+2
	eachSum := func(first func(r int), visit func(sum vec, r, i int)) {
		for r := range rows {
			first(firstRow + r)
			for i := range vectors {
				visit(vec(vectors*r+i), firstRow+r, i)
			}
		}
	}
	broadcast := func(dst vec, from reg, element int) { p.op("VBROADCASTSS", p.at(from, 4*element), dst) }
	loadInputs := func(row int) {
		for i := range vectors {
			p.load(input+vec(i), x, row*rowBytes+offset+i*p.width())
		}
	}
	dot := func(sum vec, _, i int) {
		if p.width() == 64 {
			p.op("VPDPBUSD", weight, input+vec(i), sum)
			return
		}
		p.op("VPMADDUBSW", weight, input+vec(i), t)
		p.op("VPMADDWD", vec(15), t, t) // by ones
		p.op("VPADDD", t, sum, sum)
	}
	p.params0("c", "start", "x", "k", "bias", "w")
	eachSum(func(int) {}, func(sum vec, r, _ int) { broadcast(sum, constants, 2*tileRows+r) })
	p.loop(k, 2, func() {
		for step := range 2 {
			loadInputs(step)
			eachSum(func(r int) { broadcast(weight, w, step*tileRows+r) }, dot)
		}
		if firstRow+offset == 0 {
			p.prefetch(w, 4096, false)
		}
		p.advance(w, 2*4*tileRows)
		p.advance(x, 2*rowBytes)
	})
	loadInputs(0) // the lanes' scales
	eachSum(func(r int) {
		broadcast(bias, constants, r)
		broadcast(weight, constants, tileRows+r)
	}, func(sum vec, r, i int) {
		at := r*rowBytes + offset + i*p.width()
		p.op("VCVTDQ2PS", sum, sum)
		p.binary(mul, sum, sum, weight)
		p.load(t, start, at)
		p.binary(add, t, t, bias)
		p.fma(t, sum, input+vec(i))
		p.store(t, c, at)
	})
}

// transpose turns a square of vectors: by pairs, by fours, and then by 16 bytes at a time.
func (p *program) transpose() {
	const dst, src, dstStride, srcStride reg = 0, 1, 2, 3
	n := vec(p.width() / 4)
	p.params0("dst", "src", "dstStride", "srcStride")
	p.shiftReg(dstStride, 2)
	p.shiftReg(srcStride, 2)
	for v := range n {
		p.load(v, src, 0)
		p.addReg(src, srcStride)
	}
	for v := vec(0); v < n; v += 2 {
		p.op("VUNPCKLPS", v+1, v, n+v)
		p.op("VUNPCKHPS", v+1, v, n+v+1)
	}
	for v := vec(0); v < n; v += 4 {
		for i := range vec(2) {
			p.op("VUNPCKLPD", n+v+i+2, n+v+i, v+2*i)
			p.op("VUNPCKHPD", n+v+i+2, n+v+i, v+2*i+1)
		}
	}
	name, even, odd, from, to := "VSHUFF32X4", 0x88, 0xdd, vec(0), n
	if n == 8 {
		name, even, odd = "VPERM2F128", 0x20, 0x31
	}
	for gap := vec(4); gap < n; gap, from, to = 2*gap, to, from {
		for v := range n {
			if v&gap == 0 {
				p.op(name, even, from+v+gap, from+v, to+v)
				p.op(name, odd, from+v+gap, from+v, to+v+gap)
			}
		}
	}
	for v := range n {
		p.store(from+v, dst, 0)
		p.addReg(dst, dstStride)
	}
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
