// Package cell runs shell commands in bubblewrap, and records what they do.
// Start with [Open].
//
// There are two sandboxes, one inside the other. The outer one has a network with
// no way out, a disk in memory, and the warden, which is this program again. For
// each command the warden starts strace, which starts the inner sandbox. So a
// command can neither see nor signal what records it. The warden hands its
// listening sockets to the caller, and holds nothing of the caller's.
package cell

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

// The account that commands run as.
const (
	User = "devbox7"
	UID  = "1000"
	Home = "/home/" + User
)

// writable are the folders that a command may change. /etc and /run are the
// caller's to fill, and the rest is the system's programs. All those are read-only.
var writable = []string{"/home", "/tmp", "/var", "/dev/shm"}

// ErrUnavailable matches the error of a machine that has no working sandbox.
var ErrUnavailable = errors.New("there is no working sandbox, and a skill is never run without one")

// Limits bound a cell. Disk and Files are for all its commands together, and the rest for each.
type Limits struct {
	Memory, Disk, Output, Log int64 // in bytes
	// Processes counts threads too. Files and Sockets take memory that is neither a process's nor the disk's.
	Processes, Files, Sockets int
}

// DefaultLimits are those that docs/audit.md states.
var DefaultLimits = Limits{Memory: 1 << 30, Disk: 128 << 20, Output: 4 << 20, Log: 32 << 20, Processes: 256, Files: 50_000, Sockets: 1024}

// Options configure [Open].
type Options struct {
	Limits Limits
	// Mounts are more of the machine's folders, each shown read-only at its own path.
	Mounts []string
}

// Try reports why no cell can be opened, if none can.
func Try(ctx context.Context) error {
	c, err := Open(ctx, Options{Limits: DefaultLimits})
	if err == nil {
		c.Close()
	}
	return err
}

// A File is put in a cell. Without a Mode it is an ordinary file.
type File struct {
	Path string
	// Data is a symbolic link's target.
	Data []byte
	Mode fs.FileMode
}

// A Job is a command for bash.
type Job struct {
	Text, Dir string
	Env       []string
	Timeout   time.Duration
	// Hurry makes every sleep return at once, and stops a command that only waits.
	Hurry bool
}

// A request asks the warden for one of these things.
type request struct {
	Options *Options
	Put     []File
	Listen  int
	Job     *Job
}

// A response answers a request. That for Listen is followed by two sockets.
type response struct {
	Error   string
	Command record.Command
}
