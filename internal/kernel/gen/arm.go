package main

// arm emits NEON. The Go assembler lacks most of its floating-point
// arithmetic, so those instructions are written as words. R16 is scratch.
type arm struct{ file }

func (*arm) width() int { return 16 }

func (*arm) shape() (rows, vectors int) { return 4, 6 }

func (m *arm) lanes() string {
	if m.double {
		return "D2"
	}
	return "S4"
}

// word encodes a three-register instruction, given its float32 opcode.
func (m *arm) word(name string, opcode uint32, dst, a, b vec) {
	if m.double {
		opcode |= 1 << 22
	}
	m.emit("WORD $0x%08x // V%d = %s V%d, V%d", opcode|uint32(b<<16|a<<5|dst), dst, name, a, b)
}

func (m *arm) argument(dst reg, location string) { m.emit("MOVD %s, R%d", location, dst) }
func (m *arm) move(dst, src reg)                 { m.emit("MOVD R%d, R%d", src, dst) }
func (m *arm) set(dst reg, n int)                { m.emit("MOVD $%d, R%d", n, dst) }
func (m *arm) advance(r reg, n int)              { m.emit("ADD $%d, R%d", n, r) }
func (m *arm) addReg(dst, src reg)               { m.emit("ADD R%d, R%d", src, dst) }
func (m *arm) shiftReg(r reg, bits int)          { m.emit("LSL $%d, R%d", bits, r) }
func (m *arm) leave()                            { m.emit("RET") }

func (m *arm) repeat(count reg, step int, label string) {
	m.emit("SUBS $%d, R%d", step, count)
	m.emit("BGT %s", label)
}

func (m *arm) prefetch(r reg, offset int, near bool) {
	if !near { // the processor follows a forward stream by itself
		m.emit("PRFM %d(R%d), PLDL2KEEP", offset, r)
	}
}

func (m *arm) load(dst vec, r reg, offset int)  { m.emit("FMOVQ %d(R%d), F%d", offset, r, dst) }
func (m *arm) store(src vec, r reg, offset int) { m.emit("FMOVQ F%d, %d(R%d)", src, offset, r) }
func (m *arm) broadcast(dst vec, r reg)         { m.emit("VLD1R (R%d), [V%d.%s]", r, dst, m.lanes()) }

func (m *arm) loadBF16(dst vec, r reg) {
	m.emit("FMOVD (R%d), F%d", r, dst)
	m.emit("VUXTL V%d.H4, V%[1]d.S4", dst)
	m.emit("VSHL $16, V%d.S4, V%[1]d.S4", dst)
}

func (m *arm) broadcastArgument(dst vec, location string) {
	m.emit("FMOVS %s, F%d", location, dst)
	m.emit("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (m *arm) constant(dst vec, value float32) {
	m.emit("MOVD $pool<>+%d(SB), R16", 4*m.intern(value))
	m.emit("VLD1R (R16), [V%d.S4] // %g", dst, value)
}

func (m *arm) zero(dst vec) { m.emit("VEOR V%d.B16, V%[1]d.B16, V%[1]d.B16", dst) }

func (m *arm) binary(o op, dst, a, b vec) {
	name := [...]string{add: "fadd", sub: "fsub", mul: "fmul", div: "fdiv", maximum: "fmax", minimum: "fmin"}[o]
	opcode := [...]uint32{add: 0x4e20d400, sub: 0x4ea0d400, mul: 0x6e20dc00, div: 0x6e20fc00, maximum: 0x4e20f400, minimum: 0x4ea0f400}[o]
	m.word(name, opcode, dst, a, b)
}

func (m *arm) fma(dst, a, b vec) {
	m.emit("VFMLA V%d.%s, V%d.%[2]s, V%[4]d.%[2]s", b, m.lanes(), a, dst)
}

func (m *arm) sqrt(dst, a vec) {
	m.emit("WORD $0x%08x // V%d = fsqrt V%d", 0x6ea1f800|uint32(a<<5|dst), dst, a)
}

func (m *arm) exponent(dst vec) { m.emit("VSHL $23, V%d.S4, V%[1]d.S4", dst) }

// openRows keeps one register for each row.
func (m *arm) openRows(first, stride reg) {
	for r := first; r < first+3; r++ {
		m.emit("ADD R%d, R%d, R%d", stride, r, r+1)
	}
}

func (m *arm) broadcastRow(dst vec, first, _, step reg, row int) {
	m.emit("VLD1R.P (R%d)(R%d), [V%d.%s]", first+reg(row), step, dst, m.lanes())
}

// nextColumn has nothing to do, as broadcastRow advances its row.
func (*arm) nextColumn(_, _ reg) {}
