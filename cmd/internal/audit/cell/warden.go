//go:build linux && (amd64 || arm64)

package cell

import (
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	wardenArgument = "--be-the-audit-warden"
	wardenPath     = "/usr/local/bin:/usr/bin:/bin"
)

// Any program that can open a cell can so be its warden, a test too. While
// packages start, Go keeps to the main thread, whose capabilities the warden sets.
func init() {
	if len(os.Args) != 2 || os.Args[1] != wardenArgument || os.Getpid() != 1 {
		return
	}
	if err := serve(); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(0)
}

// A warden is the first process of the outer sandbox.
type warden struct {
	Options
	disk *disk
}

func serve() error {
	// Nothing that it starts gets its capabilities, or a descriptor that came from outside.
	err := cmp.Or(unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0), keepDescriptors(), routeAllToLoopback())
	if err != nil {
		return err
	}
	var w warden
	if w.disk, err = openDisk(); err != nil {
		return err
	}
	host := os.NewFile(messagesFD, "host")
	in, out := gob.NewDecoder(host), gob.NewEncoder(host)
	for {
		var r request
		if err := in.Decode(&r); err != nil {
			return err
		}
		var reply response
		switch {
		case r.Options != nil:
			w.Options, err = *r.Options, nil
		case r.Job != nil:
			reply.Command, err = w.run(*r.Job)
		case r.Listen != 0:
			err = sendListeners(r.Listen)
		default:
			err = w.disk.put(r.Put)
		}
		if err != nil {
			reply.Error = err.Error()
		}
		if err := out.Encode(reply); err != nil {
			return err
		}
	}
}

func keepDescriptors() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd := number(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

// routeAllToLoopback is "ip route add local default dev lo": every IPv4 address is then the cell's own.
func routeAllToLoopback() error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	route := struct {
		unix.NlMsghdr
		unix.RtMsg
		unix.RtAttr
		Interface uint32
	}{
		unix.NlMsghdr{Type: unix.RTM_NEWROUTE, Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE},
		unix.RtMsg{Family: unix.AF_INET, Table: unix.RT_TABLE_LOCAL, Protocol: unix.RTPROT_BOOT, Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL},
		unix.RtAttr{Len: unix.SizeofRtAttr + 4, Type: unix.RTA_OIF},
		1, // the loopback is a namespace's first interface
	}
	route.NlMsghdr.Len = uint32(binary.Size(route))
	message, _ := binary.Append(nil, binary.NativeEndian, route) // its size is fixed
	if err := unix.Sendto(fd, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return err
	}
	ack := make([]byte, 4096)
	if _, err := unix.Read(fd, ack); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(ack[unix.SizeofNlMsghdr:])); code != 0 {
		return fmt.Errorf("routing the sandbox's network: %w", syscall.Errno(-code))
	}
	return nil
}

func sendListeners(port int) error {
	var fds []int
	for _, kind := range []int{unix.SOCK_STREAM, unix.SOCK_DGRAM} {
		fd, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer func() { _ = unix.Close(fd) }()
		if err := unix.Bind(fd, &unix.SockaddrInet4{Port: port}); err != nil {
			return fmt.Errorf("listening on port %d: %w", port, err)
		}
		fds = append(fds, fd)
	}
	if err := unix.Listen(fds[0], unix.SOMAXCONN); err != nil {
		return err
	}
	return unix.Sendmsg(socketsFD, []byte{0}, unix.UnixRights(fds...), nil, 0)
}
