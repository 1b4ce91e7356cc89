package main

import "math"

const quantizeParams = "dst, turned, top []float32, rows int"

// hadamard transforms the vectors 0 to n-1, and returns where the results are. It also uses vector n.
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

// turn mixes 16 adjacent rows in each eighth of the features, and then the
// eighths. It takes those 128 rows together, while they are in the first-level cache.
func (p *program) turn() {
	const turned, x, gain, eighth, left, count, to, from, signs, xStride, stride reg = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
	const t, size, top vec = 9, 14, 15
	width := p.width()
	p.params0("turned", "x", "gain", "rows")
	p.op("SHRQ", 3, eighth)
	p.op("IMUL3Q", rowBytes, eighth, xStride)
	p.op("IMUL3Q", width, eighth, stride)
	p.move(left, eighth)
	p.bits(size, math.MaxInt32)
	p.constant(top, 1e-30)
	p.loop(left, 16, func() {
		p.move(to, turned)
		p.move(from, x)
		p.move(signs, gain)
		p.set(count, 8)
		p.loop(count, 1, func() {
			for half := range 2 {
				for i := range 8 {
					p.op("VBROADCASTSS", p.at(signs, 4*(8*half+i)), vec(i))
					p.op("VMULPS", p.at(from, (8*half+i)*rowBytes), vec(i), vec(i))
					p.emit("PREFETCHT0 %s(%s*1)", p.at(from, (8*half+i)*rowBytes), p.x86().r(xStride))
				}
				for i, v := range p.hadamard(8) {
					if half == 0 {
						p.store(v, to, i*width)
						continue
					}
					p.load(t, to, i*width)
					p.binary(sub, t+1, t, v)
					p.binary(add, t, t, v)
					p.store(t, to, i*width)
					p.store(t+1, to, (8+i)*width)
				}
			}
			p.addReg(to, stride)
			p.addReg(from, xStride)
			p.emit("LEAQ (%s)(%s*4), %[1]s", p.x86().r(signs), p.x86().r(eighth))
		})
		p.set(count, 16)
		p.loop(count, 1, func() {
			p.move(from, turned)
			p.move(to, turned)
			for i := range vec(8) {
				p.load(i, from, 0)
				p.addReg(from, stride)
			}
			for _, v := range p.hadamard(8) {
				p.store(v, to, 0)
				p.addReg(to, stride)
				p.op("VANDPS", size, v, v)
				p.op("VPMAXUD", v, top, top) // keeps a NaN
			}
			p.advance(turned, width)
		})
		p.advance(x, 16*rowBytes)
		p.advance(gain, 16*4)
	})
	p.param(to, "top")
	p.store(top, to, 0)
}

func (p *program) limitPairs() {
	const top, turned, rows reg = 0, 1, 2
	const largest, size, sum vec = 0, 1, 2
	p.params0("top", "turned", "rows")
	p.load(largest, top, 0)
	p.bits(size, math.MaxInt32)
	p.loop(rows, 2, func() {
		p.load(sum, turned, 0)
		p.op("VADDPS", p.at(turned, p.width()), sum, sum)
		p.op("VANDPS", size, sum, sum)
		p.op("VPMAXUD", sum, largest, largest)
		p.advance(turned, 2*p.width())
	})
	p.store(largest, top, 0)
}

// quantize gives bytes that are signed, or else 128 too large.
func (p *program) quantize(signed bool) {
	const dst, turned, top, rows reg = 0, 1, 2, 3
	const scale, inverse, t, sum, c, round, signs vec = 0, 1, 2, 3, 4, 5, 6
	p.params0("dst", "turned", "top", "rows")
	p.load(scale, top, 0)
	p.constant(c, 127)
	p.binary(div, inverse, c, scale)
	p.binary(div, scale, scale, c)
	// Adding round leaves the byte in the low bits. The four sets of high bits add up to c.
	p.constant(round, 3<<22+128)
	p.bits(c, 0x8b400000)
	p.bits(signs, 0x80808080)
	p.loop(rows, 4, func() {
		for row := range 4 {
			p.load(t, turned, row*p.width())
			p.op("VFMADD213PS", round, inverse, t)
			if row == 0 {
				p.op("VPSUBD", c, t, sum)
				continue
			}
			p.op("VPSLLD", 8*row, t, t)
			p.op("VPADDD", t, sum, sum)
		}
		if signed {
			p.op("VXORPS", signs, sum, sum)
		}
		p.store(sum, dst, 0)
		p.advance(dst, rowBytes)
		p.advance(turned, 4*p.width())
	})
	p.store(scale, dst, 0)
}
