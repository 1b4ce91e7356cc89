//go:build !unix

package runner

import "os/exec"

// killChildrenToo does nothing where there are no process groups.
func killChildrenToo(*exec.Cmd) {}
