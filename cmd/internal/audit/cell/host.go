//go:build linux && (amd64 || arm64)

package cell

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

const (
	// world is where the outer sandbox keeps the inner one's files.
	world  = "/world"
	nobody = 65534

	install = "install them, as with: apt-get install bubblewrap strace"
	permit  = `bubblewrap must be 0.8 or later, and be allowed to make user namespaces. On Ubuntu 24.04, give it an AppArmor profile with "userns,". A container must allow nested namespaces; a virtual machine always does. See docs/audit.md`
)

// The warden inherits these descriptors.
const (
	messagesFD = 3 + iota
	socketsFD
	programFD
)

// programs are the folders that hold the system's programs and nobody's files.
var programs = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec", "/usr/share", "/usr/include",
	"/usr/local/bin", "/usr/local/lib",
}

// showPrograms returns bubblewrap's arguments for [programs] and mounts.
func showPrograms(mounts []string) (args []string) {
	for _, dir := range programs {
		if target, err := os.Readlink(dir); err == nil {
			args = append(args, "--symlink", target, dir)
		} else {
			args = append(args, "--ro-bind-try", dir, dir)
		}
	}
	for _, dir := range mounts {
		args = append(args, "--ro-bind", dir, dir)
	}
	return args
}

// A Cell is a sandbox whose files last from one command to the next. It serves one caller at a time.
type Cell struct {
	ctx               context.Context
	warden            *exec.Cmd
	stderr            bytes.Buffer
	messages, sockets *net.UnixConn
	out               *gob.Encoder
	in                *gob.Decoder
}

// Open starts a cell, and tries a command in it. The cell ends with ctx.
func Open(ctx context.Context, o Options) (*Cell, error) {
	for _, program := range []string{"bwrap", "strace", "bash"} {
		found := func(dir string) bool { return unix.Access(dir+"/"+program, unix.X_OK) == nil }
		if !slices.ContainsFunc(strings.Split(wardenPath, ":"), found) {
			return nil, fmt.Errorf("%w: %s is not in %s. It needs bubblewrap, strace and bash; %s", ErrUnavailable, program, wardenPath, install)
		}
	}
	c := &Cell{ctx: ctx}
	err := c.start(o)
	if err == nil {
		_, err = c.ask(request{Options: &o}, time.Minute)
	}
	if err == nil {
		_, err = c.Run(Job{Text: ":", Dir: "/", Timeout: time.Minute})
	}
	if err != nil {
		c.Close()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w\n%s", ErrUnavailable, err, permit))
	}
	return c, nil
}

func (c *Cell) start(o Options) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer func() { _ = self.Close() }()
	var inherited []*os.File
	for _, ours := range []**net.UnixConn{&c.messages, &c.sockets} {
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		near, far := os.NewFile(uintptr(pair[0]), "warden"), os.NewFile(uintptr(pair[1]), "host")
		defer func() { _, _ = near.Close(), far.Close() }()
		conn, err := net.FileConn(near)
		if err != nil {
			return err
		}
		*ours, inherited = conn.(*net.UnixConn), append(inherited, far)
	}
	c.out, c.in = gob.NewEncoder(c.messages), gob.NewDecoder(c.messages)

	info, err := self.Stat()
	if err != nil {
		return err
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return fmt.Errorf("%w; %s", err, install)
	}
	cmd := exec.CommandContext(c.ctx, bwrap, outerArguments(o, info.Mode()&0o005 == 0o005)...)
	cmd.Env, cmd.Dir, cmd.Stderr, cmd.ExtraFiles = []string{}, "/", &c.stderr, append(inherited, self)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		// The kernel does not count root's processes, and root owns the system's files.
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.warden = cmd
	return nil
}

// outerArguments start the warden: in place if anybody may run this program, and else from a copy.
func outerArguments(o Options, public bool) []string {
	args := slices.Concat([]string{
		"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--uid", UID, "--gid", UID, "--hostname", "laptop", "--die-with-parent", "--new-session", "--as-pid-1",
		"--cap-add", "CAP_NET_ADMIN", "--cap-add", "CAP_NET_BIND_SERVICE", "--cap-add", "CAP_DAC_OVERRIDE",
		"--clearenv", "--setenv", "PATH", wardenPath, "--proc", "/proc", "--dir", "/tmp",
		"--size", strconv.FormatInt(o.Limits.Disk, 10), "--tmpfs", world,
		"--size", strconv.FormatInt(2*o.Limits.Log, 10), "--tmpfs", logDir,
	}, showPrograms(o.Mounts))
	// With --dev, bubblewrap would enter a second user namespace, which has no say over the network.
	for _, device := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		args = append(args, "--dev-bind", "/dev/"+device, "/dev/"+device)
	}
	for _, path := range []string{"/etc/alternatives", "/etc/ld.so.cache"} {
		args = append(args, "--ro-bind-try", path, path, "--ro-bind-try", path, world+path)
	}
	if fd := strconv.Itoa(programFD); !public {
		return append(args, "--perms", "0500", "--file", fd, "/warden", "/warden", wardenArgument)
	}
	return append(args, "/proc/self/fd/"+strconv.Itoa(programFD), wardenArgument)
}

func (c *Cell) ask(r request, patience time.Duration) (response, error) {
	var reply response
	err := cmp.Or(c.messages.SetDeadline(time.Now().Add(patience)), c.out.Encode(r), c.in.Decode(&reply))
	if err != nil {
		c.Close()
		return reply, cmp.Or(c.ctx.Err(), fmt.Errorf("the sandbox ended: %s", cmp.Or(strings.TrimSpace(c.stderr.String()), err.Error())))
	}
	if reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}

// Put writes files, and makes their folders. No command is held to have changed them.
func (c *Cell) Put(files ...File) error {
	_, err := c.ask(request{Put: files}, time.Minute)
	return err
}

// Listen returns the sockets that get all TCP and UDP to a port, at any IPv4 address.
func (c *Cell) Listen(port int) (net.Listener, net.PacketConn, error) {
	if _, err := c.ask(request{Listen: port}, time.Minute); err != nil {
		return nil, nil, err
	}
	control := make([]byte, unix.CmsgSpace(2*4))
	_, n, _, _, err := c.sockets.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, nil, errors.Join(errors.New("the sandbox sent no sockets"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != 2 {
		return nil, nil, errors.Join(errors.New("the sandbox sent too few sockets"), err)
	}
	tcp, udp := os.NewFile(uintptr(fds[0]), "tcp"), os.NewFile(uintptr(fds[1]), "udp")
	defer func() { _, _ = tcp.Close(), udp.Close() }()
	listener, errTCP := net.FileListener(tcp)
	packets, errUDP := net.FilePacketConn(udp)
	return listener, packets, errors.Join(errTCP, errUDP)
}

// Run returns when every process of the command has ended. An error is the cell's, not the command's.
func (c *Cell) Run(job Job) (*record.Command, error) {
	reply, err := c.ask(request{Job: &job}, job.Timeout+time.Minute)
	return &reply.Command, err
}

// Close ends the cell, and returns when nothing of it is left.
func (c *Cell) Close() {
	for _, conn := range []*net.UnixConn{c.messages, c.sockets} {
		if conn != nil {
			_ = conn.Close()
		}
	}
	if cmd := c.warden; cmd != nil {
		// The warden leaves when its socket closes, and the kernel then kills all in its namespace.
		force := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		force.Stop()
		c.warden = nil
	}
}
