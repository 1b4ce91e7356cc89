package main

import (
	"fmt"
	"math"
	"strings"
)

// The tiles are all configured as 16 rows of 64 bytes. A product's left operand
// has a row for each output, and its right one is a strip: 16 lanes of a panel.
const (
	stripBytes = 64
	tileBytes  = 16 * stripBytes
)

const blockParams = "sums, w, x0, x1, next, d0, d1, c0, c1, constants, scales0, scales1, table []float32, k, keep int"

// amxKernels are the fields of kernel.tileSet. Their twins are in plain_tiles_test.go.
var amxKernels = []kernel{
	{"configure", "config []byte", func(p *program) { p.params0("config"); p.tileMemory("LDTILECFG", 0, 0x49, 0, 0, noIndex, 0) }},
	{"release", "", func(p *program) { p.bytes("TILERELEASE", 0xc4, 0xe2, 0x78, 0x49, 0xc0) }},
	{"blockInt8", blockParams, func(p *program) { p.blockInt8(false) }},
	{"blockGELU", blockParams, func(p *program) { p.blockInt8(true) }},
	{"blockBF16", "c0, c1, w, x0, x1, next []float32, nextStride, k, keep int", (*program).blockBF16},
	{"copyBlock", "dst, w []float32, stride, k int", (*program).copyBlock},
	{"product", "c, a, b []float32, cStride, aStride, bStride, bStep, tiles, k int", (*program).product},
	{"quantize", quantizeParams, func(p *program) { p.quantize(true) }},
	{"narrowStrip", "dst, x []float32, rows, mask int", (*program).narrowStrip},
	{"narrowLanes", "dst []uint16, x []float32, stride, rows, mask int", (*program).narrowLanes},
	{"addDiagonals", "scores, table []float32, rows int", (*program).addDiagonals},
	{"addPositions", "scores, toPosition, fromPosition []float32, tiles int", (*program).addPositions},
	{"weigh", "scores, inverse []float32, rows int, scale float32", (*program).weigh},
	{"putStrip", "dst, sums, inverse []float32, rows, mask int", (*program).putStrip},
}

// A tmm numbers a tile register.
type tmm int

const noIndex reg = -1

// bytes spells out an instruction that the Go assembler lacks, as it does all of AMX.
func (p *program) bytes(comment string, code ...int) {
	words := make([]string, len(code))
	for i, b := range code {
		words[i] = fmt.Sprintf("BYTE $0x%02x", b)
	}
	p.emit("%s // %s", strings.Join(words, "; "), comment)
}

// tileMemory encodes an instruction on the memory at base + offset, whose rows are stride apart.
func (p *program) tileMemory(name string, prefix, opcode int, t tmm, base, stride reg, offset int) {
	numbers := []int{0, 3, 1, 2, 6, 7, 8, 9, 10, 11, 12, 13, 15, 14} // of x86Registers
	b, index, comment := numbers[base], 4, name+" "+p.at(base, offset)
	if stride != noIndex {
		index, comment = numbers[stride], fmt.Sprintf("%s(%s*1), TMM%d", comment, p.x86().r(stride), t)
	}
	code := []int{0xc4, 0xe2 ^ index>>3<<6 ^ b>>3<<5, 0x78 | prefix, opcode, 0x44 | int(t)<<3, index&7<<3 | b&7, offset & 0xff}
	if offset > math.MaxInt8 {
		code[4] ^= 0xc0
		code = append(code, offset>>8&0xff, offset>>16, 0)
	}
	p.bytes(comment, code...)
}

func (p *program) loadTile(t tmm, base, stride reg, offset int) {
	p.tileMemory("TILELOADD", 3, 0x4b, t, base, stride, offset)
}

// streamTile loads a tile that should not displace others from the first-level cache.
func (p *program) streamTile(t tmm, base, stride reg) {
	p.tileMemory("TILELOADDT1", 1, 0x4b, t, base, stride, 0)
}

func (p *program) storeTile(t tmm, base, stride reg, offset int) {
	p.tileMemory("TILESTORED", 2, 0x4b, t, base, stride, offset)
}

func (p *program) zeroTile(t tmm) {
	p.bytes(fmt.Sprint("TILEZERO TMM", t), 0xc4, 0xe2, 0x7b, 0x49, 0xc0|int(t)<<3)
}

func (p *program) dot(name string, prefix, opcode int, c, a, b tmm) {
	p.bytes(fmt.Sprintf("%s TMM%d, TMM%d, TMM%d", name, b, a, c), 0xc4, 0xe2, int(^b&15)<<3|prefix, opcode, 0xc0|int(c<<3|a))
}

func (p *program) dotInt8(c, a, b tmm) { p.dot("TDPBSSD", 3, 0x5e, c, a, b) }
func (p *program) dotBF16(c, a, b tmm) { p.dot("TDPBF16PS", 2, 0x5c, c, a, b) }

// blockStep adds 16 rows of two strips, times 32 rows of weights, to the tiles
// 0 and 1 (the first strip), and 2 and 3.
func (p *program) blockStep(dot func(c, a, b tmm), w, x0, x1, narrow, wide reg) {
	p.streamTile(6, x0, wide)
	p.loadTile(4, w, narrow, 0)
	dot(0, 4, 6)
	p.loadTile(5, w, narrow, tileBytes)
	dot(1, 5, 6)
	p.streamTile(7, x1, wide)
	dot(2, 4, 7)
	dot(3, 5, 7)
	p.advance(w, 2*tileBytes)
	p.advance(x0, 16*rowBytes)
	p.advance(x1, 16*rowBytes)
}

