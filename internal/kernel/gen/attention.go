package main

import "fmt"

// The kernels of attention on AMX. Scores are a strip: a row of 16 queries for each key.

func (p *program) product() {
	const c, a, b, cStride, aStride, bStride, bStep, tiles, k, a0, b0 reg = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	p.params0("c", "a", "b", "cStride", "aStride", "bStride", "bStep", "tiles")
	for r := cStride; r <= bStep; r++ {
		p.shiftReg(r, 2)
	}
	down := func(r, stride reg) { // by 16 rows
		for range 2 {
			p.emit("LEAQ (%s)(%s*8), %[1]s", p.x86().r(r), p.x86().r(stride))
		}
	}
	some := func(n tmm) {
		for t := range n {
			p.zeroTile(t)
			p.move(a0+2*reg(t), a)
			p.move(b0+2*reg(t), b)
			down(a, aStride)
			p.op("SUBQ", bStep, b)
		}
		p.param(k, "k")
		p.loop(k, 16, func() {
			for t := range n {
				left, right := a0+2*reg(t), b0+2*reg(t)
				p.loadTile(4+t, left, aStride, 0)
				p.loadTile(6+t, right, bStride, 0)
				p.dotBF16(t, 4+t, 6+t)
				p.advance(left, stripBytes)
				down(right, bStride)
			}
		})
		for t := range n {
			p.storeTile(t, c, cStride, 0)
			down(c, cStride)
		}
	}
	p.advance(tiles, -1)
	p.move(k, tiles)
	p.op("IMULQ", bStep, k)
	p.addReg(b, k)
	p.unless(tiles, "JEQ", func() { p.loop(tiles, 2, func() { some(2) }) })
	p.unless(tiles, "JNE", func() { some(1) })
}

// pair rounds low and high to bfloat16, and leaves both in high. The vectors 30 and 31 are from openPairs.
func (p *program) pair(low, high vec) {
	p.op("VPADDD", vec(30), low, low)
	p.op("VPADDD", vec(30), high, high)
	p.op("VPSRLD", 16, low, low)
	p.op("VPTERNLOGD", 0xec, vec(31), low, high) // high & mask | low
}

func (p *program) openPairs() {
	p.bits(30, 0x8000)
	p.bits(31, 0xffff0000)
}

func (p *program) narrowStrip() {
	const dst, x, rows reg = 0, 1, 2
	p.params0("dst", "x", "rows")
	p.mask("mask")
	p.openPairs()
	p.loop(rows, 2, func() {
		for i := range 2 {
			p.op("VMOVUPS.Z", p.at(x, i*rowBytes), "K1", vec(i))
		}
		p.pair(0, 1)
		p.store(1, dst, 0)
		p.advance(dst, stripBytes)
		p.advance(x, 2*rowBytes)
	})
}

func (p *program) narrowLanes() {
	const dst, x, stride, rows reg = 0, 1, 2, 3
	p.params0("dst", "x", "stride", "rows")
	p.mask("mask")
	p.shiftReg(stride, 1)
	p.openPairs()
	p.loop(rows, 1, func() {
		p.op("VPADDD.Z", p.at(x, 0), vec(30), "K1", vec(0))
		p.op("VPSRLD", 16, vec(0), vec(0))
		p.op("VPMOVDW", vec(0), p.at(dst, 0))
		p.addReg(dst, stride)
		p.advance(x, rowBytes)
	})
}

func (p *program) addDiagonals() {
	const scores, table, rows reg = 0, 1, 2
	p.params0("scores", "table", "rows")
	p.loop(rows, 1, func() {
		p.load(0, scores, 0)
		p.op("VADDPS", p.at(table, -4)+"("+p.x86().r(rows)+"*4)", vec(0), vec(0))
		p.store(0, scores, 0)
		p.advance(scores, stripBytes)
	})
}

func (p *program) addPositions() {
	const scores, to, from, tiles, offset reg = 0, 1, 2, 3, 4
	const diagonal, term vec = 0, 1
	p.params0("scores", "toPosition", "fromPosition", "tiles")
	p.op("VCVTPS2DQ", fmt.Sprintf("pool<>+%d(SB)", 4*len(p.pool)), diagonal)
	for lane := range 16 {
		p.pool = append(p.pool, float32(17*lane))
	}
	p.move(offset, tiles)
	p.shiftReg(offset, 10)
	p.addReg(to, offset)
	p.loop(tiles, 1, func() {
		for row := range 16 {
			p.op("KXNORW", "K0", "K0", "K1")
			p.zero(term)
			p.op("VGATHERDPS", p.at(to, -(row+1)*stripBytes)+"(Z0*4)", "K1", term)
			p.op("VADDPS", p.at(from, 4*(31*row+15)), term, term)
			p.op("VADDPS", p.at(scores, row*stripBytes), term, term)
			p.store(term, scores, row*stripBytes)
		}
		p.advance(scores, tileBytes)
		p.advance(to, -tileBytes)
		p.advance(from, 2*tileBytes)
	})
}

// weigh takes 2ˣ as a cubic in the fraction of x, which is as close as bfloat16 can show.
func (p *program) weigh() {
	const scores, inverse, rows, row reg = 0, 1, 2, 3
	const x, top, sum, fraction, power, scale, least, cubic vec = 0, 2, 4, 6, 7, 9, 10, 11
	p.params0("scores", "inverse")
	down := func(visit func(i vec), done func()) {
		p.move(row, scores)
		p.param(rows, "rows")
		p.loop(rows, 2, func() {
			for i := range vec(2) {
				p.load(x+i, row, int(i)*stripBytes)
				visit(i)
			}
			done()
			p.advance(row, 2*stripBytes)
		})
	}
	for i := range vec(2) {
		p.constant(top+i, -1e30)
		p.zero(sum + i)
	}
	down(func(i vec) { p.binary(maximum, top+i, top+i, x+i) }, func() {})
	p.binary(maximum, top, top, top+1)
	p.broadcastArgument(scale, p.params["scale"])
	p.binary(mul, top, top, scale)
	p.constant(least, -64)
	for i, c := range []float32{0.0780245, 0.2260672, 0.6958335, 0.9999252} {
		p.constant(cubic+vec(i), c)
	}
	p.openPairs()
	down(func(i vec) {
		p.op("VFMSUB213PS", top, scale, x+i)
		p.op("VCMPPS", 6, least, x+i, "K1") // above, or NaN
		p.op("VREDUCEPS", 0b1001, x+i, fraction)
		p.op("VMOVAPS", cubic, power)
		for c := range vec(3) {
			p.op("VFMADD213PS", cubic+1+c, fraction, power)
		}
		p.op("VSCALEFPS.Z", x+i, power, "K1", x+i)
		p.binary(add, sum+i, sum+i, x+i)
	}, func() {
		p.pair(x, x+1)
		p.store(x+1, scores, 0)
		p.advance(scores, stripBytes)
	})
	p.binary(add, sum, sum, sum+1)
	p.constant(x, 1)
	p.binary(div, x, x, sum)
	p.store(x, inverse, 0)
}

func (p *program) putStrip() {
	const dst, sums, inverse, rows reg = 0, 1, 2, 3
	p.params0("dst", "sums", "inverse", "rows")
	p.mask("mask")
	p.load(1, inverse, 0)
	p.loop(rows, 1, func() {
		p.op("VMULPS", p.at(sums, 0), vec(1), vec(0))
		p.op("VMOVUPS", vec(0), "K1", p.at(dst, 0))
		p.advance(dst, rowBytes)
		p.advance(sums, stripBytes)
	})
}
