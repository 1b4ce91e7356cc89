package agent

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/internal/atomicfile"
)

// State is what an executor keeps between runs, in a folder that one process holds at a time:
//
//	salt              the secret under which paths and contents are hashed
//	CHAIN/ROOT.files  the files that have that Merkle root
//	CHAIN/sync        the progress of [Executor.Sync]
//
// Files are saved before they are submitted, and the server says which root it
// accepted last. So nothing has to be saved after a submission.
type State struct {
	dir, server string
	salt        []byte
	lock        *flock.Flock
}

// OpenState makes or opens the folder. If another process holds it, it calls
// waiting and then waits.
func OpenState(ctx context.Context, dir, server string, waiting func()) (*State, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &State{dir: dir, server: server, lock: flock.New(filepath.Join(dir, "lock"))}
	locked, err := s.lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = s.lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "salt")
	if err = load(path, &s.salt); errors.Is(err, fs.ErrNotExist) {
		s.salt = []byte(rand.Text())
		err = errors.Join(save(path, s.salt), os.Chmod(path, 0o600))
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close lets another process open the folder.
func (s *State) Close() error { return s.lock.Close() }

// Claim is the same for every attempt at a task from this folder, so a run takes
// over the lease of one that died.
func (s *State) Claim(task string) string { return protocol.MAC(s.salt, "claim\x00"+task) }

// A chain is the folder of one executor's evaluations for one requester.
type chain string

func (s *State) chain(executor, requester string) chain {
	return chain(filepath.Join(s.dir, fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q", s.server, executor, requester)))))
}

const filesExtension = ".files"

func (c chain) files(root string) string {
	return filepath.Join(string(c), filepath.Base(root)+filesExtension)
}

// keepOnly removes the files of every other root. What it cannot remove does no harm.
func (c chain) keepOnly(root string) {
	entries, _ := os.ReadDir(string(c))
	for _, e := range entries {
		if path := filepath.Join(string(c), e.Name()); filepath.Ext(path) == filesExtension && path != c.files(root) {
			_ = os.Remove(path)
		}
	}
}

const stateVersion = "traitvec-agent-state/1"

// save uses gob, which keeps a name that is not UTF-8.
func save(path string, v any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		out := gob.NewEncoder(w)
		return errors.Join(out.Encode(stateVersion), out.Encode(v))
	})
}

func load(path string, v any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	var version string
	if in := gob.NewDecoder(f); in.Decode(&version) != nil || version != stateVersion || in.Decode(v) != nil {
		return fmt.Errorf("%s is damaged, or from another version of traitvec; restore it, or remove it", path)
	}
	return nil
}
