package project

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

// A Tree is one state of a project's files: a commit, the index, the working
// tree or a plain folder.
type Tree struct {
	// entries have no ID where git does not know the contents.
	entries map[string]gitrepo.Entry
	sorted  []string
	repo    *gitrepo.Repo
	// dir is set if the files are read from the disk.
	dir string
}

// Revision is the tree of a commit, given by its ID.
func Revision(repo *gitrepo.Repo, commit string) (*Tree, error) {
	entries, err := repo.Tree(commit)
	return &Tree{entries: entries, repo: repo}, err
}

// Index is the staged tree.
func Index(repo *gitrepo.Repo) (*Tree, error) {
	entries, err := repo.Index()
	return &Tree{entries: entries, repo: repo}, err
}

// Working is the working tree, with the untracked files that git does not ignore.
func Working(repo *gitrepo.Repo) (*Tree, error) {
	t, errIndex := Index(repo)
	unstaged, err := repo.Unstaged()
	if err := errors.Join(errIndex, err); err != nil {
		return nil, err
	}
	t.dir = repo.Root
	keepsModes := sync.OnceValue(repo.KeepsModes)
	for _, listed := range unstaged {
		name := strings.TrimSuffix(listed, "/")
		staged := t.entries[name].Mode
		nested := name != listed || staged == gitrepo.Submodule
		delete(t.entries, name)
		switch info, err := os.Lstat(t.onDisk(name)); {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			return nil, err
		case info.Mode().IsRegular() && (staged == executable) != isExecutable(info.Mode()) && !keepsModes():
			t.add(name, info.Mode()^0o100) // the file system's bit means nothing, and the index has the other
		case !info.IsDir():
			t.add(name, info.Mode())
		case nested:
			head, _ := repo.SubmoduleHead(name) // it may have no commit yet
			t.entries[name] = gitrepo.Entry{Mode: gitrepo.Submodule, ID: head}
		}
	}
	return t, nil
}

// Folder is the tree of every file under dir, but for git's own.
func Folder(dir string) (*Tree, error) {
	t := &Tree{entries: map[string]gitrepo.Entry{}, dir: dir}
	root := dir + string(filepath.Separator) // followed if it is a link, and refused if it is a file
	return t, filepath.WalkDir(root, func(full string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && e.Name() == ".git":
			return filepath.SkipDir
		case e.IsDir():
			return nil
		}
		name, errName := filepath.Rel(root, full)
		info, err := e.Info()
		if errors.Is(err, fs.ErrNotExist) {
			return errName // gone since it was listed, as the lock of another approve is
		} else if err == nil {
			t.add(filepath.ToSlash(name), info.Mode())
		}
		return errors.Join(errName, err)
	})
}

// executable is git's mode for a file that can be run.
const executable = "100755"

func isExecutable(mode fs.FileMode) bool { return mode&0o100 != 0 }

func (t *Tree) add(name string, mode fs.FileMode) {
	var e gitrepo.Entry
	if mode&fs.ModeSymlink != 0 {
		e.Mode = gitrepo.Link
	} else if isExecutable(mode) {
		e.Mode = executable
	}
	t.entries[name] = e
}

// Empty reports whether the tree has nothing, as that before the first commit does.
func (t *Tree) Empty() bool { return len(t.entries) == 0 }

