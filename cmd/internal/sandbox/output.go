package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// output returns what a command prints, up to limit bytes. Its error holds the start of the standard error.
func output(ctx context.Context, args []string, limit int) ([]byte, error) {
	errTooLong := fmt.Errorf("its output is over the limit of %d bytes", limit)
	stdout, stderr := &capped{left: limit, full: errTooLong}, &capped{left: 4096}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // an engine's client passes this on
	err := cmd.Run()
	if stdout.left < 0 {
		err = errTooLong
	}
	if err != nil {
		return nil, errors.New(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", args[0], err, stderr.data)))
	}
	return stdout.data, nil
}

// capped keeps the start of what is written. Past that, Write returns full.
type capped struct {
	data []byte
	left int
	full error
}

func (c *capped) Write(p []byte) (int, error) {
	c.data = append(c.data, p[:max(0, min(len(p), c.left))]...)
	if c.left -= len(p); c.left < 0 {
		return len(p), c.full
	}
	return len(p), nil
}
