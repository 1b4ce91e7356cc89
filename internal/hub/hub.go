// Package hub finds a model's files in a folder or on the Hugging Face hub.
//
// [Open] names the model and [Repo.Fetch] gives the path of each file.
// Downloads go to the cache that the Python client uses, and a cached file
// never touches the network. HF_HOME, HF_HUB_CACHE, HF_HUB_OFFLINE,
// HF_ENDPOINT and HF_TOKEN mean what they mean there.
package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// Options adjusts [Open].
type Options struct {
	// Revision is a commit, branch or tag; the default is main. A branch or tag
	// stays at the commit that the cache has for it. With one, a hub name is never
	// a folder. Any other path ignores it.
	Revision string
	// Progress, if set, is called as a file downloads, with counts in bytes.
	Progress func(file string, done, total int64)
	// Warn, if set, is told of a folder that is named like a hub model, and of long pauses.
	Warn func(error)
}

// A Repo is one revision of a model. It is safe for concurrent use.
type Repo struct {
	Name     string // the hub name, or the folder's base name
	Revision string // the commit, or "" for a folder
	Folder   string // the folder's path, or "" for a hub name

	dir      string  // the folder, or the snapshot in the cache
	cache    cache   // unset for a folder
	remote   *remote // nil for a folder
	progress func(file string, done, total int64)
}

// Info describes a model's file.
type Info struct {
	Size   int64
	SHA256 string // of the contents, in hexadecimal
	Local  bool   // whether Fetch has nothing to download
}

var (
	revisionPattern = regexp.MustCompile(`^\w[\w.+-]*(/\w[\w.+-]*)*$`)
	sha1Pattern     = regexp.MustCompile(`^[0-9a-f]{40}$`)
	sha256Pattern   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// probeFile is a file that every model has; asking for it resolves a revision.
const probeFile = "config.json"

// Open finds a model by the path of a folder or by its hub name. [IsFolder] tells which.
func Open(ctx context.Context, nameOrFolder string, o Options) (*Repo, error) {
	if IsFolder(nameOrFolder, o.Revision) {
		if isFullName(nameOrFolder) && o.Warn != nil {
			o.Warn(fmt.Errorf("reading the folder %[1]s, and no hub model of that name; write ./%[1]s for the folder, or %[1]s@main for the hub", nameOrFolder))
		}
		dir, err := filepath.Abs(nameOrFolder)
		if err != nil {
			return nil, err
		}
		return &Repo{Name: filepath.Base(dir), Folder: dir, dir: dir}, nil
	}
	switch _, err := os.Stat(nameOrFolder); {
	case o.Revision != "" && isName(nameOrFolder):
	case err == nil:
		return nil, fmt.Errorf("model %q is a file; give the folder that holds %s", nameOrFolder, probeFile)
	case errors.Is(err, fs.ErrPermission) && !isName(nameOrFolder):
		return nil, fmt.Errorf("model folder: %w", err)
	case !isName(nameOrFolder):
		return nil, fmt.Errorf("model %q: there is no such folder, and it is not a hub name of the form owner/model", nameOrFolder)
	}
	r, err := openRemote(ctx, nameOrFolder, o)
	if err == nil {
		return r, nil
	}
	for _, folder := range []string{nameOrFolder, nameOrFolder + "@" + o.Revision} {
		if isDir(folder) {
			return nil, fmt.Errorf("model %q has a revision, so it is the hub's, and %w\nif you trust the folder of that name, give it as ./%s", nameOrFolder, err, folder)
		}
	}
	return nil, fmt.Errorf("model %q is not a folder, and %w", nameOrFolder, err)
}

func openRemote(ctx context.Context, name string, o Options) (*Repo, error) {
	revision := o.Revision
	if revision == "" {
		revision = defaultBranch
	}
	if !revisionPattern.MatchString(revision) {
		return nil, fmt.Errorf("its revision %q is not a commit, branch or tag", revision)
	}
	c, err := newCache(name)
	if err != nil {
		return nil, err
	}
	r := &Repo{Name: name, cache: c, remote: newRemote(name, o.Warn), progress: o.Progress}
	if r.Revision = c.commit(revision); r.Revision == "" {
		if r.Revision, err = r.remote.resolve(ctx, revision); err != nil {
			return nil, err
		}
		if revision != r.Revision {
			if err := writeFile(c.ref(revision), r.Revision); err != nil {
				return nil, fmt.Errorf("%w: %w", errCache, err)
			}
		}
	}
	r.dir = c.snapshot(r.Revision)
	return r, nil
}

// Fetch returns the path of a file, which it downloads if need be. The name
// uses slashes. If the model lacks the file, the error matches [fs.ErrNotExist].
func (r *Repo) Fetch(ctx context.Context, file string) (path string, err error) {
	path, pending, err := r.locate(ctx, file)
	if err == nil && pending != nil {
		err = r.download(ctx, file, path, *pending)
	}
	if err != nil {
		return "", fmt.Errorf("model %s: %s: %w", r.Name, file, err)
	}
	return path, nil
}

// Stat describes a file. It downloads only those that the hub keeps in plain
// Git, which are small and have no published SHA-256. A local file is hashed at
// most once. If the model lacks the file, the error matches [fs.ErrNotExist].
func (r *Repo) Stat(ctx context.Context, file string) (Info, error) {
	info, err := r.stat(ctx, file)
	if err != nil {
		return Info{}, fmt.Errorf("model %s: %s: %w", r.Name, file, err)
	}
	return info, nil
}

func (r *Repo) stat(ctx context.Context, file string) (Info, error) {
	path, pending, err := r.locate(ctx, file)
	if err != nil {
		return Info{}, err
	}
	if pending != nil {
		if sha256Pattern.MatchString(pending.digest) {
			return Info{Size: pending.size, SHA256: pending.digest, Local: hasSize(r.cache.blob(pending.digest), pending.size)}, nil
		}
		if err := r.download(ctx, file, path, *pending); err != nil {
			return Info{}, err
		}
	}
	return describe(ctx, path, r.remote != nil)
}

// locate returns where a file belongs and, if it is not there yet, what the hub says of it.
func (r *Repo) locate(ctx context.Context, file string) (path string, pending *metadata, err error) {
	local, err := filepath.Localize(file)
	if err != nil {
		return "", nil, errors.New("not a path inside the model")
	}
	path = filepath.Join(r.dir, local)
	info, err := os.Stat(path)
	switch {
	case err == nil && !info.Mode().IsRegular():
		return "", nil, fmt.Errorf("%s is not a regular file", path)
	case err == nil || r.remote == nil || !errors.Is(err, fs.ErrNotExist):
		return path, nil, err
	}
	marker := r.cache.absent(r.Revision, local)
	if _, err := os.Stat(marker); err == nil || r.cache.unlisted(r.Revision, file) {
		return "", nil, fs.ErrNotExist
	}
	m, err := r.remote.lookUp(ctx, r.Revision, file)
	if errors.Is(err, fs.ErrNotExist) {
		_ = writeFile(marker, "") // a read-only cache only costs the question again
	}
	return path, &m, err
}

// FreeSpace returns the bytes available on the disk that holds the model's files.
func (r *Repo) FreeSpace() (int64, error) {
	dir := r.dir
	for {
		if _, err := os.Stat(dir); err == nil || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	n, err := freeSpace(dir)
	if err != nil {
		return 0, fmt.Errorf("free space in %s: %w", dir, err)
	}
	return n, nil
}
