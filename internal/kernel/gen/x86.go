package main

import "fmt"

// x86 emits AVX2 with FMA (32-byte vectors) or AVX-512F (64-byte vectors).
type x86 struct {
	file
	bytes int
}

var x86Registers = []string{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R15", "R14"}

func (*x86) r(r reg) string { return x86Registers[r] }

func (m *x86) v(v vec) string {
	if m.bytes == 64 {
		return fmt.Sprintf("Z%d", v)
	}
	return fmt.Sprintf("Y%d", v)
}

// precision is the last letter of a floating-point mnemonic.
func (m *x86) precision() string {
	if m.double {
		return "D"
	}
	return "S"
}

func (m *x86) width() int { return m.bytes }

func (m *x86) shape() (rows, vectors int) { return m.bytes / 8, 3 }

func (m *x86) argument(dst reg, location string) { m.emit("MOVQ %s, %s", location, m.r(dst)) }
func (m *x86) move(dst, src reg)                 { m.emit("MOVQ %s, %s", m.r(src), m.r(dst)) }
func (m *x86) set(dst reg, n int)                { m.emit("MOVQ $%d, %s", n, m.r(dst)) }
func (m *x86) advance(r reg, n int)              { m.emit("ADDQ $%d, %s", n, m.r(r)) }
func (m *x86) addReg(dst, src reg)               { m.emit("ADDQ %s, %s", m.r(src), m.r(dst)) }
func (m *x86) shiftReg(r reg, bits int)          { m.emit("SHLQ $%d, %s", bits, m.r(r)) }

func (m *x86) repeat(count reg, step int, label string) {
	m.emit("SUBQ $%d, %s", step, m.r(count))
	m.emit("JGT %s", label)
}

func (m *x86) prefetch(r reg, offset int, near bool) {
	level := 1
	if near {
		level = 0
	}
	m.emit("PREFETCHT%d %d(%s)", level, offset, m.r(r))
}

func (m *x86) leave() {
	m.emit("VZEROUPPER")
	m.emit("RET")
}

func (m *x86) load(dst vec, r reg, offset int) {
	m.emit("VMOVUPS %d(%s), %s", offset, m.r(r), m.v(dst))
}

func (m *x86) store(src vec, r reg, offset int) {
	m.emit("VMOVUPS %s, %d(%s)", m.v(src), offset, m.r(r))
}

func (m *x86) loadBF16(dst vec, r reg) {
	m.emit("VPMOVZXWD (%s), %s", m.r(r), m.v(dst))
	m.emit("VPSLLD $16, %s, %[1]s", m.v(dst))
}

func (m *x86) broadcastArgument(dst vec, location string) {
	m.emit("VBROADCASTS%s %s, %s", m.precision(), location, m.v(dst))
}

func (m *x86) broadcast(dst vec, r reg) { m.broadcastArgument(dst, "("+m.r(r)+")") }

func (m *x86) constant(dst vec, value float32) {
	m.emit("VBROADCASTSS pool<>+%d(SB), %s // %g", 4*m.intern(value), m.v(dst), value)
}

func (m *x86) zero(dst vec) { m.emit("VPXOR X%d, X%[1]d, X%[1]d", dst) }

func (m *x86) binary(o op, dst, a, b vec) {
	name := [...]string{add: "ADD", sub: "SUB", mul: "MUL", div: "DIV", maximum: "MAX", minimum: "MIN"}[o]
	m.emit("V%sP%s %s, %s, %s", name, m.precision(), m.v(b), m.v(a), m.v(dst))
}

func (m *x86) fma(dst, a, b vec) {
	m.emit("VFMADD231P%s %s, %s, %s", m.precision(), m.v(b), m.v(a), m.v(dst))
}

func (m *x86) sqrt(dst, a vec)  { m.emit("VSQRTPS %s, %s", m.v(a), m.v(dst)) }
func (m *x86) exponent(dst vec) { m.emit("VPSLLD $23, %s, %[1]s", m.v(dst)) }

// openRows keeps row 0 in first, row 4 in first+1 and three strides in first+2.
func (m *x86) openRows(first, stride reg) {
	m.emit("LEAQ (%s)(%s*4), %s", m.r(first), m.r(stride), m.r(first+1))
	m.emit("LEAQ (%s)(%[1]s*2), %s", m.r(stride), m.r(first+2))
}

func (m *x86) broadcastRow(dst vec, first, stride, _ reg, row int) {
	index := []string{"", "(" + m.r(stride) + "*1)", "(" + m.r(stride) + "*2)", "(" + m.r(first+2) + "*1)"}
	m.broadcastArgument(dst, "("+m.r(first+reg(row/4))+")"+index[row%4])
}

func (m *x86) nextColumn(first, step reg) {
	m.addReg(first, step)
	if rows, _ := m.shape(); rows > 4 {
		m.addReg(first+1, step)
	}
}
