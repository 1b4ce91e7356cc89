//go:build unix

package hub

import "golang.org/x/sys/unix"

func freeSpace(dir string) (int64, error) {
	var s unix.Statfs_t
	err := unix.Statfs(dir, &s)
	return int64(s.Bavail * uint64(s.Bsize)), err
}
