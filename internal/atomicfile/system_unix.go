//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// openDescriptor returns a copy of the descriptor that name stands for if dir
// is /dev/fd, and else nil. To open it by name would lose its place in a file.
func openDescriptor(dir, name string) (*os.File, error) {
	descriptors, _ := filepath.EvalSymlinks("/dev/fd")
	if number, err := strconv.ParseUint(name, 10, 31); err == nil && dir == descriptors {
		fd, err := unix.FcntlInt(uintptr(number), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return nil, err
		}
		return os.NewFile(uintptr(fd), name), nil
	}
	return nil, nil
}

// keepOwner sets the group by itself, since only root may set the user.
func keepOwner(f *os.File, old fs.FileInfo) {
	if owner, ok := old.Sys().(*syscall.Stat_t); ok {
		_, _ = f.Chown(-1, int(owner.Gid)), f.Chown(int(owner.Uid), -1)
	}
}
