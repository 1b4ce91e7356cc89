package evaluator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
)

// Auto is the first runtime that works, of podman, docker and bubblewrap.
const Auto = "auto"

const nobody = "65534"

var isolation = []string{"--unshare-all", "--unshare-user", "--uid", nobody, "--gid", nobody, "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"}

// trials are the commands that succeed if a runtime works.
var trials = map[string][]string{
	protocol.Podman:     {"podman", "info"},
	protocol.Docker:     {"docker", "info"},
	protocol.Bubblewrap: slices.Concat([]string{"bwrap"}, isolation, []string{"--ro-bind", "/", "/", "/bin/true"}),
}

// A Sandbox runs images without a network or a writable file.
type Sandbox struct {
	// Kind is [protocol.Podman], [protocol.Docker] or [protocol.Bubblewrap].
	Kind string
	// cache holds the images that are unpacked for bubblewrap.
	cache string
}

// NewSandbox tries the runtime of a kind, or each in turn for [Auto].
func NewSandbox(ctx context.Context, kind, cache string) (*Sandbox, error) {
	kinds := []string{protocol.Podman, protocol.Docker, protocol.Bubblewrap}
	if kind != Auto {
		kinds = []string{kind}
	}
	var failures error
	for _, kind := range kinds {
		trial, known := trials[kind]
		if !known {
			return nil, fmt.Errorf("the runtime %q is unknown", kind)
		}
		limited, cancel := context.WithTimeout(ctx, 30*time.Second)
		_, err := output(limited, trial)
		if cancel(); err == nil {
			return &Sandbox{kind, cache}, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, fmt.Errorf("no runtime can run the evaluator; install podman, docker or bubblewrap, or choose --runtime %s:\n%w", protocol.Binary, failures)
}

// Run gives a job to an image, which must be named by digest. It does not [Job.Check] the output.
func (s *Sandbox) Run(ctx context.Context, image string, j Job) (out Output, err error) {
	ref, err := pinned(image)
	if err != nil {
		return out, err
	}
	var root string
	if s.Kind == protocol.Bubblewrap {
		if root, err = pull(ctx, ref, s.cache); err != nil {
			return out, fmt.Errorf("pulling the evaluator %s: %w", image, err)
		}
	}
	private, err := os.MkdirTemp("", "traitvec-job-")
	if err != nil {
		return out, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(private)) }()
	input, err := stage(private, j)
	if err != nil {
		return out, err
	}
	data, err := output(ctx, s.command(ref.Name(), root, input))
	if err != nil {
		return out, fmt.Errorf("the evaluator failed: %w", err)
	}
	in := json.NewDecoder(bytes.NewReader(data))
	in.DisallowUnknownFields()
	if err := in.Decode(&out); err != nil {
		return out, fmt.Errorf("the evaluator's output is not what traitvec writes: %w", err)
	}
	return out, nil
}

// stage writes the job in a folder that the image's user can read. Other users
// of this machine cannot pass through private.
func stage(private string, j Job) (dir string, err error) {
	data, err := json.Marshal(versionedJob{jobVersion, j})
	if err != nil {
		return "", err
	}
	dir = filepath.Join(private, "input")
	file := filepath.Join(dir, jobFile)
	return dir, errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(file, data, 0o600), os.Chmod(dir, 0o755), os.Chmod(file, 0o644))
}

// command takes nothing from the image's configuration. An engine pulls the image, and checks its digest, itself.
func (s *Sandbox) command(image, root, input string) []string {
	if s.Kind == protocol.Bubblewrap {
		return slices.Concat([]string{"bwrap"}, isolation, []string{"--ro-bind", root, "/", "--ro-bind", input, inputPath, "--chdir", "/", "--"}, entrypoint)
	}
	return append([]string{
		s.Kind, "run", "--rm", "--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--log-driver=none",
		"--user=" + nobody + ":" + nobody, "--volume=" + input + ":" + inputPath + ":ro,Z", "--entrypoint=" + programPath, image,
	}, entrypoint[1:]...)
}

// output returns what a command prints. Its error holds the start of the standard error.
func output(ctx context.Context, args []string) ([]byte, error) {
	stdout, stderr := &capped{left: protocol.MaxSubmissionBytes, full: errTooLong}, &capped{left: 4096}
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

var errTooLong = errors.New("its output is larger than a submission may be")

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
