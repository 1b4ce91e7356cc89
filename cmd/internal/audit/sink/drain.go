package sink

import (
	"errors"
	"net"
	"sync/atomic"
	"syscall"
)

// A drain serves a socket, and can tell whether anything in it has yet to be recorded.
type drain struct {
	raw     syscall.RawConn
	serving atomic.Bool
}

// startDrain calls serve whenever the socket has something, until it is closed.
func startDrain(socket syscall.Conn, serve func() error) *drain {
	d := &drain{}
	d.raw, _ = socket.SyscallConn() // it fails only for a nil socket
	go func() {
		for d.wait() {
			d.serving.Store(true)
			err := serve()
			if d.serving.Store(false); errors.Is(err, net.ErrClosed) {
				return
			}
		}
	}()
	return d
}

// wait returns when the socket has something, or with false when it is closed.
func (d *drain) wait() bool {
	for ready := false; !ready; {
		if d.raw.Control(func(fd uintptr) { ready = readable(fd, 200) }) != nil {
			return false
		}
	}
	return true
}

// busy looks at the socket first: what has left it since is being served, or has been.
func (d *drain) busy() (ready bool) {
	_ = d.raw.Control(func(fd uintptr) { ready = readable(fd, 0) })
	return ready || d.serving.Load()
}
