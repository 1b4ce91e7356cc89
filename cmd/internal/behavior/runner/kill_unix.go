//go:build unix

package runner

import (
	"os/exec"
	"syscall"
)

// killChildrenToo makes the end of cmd's context end the processes that it started.
func killChildrenToo(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
