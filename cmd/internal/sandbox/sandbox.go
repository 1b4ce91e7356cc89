// Package sandbox runs a program from a container image, with no network, no
// capabilities and read-only mounts. Start with [New].
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The kinds of runtime. Auto is the first of the others that works.
const (
	Auto       = "auto"
	Podman     = "podman"
	Docker     = "docker"
	Bubblewrap = "bubblewrap"
)

const (
	nobody = "65534"
	// User is the user and group that a program runs as.
	User = nobody + ":" + nobody
	// InputDir is where a program finds its input. The image must have that folder.
	InputDir = "/input"
)

var isolation = []string{"--unshare-all", "--unshare-user", "--uid", nobody, "--gid", nobody, "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"}

// trials are the commands that succeed if a runtime works.
var trials = map[string][]string{
	Podman:     {"podman", "info"},
	Docker:     {"docker", "info"},
	Bubblewrap: slices.Concat([]string{"bwrap"}, isolation, []string{"--ro-bind", "/", "/", "/bin/true"}),
}

// A Sandbox runs images without a network or a writable file.
type Sandbox struct {
	// Kind is [Podman], [Docker] or [Bubblewrap].
	Kind string
	// cache holds the images that are unpacked for bubblewrap.
	cache string
}

// New tries the runtime of a kind, or each in turn for [Auto].
func New(ctx context.Context, kind, cache string) (*Sandbox, error) {
	kinds := []string{Podman, Docker, Bubblewrap}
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
		_, err := output(limited, trial, 1<<20)
		if cancel(); err == nil {
			return &Sandbox{kind, cache}, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, fmt.Errorf("no runtime works:\n%w", failures)
}

// A Program is what a sandbox runs.
type Program struct {
	// Image must be named by digest. Nothing is taken from its configuration.
	Image string
	// Args begin with the program's path in the image.
	Args []string
	// Input holds, by name, the files that the program finds in [InputDir].
	Input map[string][]byte
	// MaxOutput is the most bytes that it may print.
	MaxOutput int
}

// Run returns the program's standard output.
func (s *Sandbox) Run(ctx context.Context, p Program) (_ []byte, err error) {
	ref, err := pinned(p.Image)
	if err != nil {
		return nil, err
	}
	var root string
	if s.Kind == Bubblewrap {
		if root, err = pull(ctx, ref, s.cache); err != nil {
			return nil, fmt.Errorf("pulling %s: %w", p.Image, err)
		}
	}
	private, err := os.MkdirTemp("", "traitvec-job-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(private)) }()
	input, err := stage(private, p.Input)
	if err != nil {
		return nil, err
	}
	return output(ctx, s.command(ref.Name(), root, input, p.Args), p.MaxOutput)
}

// stage writes files in a folder that the image's user can read. Other users
// of this machine cannot pass through private.
func stage(private string, files map[string][]byte) (dir string, err error) {
	dir = filepath.Join(private, "input")
	err = errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, 0o755))
	for name, data := range files {
		file := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(file, data, 0o600), os.Chmod(file, 0o644))
	}
	return dir, err
}

// command needs root for bubblewrap alone. An engine pulls the image, and checks its digest, itself.
func (s *Sandbox) command(image, root, input string, args []string) []string {
	if s.Kind == Bubblewrap {
		return slices.Concat([]string{"bwrap"}, isolation, []string{"--ro-bind", root, "/", "--ro-bind", input, InputDir, "--chdir", "/", "--"}, args)
	}
	run := []string{s.Kind, "run", "--rm", "--network=none", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--log-driver=none"}
	if s.Kind == Podman {
		// By default it mounts writable folders such as /tmp, and passes on the proxy variables, which may hold a password.
		run = append(run, "--read-only-tmpfs=false", "--http-proxy=false")
	}
	return slices.Concat(run, []string{"--user=" + User, "--volume=" + input + ":" + InputDir + ":ro,Z", "--entrypoint=" + args[0], image}, args[1:])
}
