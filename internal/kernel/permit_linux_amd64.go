package kernel

import "syscall"

// allowTiles asks Linux for the tile state, for the whole process. It refuses if
// it is too old, or if some thread's signal stack could not hold that state.
// Go's own, of 32 kB, can.
func allowTiles() bool {
	const requestPermission, tileData = 0x1023, 18
	_, _, failure := syscall.RawSyscall(syscall.SYS_ARCH_PRCTL, requestPermission, tileData, 0)
	return failure == 0
}
