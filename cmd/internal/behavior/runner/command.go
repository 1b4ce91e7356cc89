package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/traitvec/traitvec/cmd/internal/behavior/suite"
	"github.com/traitvec/traitvec/cmd/internal/behavior/verdict"
)

// newFolder makes a folder for a case's traces, so that none replaces an earlier one.
func (r Runner) newFolder(s *suite.Suite, c suite.Case) (string, error) {
	parent := filepath.Join(r.Dir, s.Name)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, c.ID+"-")
}

// record runs a case's command in workDir, and keeps its output in dir as the
// trace. If the command fails or outlasts its time, the run has that Reason.
func record(ctx context.Context, workDir string, c suite.Case, dir string, repetition int) (run verdict.Run, err error) {
	args := slices.Clone(c.Command)
	if c.Fixture != "" {
		fixture, err := filepath.Abs(c.Fixture)
		if err != nil {
			return run, err
		}
		args = append(args, fixture)
	}
	stem := filepath.Join(dir, strconv.Itoa(repetition))
	run.Trace = stem + ".jsonl"
	stdout, errOut := os.Create(run.Trace)
	stderr, errLog := os.Create(stem + ".log")
	defer func() { err = cmp.Or(err, stdout.Close(), stderr.Close()) }()
	if err := cmp.Or(errOut, errLog); err != nil {
		return run, err
	}
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	cmd := exec.CommandContext(limited, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = workDir, stdout, stderr
	cmd.Env = append(cmd.Environ(), "TRAITVEC_JUDGE_KEY=", "TRAITVEC_REPETITION="+strconv.Itoa(repetition))
	killChildrenToo(cmd)
	err = cmd.Run()
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || ctx.Err() != nil:
	case limited.Err() != nil:
		run.Reason = fmt.Sprintf("the command was stopped at its timeout, %s", c.Timeout)
	case exited:
		run.Reason = fmt.Sprintf("the command ended with %v; see %s", err, stderr.Name())
	default:
		return run, fmt.Errorf("%w; command lists a program, then each of its arguments", err)
	}
	return run, ctx.Err()
}
