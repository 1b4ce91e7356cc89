package kernel

import "golang.org/x/sys/cpu"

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
	if active.name == avx512.name && cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512BF16 {
		return &vnni
	}
	return nil
}