func (t *Tree) onDisk(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// Has reports whether a file, a link or a submodule is at a path.
func (t *Tree) Has(name string) bool {
	_, ok := t.entries[name]
	return ok
}

// Under lists in order the paths in a folder and below it. The top is ".".
func (t *Tree) Under(dir string) []string {
	if t.sorted == nil {
		t.sorted = slices.Sorted(maps.Keys(t.entries))
	}
	if dir == "." {
		return t.sorted
	}
	first, _ := slices.BinarySearch(t.sorted, dir+"/")
	end, _ := slices.BinarySearch(t.sorted, dir+"0") // '0' follows '/'
	return t.sorted[first:end]
}

// Same reports whether a path is known, without reading it, to be alike in both trees.
func (t *Tree) Same(other *Tree, name string) bool {
	a, b := t.entries[name], other.entries[name]
	return a.ID != "" && a.ID == b.ID && a.Mode == b.Mode
}

// Blob names a plain file's stored bytes and mode, or is empty if git does not know them.
func (t *Tree) Blob(name string) string {
	if e := t.entries[name]; e.ID != "" && e.Mode != gitrepo.Link && e.Mode != gitrepo.Submodule {
		return e.Mode + e.ID
	}
	return ""
}

// AttributesDiffer reports whether t has a .gitattributes file that the other tree may not have alike.
func (t *Tree) AttributesDiffer(other *Tree) bool {
	for name := range t.entries {
		if strings.EqualFold(path.Base(name), ".gitattributes") && !t.Same(other, name) {
			return true
		}
	}
	return false
}

// Content is what a path holds.
type Content struct {
	// Text is as [dataset.Decode] gives it.
	Text string
	// Digest is "sha256:" and the hash of Text, so line endings and a byte-order
	// mark do not count. For what is unreadable it is the hash of the bytes.
	Digest string
	// Unreadable says why there is no text, beginning with the path.
	Unreadable error
	Executable bool
}

// Read returns what a path holds, following links that stay in the tree.
func (t *Tree) Read(name string) (c Content, err error) {
	target, err := t.resolve(name)
	e, found := t.entries[target]
	switch {
	case err != nil:
		return c, err
	case !fs.ValidPath(target) && !found:
		return opaque(name, "a link out of the tree, to "+target+"; put the text in the tree"), nil
	case !found:
		return opaque(name, "a link to "+target+", which is no file of the tree; correct the link"), nil
	case e.Mode == gitrepo.Submodule:
		return opaque(name, "a submodule at commit "+e.ID+", whose files are not read; check it in its own repository"), nil
	}
	err = t.open(target, func(_ int64, r io.Reader) (err error) {
		c, err = readContent(name, r)
		return err
	})
	c.Executable = e.Mode == executable
	return c, err
}

// ReadBlob is [Tree.Read] for a plain file of which the blob's ID is known.
func ReadBlob(repo *gitrepo.Repo, name, id string) (c Content, err error) {
	err = repo.Blob(id, func(_ int64, r io.Reader) (err error) {
		c, err = readContent(name, r)
		return err
	})
	return c, err
}

func readContent(name string, r io.Reader) (Content, error) {
	const overLimit = 2<<20 + 1 // enough for Decode to refuse
	data, err := io.ReadAll(io.LimitReader(r, overLimit))
	if err != nil {
		return Content{}, err
	}
	text, unreadable := dataset.Decode(name, data)
	if strings.HasPrefix(text, "version https://git-lfs.github.com/spec/") {
		text, unreadable = "", fmt.Errorf("%s: a Git LFS pointer, and not the text; keep the file in git itself", name)
	}
	if unreadable == nil {
		data = []byte(text)
	}
	hash := sha256.New()
	if hash.Write(data); len(data) == overLimit {
		_, err = io.Copy(hash, r)
	}
	return Content{Text: text, Digest: fmt.Sprintf("sha256:%x", hash.Sum(nil)), Unreadable: unreadable}, err
}

// opaque stands for what has no bytes to read. Its digest is not that of any text.
func opaque(name, why string) Content {
	what := why[:strings.LastIndex(why, ";")]
	return Content{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte("\x00"+what))), Unreadable: fmt.Errorf("%s: %s", name, why)}
}

// open reads a plain file. The disk comes first, since attributes can make a
// checked-out file differ from its blob.
func (t *Tree) open(name string, read func(size int64, r io.Reader) error) error {
	if e := t.entries[name]; t.dir == "" || e.Sparse {
		return t.repo.Blob(e.ID, read)
	}
	info, err := os.Stat(t.onDisk(name))
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: not a regular file; remove it, or exclude it in %s", name, ConfigFile)
	}
	f, err := os.Open(t.onDisk(name))
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return read(info.Size(), f)
}

// readAll returns the bytes of a plain file of at most limit bytes.
func (t *Tree) readAll(name string, limit int64) (data []byte, err error) {
	err = t.open(name, func(size int64, r io.Reader) (err error) {
		if size > limit {
			return fmt.Errorf("%s: over the limit of %d MiB", name, limit>>20)
		}
		data, err = io.ReadAll(r)
		return err
	})
	return data, err
}

// resolve follows the links in a path, and stops at a submodule. The result is
// absolute or begins with ".." if it leaves the tree, and is no entry after a loop.
func (t *Tree) resolve(name string) (string, error) {
	const maxLinks = 40
	at, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		at, rest = path.Join(at, rest[0]), rest[1:]
		switch mode := t.entries[at].Mode; {
		case at == "..":
			return strings.Join(append([]string{at}, rest...), "/"), nil
		case mode == gitrepo.Submodule:
			return at, nil
		case mode == gitrepo.Link:
			target, err := t.readLink(at)
			if err != nil || path.IsAbs(target) || filepath.IsAbs(target) {
				return path.Join(append([]string{target}, rest...)...), err
			}
			if links++; links > maxLinks {
				return at + "/(a loop)", nil
			}
			at, rest = path.Dir(at), append(strings.Split(target, "/"), rest...)
		}
	}
	return at, nil
}

func (t *Tree) readLink(name string) (string, error) {
	if id := t.entries[name].ID; id != "" {
		data, err := (&Tree{entries: t.entries, repo: t.repo}).readAll(name, 1<<20)
		return string(data), err
	}
	target, err := os.Readlink(t.onDisk(name))
	return filepath.ToSlash(target), err
}
