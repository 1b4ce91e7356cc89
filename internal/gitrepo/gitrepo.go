// Package gitrepo reads a repository through the git program, and never writes
// to it. Paths are slash-separated and relative to the top of the working tree.
// No result depends on the user's git settings.
package gitrepo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// ErrShallow says that a clone lacks the history that is needed.
var ErrShallow = errors.New(`this is a shallow clone; run "git fetch --unshallow", or give actions/checkout "fetch-depth: 0"`)

// ErrNoRepository says that a folder is in no git working tree.
var ErrNoRepository = errors.New("not in a git working tree")

// A Repo is an open repository. It is not safe for concurrent use.
type Repo struct {
	// Root is the top of the working tree.
	Root string
	// Shallow is set if the clone's history is cut short.
	Shallow bool

	ctx    context.Context
	env    []string
	prefix string // the folder given to Open, from Root

	batch    *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// Open finds the repository that holds dir. Cancelling ctx ends its processes.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r := &Repo{Root: dir, ctx: ctx, env: environment(dir)}
	out, err := r.run("rev-parse", "--is-shallow-repository", "--show-toplevel", "--show-prefix")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%w; install git", err)
	}
	lines := strings.SplitN(out, "\n", 3)
	if err != nil || len(lines) < 3 {
		return nil, errors.Join(ErrNoRepository, err)
	}
	r.Shallow, r.Root, r.prefix = lines[0] == "true", filepath.FromSlash(lines[1]), lines[2]
	return r, nil
}

// Close ends the process that reads blobs.
func (r *Repo) Close() {
	if r.batch != nil {
		_ = r.requests.Close()
		_ = r.batch.Process.Kill()
		_ = r.batch.Wait()
		r.batch = nil
	}
}

// Commit returns the ID of the commit that a user's revision names. Other
// methods take only such IDs.
func (r *Repo) Commit(revision string) (string, error) {
	if !strings.HasPrefix(revision, "-") {
		if id, err := r.run("rev-parse", "--verify", "--quiet", revision+"^{commit}"); err == nil && !strings.HasPrefix(id, "^") {
			return id, nil
		}
	}
	if r.Shallow {
		return "", fmt.Errorf("no commit is named %q: %w", revision, ErrShallow)
	}
	return "", fmt.Errorf("no commit is named %q; check the name, or fetch it", revision)
}

// MergeBase returns the best common ancestor of two commits.
func (r *Repo) MergeBase(a, b string) (string, error) {
	id, err := r.run("merge-base", a, b)
	if err != nil && r.Shallow {
		err = ErrShallow
	}
	if err != nil {
		return "", fmt.Errorf("no common ancestor of %.12s and %.12s was found: %w", a, b, err)
	}
	return id, nil
}

// User returns "Name <email>" as git would put it on a commit, or "" if git has none.
func (r *Repo) User() string {
	ident, _ := r.run("var", "GIT_AUTHOR_IDENT") // followed by a date
	return ident[:strings.LastIndex(ident, ">")+1]
}

// KeepsModes reports whether the working tree's file system records which files are executable.
func (r *Repo) KeepsModes() bool {
	value, _ := r.run("config", "--local", "--includes", "--type=bool", "core.fileMode")
	return value != "false"
}

// Path turns a path that a user gave into one from Root, which itself is ".".
func (r *Repo) Path(name string) (string, error) {
	rel := path.Join(r.prefix, filepath.ToSlash(name))
	if filepath.IsAbs(name) {
		dir, err := filepath.EvalSymlinks(filepath.Dir(name))
		if err != nil {
			dir = filepath.Dir(name) // deleted, perhaps
		}
		rel, _ = filepath.Rel(r.Root, filepath.Join(dir, filepath.Base(name)))
	}
	if !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%s is outside the repository %s", name, r.Root)
	}
	return filepath.ToSlash(rel), nil
}

// Paths is [Repo.Path] for several.
func (r *Repo) Paths(names []string) (paths []string, err error) {
	paths = make([]string, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		paths[i], err = r.Path(names[i])
	}
	return paths, err
}

// Blob calls read with a blob's size and its contents, of which it need not
// take all. One process serves every call.
func (r *Repo) Blob(id string, read func(size int64, contents io.Reader) error) error {
	if r.batch == nil {
		cmd := r.command("cat-file", "--batch")
		cmd.Stderr = os.Stderr
		requests, errIn := cmd.StdinPipe()
		replies, errOut := cmd.StdoutPipe()
		if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
			return err
		}
		r.batch, r.requests, r.replies = cmd, requests, bufio.NewReader(replies)
	}
	_, errWrite := fmt.Fprintln(r.requests, id)
	header, errRead := r.replies.ReadString('\n')
	var size int64
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		r.Close()
		return errors.Join(fmt.Errorf(`git cannot read the blob %s; run "git fsck"`, id), errWrite, errRead)
	}
	contents := &io.LimitedReader{R: r.replies, N: size}
	err := read(size, contents)
	if contents.N > 0 { // a new process is cheaper than the rest of a large blob
		r.Close()
		return err
	}
	_, errEnd := r.replies.Discard(1)
	return errors.Join(err, errEnd)
}
