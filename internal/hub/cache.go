package hub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/traitvec/traitvec/internal/atomicfile"
)

var errCache = errors.New("the model cache cannot be written (set HF_HUB_CACHE to a writable folder)")

// A cache is one model's part of the standard hub cache:
//
//	models--OWNER--NAME/blobs/DIGEST            the contents
//	models--OWNER--NAME/refs/BRANCH             a commit
//	models--OWNER--NAME/snapshots/COMMIT/FILE   a link to a blob
//	models--OWNER--NAME/.no_exist/COMMIT/FILE   a file that the commit lacks
//	models--OWNER--NAME/trees/COMMIT.json       a list of the commit's files, which only Python writes
//	.locks/models--OWNER--NAME/DIGEST.lock
type cache struct{ root, model string }

func newCache(name string) (cache, error) {
	var root string
	switch {
	case os.Getenv("HF_HUB_CACHE") != "":
		root = os.Getenv("HF_HUB_CACHE")
	case os.Getenv("HF_HOME") != "":
		root = filepath.Join(os.Getenv("HF_HOME"), "hub")
	case os.Getenv("XDG_CACHE_HOME") != "":
		root = filepath.Join(os.Getenv("XDG_CACHE_HOME"), "huggingface", "hub")
	default:
		root = "~/.cache/huggingface/hub"
	}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(root), "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return cache{}, fmt.Errorf("%w: %w", errCache, err)
		}
		root = filepath.Join(home, rest)
	}
	root, err := filepath.Abs(root)
	return cache{root, "models--" + strings.ReplaceAll(name, "/", "--")}, err
}

// Snapshot returns the folder in which the cache keeps a commit of a model.
func Snapshot(name, commit string) (string, error) {
	c, err := newCache(name)
	return c.snapshot(commit), err
}

func (c cache) blob(digest string) string { return filepath.Join(c.root, c.model, "blobs", digest) }
func (c cache) ref(name string) string    { return filepath.Join(c.root, c.model, "refs", name) }

func (c cache) snapshot(commit string) string {
	return filepath.Join(c.root, c.model, "snapshots", commit)
}

func (c cache) absent(commit, file string) string {
	return filepath.Join(c.root, c.model, ".no_exist", commit, file)
}

func (c cache) lock(digest string) string {
	return filepath.Join(c.root, ".locks", c.model, digest+".lock")
}

// unlisted reports whether the cache has a list of a commit's files, and file is not on it.
func (c cache) unlisted(commit, file string) bool {
	var tree struct {
		Version int `json:"format_version"`
		Files   map[string]struct{}
	}
	data, err := os.ReadFile(filepath.Join(c.root, c.model, "trees", commit+".json"))
	if err != nil || json.Unmarshal(data, &tree) != nil || tree.Version != 1 || len(tree.Files) == 0 {
		return false
	}
	_, listed := tree.Files[file]
	return !listed
}

// commit returns the cached commit that revision names, or "".
func (c cache) commit(revision string) string {
	if sha1Pattern.MatchString(revision) {
		if _, err := os.Stat(c.snapshot(revision)); err != nil {
			return ""
		}
		return revision
	}
	data, err := os.ReadFile(c.ref(revision))
	if err != nil {
		return ""
	}
	return sha1Pattern.FindString(strings.TrimSpace(string(data)))
}

// writeFile replaces a small file in one step, creating its folder.
func writeFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, []byte(text))
}

func hasSize(path string, size int64) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == size
}

// describe gives the Info of a local file. In the hub cache, a large file
// links to a blob that is named by its SHA-256.
func describe(ctx context.Context, path string, inCache bool) (Info, error) {
	stat, err := os.Stat(path)
	if err != nil {
		return Info{}, err
	}
	info := Info{Size: stat.Size(), Local: true}
	if target, err := os.Readlink(path); inCache && err == nil && sha256Pattern.MatchString(filepath.Base(target)) {
		info.SHA256 = filepath.Base(target)
		return info, nil
	}

	// Without a usable user cache folder, the file is hashed each time.
	memo := ""
	stamp := fmt.Sprintf("%d %d ", stat.Size(), stat.ModTime().UnixNano())
	if dir, err := os.UserCacheDir(); err == nil {
		memo = filepath.Join(dir, "traitvec", "digests", fmt.Sprintf("%x", sha256.Sum256([]byte(path))))
		data, _ := os.ReadFile(memo)
		if sum, ok := strings.CutPrefix(string(data), stamp); ok && sha256Pattern.MatchString(sum) {
			info.SHA256 = sum
			return info, nil
		}
	}
	if info.SHA256, err = hashFile(ctx, sha256.New(), path); err != nil {
		return Info{}, err
	}
	if memo != "" {
		_ = writeFile(memo, stamp+info.SHA256)
	}
	return info, nil
}

// hashFile adds a file to h and returns the sum in hexadecimal.
func hashFile(ctx context.Context, h hash.Hash, path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	for ctx.Err() == nil {
		if _, err := io.CopyN(h, f, 16<<20); errors.Is(err, io.EOF) {
			return hex.EncodeToString(h.Sum(nil)), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}
