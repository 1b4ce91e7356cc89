//go:build linux && (amd64 || arm64)

package cell

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// refused are the system calls that a command finds missing.
var refused = []uint32{
	// These act without a system call that strace would see, or take its place.
	unix.SYS_IO_URING_SETUP, unix.SYS_SECCOMP, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_OPEN_BY_HANDLE_AT,
	// The user's keyring is in no namespace.
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	// These hold memory that counts neither as a process's nor as the disk's.
	unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET,
	// These open much of the kernel, and no skill needs them.
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
}

// families are the kinds of socket that a network namespace confines. AF_VSOCK, for one, it does not.
var families = []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}

// filterFile returns a seccomp filter, ready for bubblewrap to read.
func filterFile() (*os.File, error) {
	const (
		call, architecture, firstArgument = 0, 4, 16 // offsets in struct seccomp_data
		x32                               = 0x40000000
		allow, refuse                     = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	var program []unix.SockFilter
	load := func(offset uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	answer := func(action uint32) { program = append(program, unix.SockFilter{Code: unix.BPF_RET, K: action}) }
	// when answers if the test of what is loaded against k comes out as holds.
	when := func(test uint16, k uint32, holds bool, action uint32) {
		jump := unix.SockFilter{Code: unix.BPF_JMP | test, K: k, Jt: 1}
		if holds {
			jump.Jt, jump.Jf = 0, 1
		}
		program = append(program, jump)
		answer(action)
	}
	load(architecture)
	when(unix.BPF_JEQ, map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH], false, refuse)
	load(call)
	when(unix.BPF_JGE, x32, true, refuse)
	for _, number := range refused {
		when(unix.BPF_JEQ, number, true, refuse)
	}
	when(unix.BPF_JEQ, unix.SYS_SOCKET, false, allow)
	load(firstArgument)
	for _, family := range families {
		when(unix.BPF_JEQ, family, true, allow)
	}
	answer(refuse)

	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return r, errors.Join(binary.Write(w, binary.NativeEndian, program), w.Close())
}
