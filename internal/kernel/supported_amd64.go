package kernel

import (
	"os"

	"golang.org/x/sys/cpu"
)

// supported lists the sets that this processor runs, fastest first.
func supported() []set {
	var sets []set
	if cpu.X86.HasAVX512F {
		sets = append(sets, avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, avx2)
	}
	return append(sets, plain)
}

// fastest returns the kernels of lower precision, if this processor runs them.
func fastest() *fastSet {
	switch {
	case active.name == avx2.name:
		return &madd
	case active.name != avx512.name || !cpu.X86.HasAVX512VNNI:
		return nil
	case !cpu.X86.HasAVX512BF16:
		s := vnni
		s.tileBF16, s.narrow = nil, nil
		return &s
	}
	return &vnni
}

// findTiles returns the AMX kernels, if the processor has them and the system allows them.
func findTiles() *tileSet {
	if fast == &vnni && os.Getenv("TRAITVEC_KERNELS") != avx512.name &&
		cpu.X86.HasAMXTile && cpu.X86.HasAMXInt8 && cpu.X86.HasAMXBF16 && allowTiles() {
		return &amx
	}
	return nil
}