// blockInt8 scales the sums of the block before into c0 and c1, while the tiles work on
// this one. It prefetches the weights next, and this block's outputs d0 and d1.
func (p *program) blockInt8(gelu bool) {
	const sums, w, x0, x1, next, c0, c1, constants, k, d0, d1, left, narrow, wide reg = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
	const scales, bias, scale, sum, t vec = 0, 2, 3, 4, 5
	for i, name := range []string{"scales0", "scales1"} {
		p.param(0, name)
		p.load(scales+vec(i), 0, 0)
	}
	activate := func(vec) {}
	if gelu {
		activate = p.tableGELU()
	}
	p.params0("sums", "w", "x0", "x1", "next", "c0", "c1", "constants", "k", "d0", "d1")
	p.mask("keep")
	p.set(left, 32)
	p.set(narrow, stripBytes)
	p.set(wide, rowBytes)
	const rows = 4
	finish := func() {
		for r := range rows {
			p.op("VBROADCASTSS", p.at(constants, 8*r), bias)
			p.op("VBROADCASTSS", p.at(constants, 8*r+4), scale)
			for i, c := range []reg{c0, c1} {
				p.op("VCVTDQ2PS", p.at(sums, 2*i*tileBytes+r*stripBytes), sum)
				p.binary(mul, sum, sum, scale)
				p.op("VMOVUPS.Z", p.at(c, r*rowBytes), "K1", t)
				p.binary(add, t, t, bias)
				p.fma(t, sum, scales+vec(i))
				activate(t)
				p.store(t, c, r*rowBytes)
				p.prefetch(d0+reg(i), r*rowBytes, true)
			}
		}
		p.advance(constants, 8*rows)
		p.advance(sums, rows*stripBytes)
		for _, r := range []reg{c0, c1, d0, d1} {
			p.advance(r, rows*rowBytes)
		}
	}
	for c := range tmm(4) {
		p.zeroTile(c)
	}
	p.unless(k, "JEQ", func() {
		p.loop(k, 16, func() {
			p.blockStep(p.dotInt8, w, x0, x1, narrow, wide)
			for line := range 6 {
				p.prefetch(next, 64*line, false)
			}
			p.advance(next, 6*64)
			p.unless(left, "JEQ", func() {
				finish()
				p.advance(left, -rows)
			})
		})
	})
	p.unless(left, "JEQ", func() { p.loop(left, rows, finish) })
	p.param(sums, "sums")
	for c := range tmm(4) {
		p.storeTile(c, sums, narrow, int(c)*tileBytes)
	}
}

// blockBF16 prefetches four rows of weights from next on, and the outputs below its own.
func (p *program) blockBF16() {
	const c0, c1, w, x0, x1, next, stride, k, keep, narrow, wide, far, row reg = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	p.params0("c0", "c1", "w", "x0", "x1", "next", "nextStride", "k", "keep")
	p.set(narrow, stripBytes)
	p.set(wide, rowBytes)
	p.shiftReg(stride, 2)
	each := func(visit func(t tmm, base, stride reg, offset int)) {
		for c := range tmm(4) {
			visit(c, c0+reg(c/2), wide, int(c%2)*16*rowBytes)
		}
	}
	p.unless(keep, "JEQ", func() { each(p.loadTile) })
	p.unless(keep, "JNE", func() { each(func(t tmm, _, _ reg, _ int) { p.zeroTile(t) }) })
	p.set(row, 32*rowBytes)
	p.loop(k, 16, func() {
		p.blockStep(p.dotBF16, w, x0, x1, narrow, wide)
		p.move(far, next)
		for range 4 {
			p.prefetch(far, 0, false)
			p.addReg(far, stride)
		}
		p.advance(next, 64)
		for _, c := range []reg{c0, c1} {
			p.emit("PREFETCHT1 (%s)(%s*1)", p.x86().r(c), p.x86().r(row))
		}
		p.advance(row, rowBytes)
	})
	each(p.storeTile)
}

// copyBlock takes eight rows at a time, since more would contend for the same sets of the cache.
func (p *program) copyBlock() {
	const dst, w, stride, k, from, to, rows, column reg = 0, 1, 2, 3, 4, 5, 6, 7
	p.params0("dst", "w", "stride")
	p.shiftReg(stride, 2)
	p.set(rows, 32)
	p.loop(rows, 8, func() {
		p.move(column, w)
		p.move(to, dst)
		p.param(k, "k")
		p.loop(k, 16, func() {
			p.move(from, column)
			for r := range 8 {
				p.load(0, from, 0)
				p.store(0, to, r*stripBytes)
				p.addReg(from, stride)
			}
			p.advance(column, stripBytes)
			p.advance(to, 2*tileBytes)
		})
		p.emit("LEAQ (%s)(%s*8), %[1]s", p.x86().r(w), p.x86().r(stride))
		p.advance(dst, 8*stripBytes)
	})
}

// tableGELU loads the vectors from 8 on, and returns what applies GELU to a vector.
func (p *program) tableGELU() func(x vec) {
	const size, index, sum, t, zero, limit, steps, round, table vec = 8, 9, 10, 11, 12, 13, 14, 15, 16
	p.param(0, "table")
	for i := range 3 {
		p.load(table+vec(i), 0, 64*i)
	}
	p.zero(zero)
	p.constant(limit, 4.5)
	p.constant(steps, 15/4.5)
	p.constant(round, 3<<22)
	return func(x vec) {
		p.op("VRANGEPS", 0b1010, limit, x, size) // the lesser size
		p.op("VMOVAPS", round, index)
		p.fma(index, size, steps)
		p.op("VPERMPS", table, index, sum)
		for i := range vec(2) {
			p.op("VPERMPS", table+1+i, index, t)
			p.op("VFMADD213PS", t, size, sum)
		}
		p.binary(maximum, x, zero, x)
		p.binary(add, x, x, sum)
	}
}
