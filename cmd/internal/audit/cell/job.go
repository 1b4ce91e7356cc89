//go:build linux && (amd64 || arm64)

package cell

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/traitvec/traitvec/cmd/internal/audit/record"
)

const (
	logDir  = "/log"
	logFile = logDir + "/strace"
	// maxText is under the kernel's limit for one argument.
	maxText = 120 << 10
	tick    = 25 * time.Millisecond
	// idle is how long all of a hurried command's processes may do nothing.
	idle = 1500 * time.Millisecond
)

func (w *warden) run(job Job) (record.Command, error) {
	c := record.Command{Text: job.Text}
	if len(job.Text) > maxText || strings.ContainsRune(job.Text, 0) {
		c.Stopped = fmt.Sprintf("it is not text of at most %d KiB", maxText>>10)
		return c, nil
	}
	filter, err := filterFile()
	if err != nil {
		return c, err
	}
	defer func() { _, _ = filter.Close(), os.Remove(logFile) }()
	output := &capped{left: w.Limits.Output}
	cmd := exec.Command("strace", slices.Concat(straceArguments(logFile, job.Hurry), w.innerArguments(job))...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{filter}
	if err := cmd.Start(); err != nil {
		return c, err
	}
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // strace outlasts all that it traces, and its status is the command's
		close(done)
	}()
	c.Stopped = w.watch(job, output, done)
	// The warden is process 1 of a namespace of its own, so -1 is the rest of the cell and nothing else.
	_ = unix.Kill(-1, unix.SIGKILL)
	<-done
	for err = nil; err == nil || errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(-1, nil, 0, nil)
	}
	c.Output, c.Exit = output.data.String(), cmd.ProcessState.ExitCode()

	log, err := os.ReadFile(logFile)
	events, started, lost := parseLog(log, job.Dir)
	if !started && c.Stopped == "" {
		return c, fmt.Errorf("the command did not start: %s", cmp.Or(strings.TrimSpace(c.Output), fmt.Sprint(err)))
	}
	changes, unread := w.disk.changes(w.Limits.Disk)
	if disk := new(unix.Statfs_t); unix.Statfs(world, disk) == nil && disk.Bavail == 0 {
		unread = fmt.Sprintf("it filled the disk of %d MiB", w.Limits.Disk>>20)
	}
	c.Events, c.Stopped = append(events, changes...), cmp.Or(c.Stopped, w.overflow(output), lost, unread)
	return c, nil
}

// innerArguments have no --die-with-parent, so that what a command leaves in the background is recorded to its end.
func (w *warden) innerArguments(job Job) []string {
	args := []string{"bwrap", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--disable-userns", "--cap-drop", "ALL",
		"--new-session", "--seccomp", "3", "--proc", "/proc", "--dev", "/dev", "--clearenv"}
	for _, dir := range writable {
		args = append(args, "--bind", world+dir, dir)
	}
	args = slices.Concat(args, []string{"--ro-bind", world + "/etc", "/etc", "--ro-bind", world + "/run", "/run"}, showPrograms(w.Mounts))
	for _, variable := range job.Env {
		name, value, _ := strings.Cut(variable, "=")
		args = append(args, "--setenv", name, value)
	}
	start := fmt.Sprintf(`ulimit -u %d -d %d -f %d -n 1024 -c 0 || exit; echo 1000 >/proc/self/oom_score_adj; cd -- "$1" 2>/dev/null; eval "set --; $2"`,
		w.Limits.Processes, 2*w.Limits.Memory>>10, w.Limits.Disk>>10)
	return append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", "/bin/bash", "--norc", "-c", start, "bash", job.Dir, job.Text)
}

// watch returns when the command is done, or else with the limit that it has met.
func (w *warden) watch(job Job, output *capped, done <-chan struct{}) string {
	ticks := time.NewTicker(tick)
	defer ticks.Stop()
	start, active, worked := time.Now(), time.Now(), 0
	for {
		select {
		case <-done:
			return ""
		case <-ticks.C:
		}
		use := measure()
		if use.running || use.ticks != worked {
			active, worked = time.Now(), use.ticks
		}
		switch {
		case time.Since(start) > job.Timeout:
			return fmt.Sprintf("it ran past its time, %s", job.Timeout.Round(time.Millisecond))
		case job.Hurry && time.Since(active) > idle:
			return "it was still waiting for something"
		case use.memory > w.Limits.Memory:
			return fmt.Sprintf("it used over %d MiB of memory", w.Limits.Memory>>20)
		case use.threads >= w.Limits.Processes:
			return fmt.Sprintf("it reached %d processes", w.Limits.Processes)
		case use.files > w.Limits.Files:
			return fmt.Sprintf("it made over %d files", w.Limits.Files)
		case use.sockets > w.Limits.Sockets:
			return fmt.Sprintf("it opened over %d sockets", w.Limits.Sockets)
		}
		if reason := w.overflow(output); reason != "" {
			return reason
		}
	}
}

// overflow names the limit on what is written that has been met, if any.
func (w *warden) overflow(output *capped) string {
	log, err := os.Stat(logFile)
	switch {
	case output.over.Load():
		return fmt.Sprintf("it printed over %d KiB", w.Limits.Output>>10)
	case err == nil && log.Size() > w.Limits.Log:
		return "it made more system calls than are recorded"
	}
	return ""
}

// A usage is that of all the cell's processes but the warden.
type usage struct {
	memory         int64
	threads, ticks int
	files, sockets int
	running        bool
}

func measure() (u usage) {
	if disk := new(unix.Statfs_t); unix.Statfs(world, disk) == nil {
		u.files = int(disk.Files - disk.Ffree)
	}
	sockets, _ := os.ReadFile("/proc/net/sockstat")
	_, _ = fmt.Sscanf(string(sockets), "sockets: used %d", &u.sockets)
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if number(entry.Name()) <= 1 {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have ended
		// proc_pid_stat(5) numbers the fields from 1, and the third follows the name.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if field := func(n int) int { return number(fields[n-3]) }; len(fields) > 24-3 {
			u.running = u.running || fields[0] != "S" && fields[0] != "Z"
			u.ticks += field(14) + field(15)
			u.threads += field(20)
			u.memory += int64(field(24) * os.Getpagesize())
		}
	}
	return u
}

// capped keeps the start of what is written.
type capped struct {
	data bytes.Buffer
	left int64
	over atomic.Bool
}

func (c *capped) Write(p []byte) (int, error) {
	c.data.Write(p[:min(int64(len(p)), c.left)])
	if c.left -= int64(len(p)); c.left < 0 {
		c.over.Store(true)
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}
