package sink

import "golang.org/x/sys/unix"

// readable waits for a socket to have something, and takes nothing from it.
func readable(fd uintptr, milliseconds int) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, milliseconds)
		if err != unix.EINTR {
			return n > 0
		}
	}
}
