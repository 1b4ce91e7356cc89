package main

import (
	"fmt"
	"strings"
)

// The kernels of lower precision are for x86 alone, and name their instructions.

func (p *program) x86() *x86 { return p.machine.(*x86) }

// params0 loads the named parameters into the registers from 0 on.
func (p *program) params0(names ...string) {
	for r, name := range names {
		p.param(reg(r), name)
	}
}

// op emits an instruction as the Go assembler writes it. A vec or a reg is named, and anything else printed.
func (p *program) op(name string, operands ...any) {
	words := make([]string, len(operands))
	for i, operand := range operands {
		switch o := operand.(type) {
		case vec:
			words[i] = p.x86().v(o)
		case reg:
			words[i] = p.x86().r(o)
		case int:
			words[i] = fmt.Sprint("$", o)
		default:
			words[i] = fmt.Sprint(o)
		}
	}
	p.emit("%s %s", name, strings.Join(words, ", "))
}

func (p *program) at(r reg, offset int) string { return fmt.Sprintf("%d(%s)", offset, p.x86().r(r)) }

// unless skips body if the jump is taken after comparing r with 0.
func (p *program) unless(r reg, jump string, body func()) {
	p.labels++
	label := fmt.Sprint("skip", p.labels)
	p.op("CMPQ", r, 0)
	p.op(jump, label)
	body()
	fmt.Fprintf(&p.Buffer, "\n%s:\n", label)
}

// mask loads a parameter's low 16 bits into K1.
func (p *program) mask(name string) {
	p.op("MOVQ", p.params[name], "R15")
	p.op("KMOVW", "R15", "K1")
}

// bits sets each lane of dst to the value.
func (p *program) bits(dst vec, value uint32) {
	p.emit("MOVL $0x%08x, R15", value)
	p.emit("VMOVD R15, X%d", dst)
	p.op("VPBROADCASTD", fmt.Sprint("X", dst), dst)
}
