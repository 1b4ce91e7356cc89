package gitrepo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The modes of entries that are not plain files.
const (
	Link      = "120000"
	Submodule = "160000"
)

// An Entry is a file, a link or a submodule.
type Entry struct {
	// Mode is in octal, as git prints it.
	Mode string
	// ID names the blob, or the submodule's commit.
	ID string
	// Sparse is set if a sparse checkout leaves the file out of the working tree.
	Sparse bool
}

// Tree lists a commit's entries by path.
func (r *Repo) Tree(commit string) (map[string]Entry, error) {
	records, err := fields(r.run("ls-tree", "-r", "-z", commit))
	entries := make(map[string]Entry, len(records))
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		f := strings.Fields(about) // mode, type, ID
		entries[path] = Entry{Mode: f[0], ID: f[2]}
	}
	return entries, err
}

// Index lists the staged entries by path.
func (r *Repo) Index() (map[string]Entry, error) {
	records, err := fields(r.run("ls-files", "--stage", "-t", "-z"))
	entries := make(map[string]Entry, len(records))
	for _, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		f := strings.Fields(about) // tag, mode, ID, stage
		if f[3] != "0" {
			return nil, fmt.Errorf(`%s has a merge conflict; resolve it and run "git add"`, path)
		}
		entries[path] = Entry{Mode: f[1], ID: f[2], Sparse: f[0] == "S"}
	}
	return entries, err
}

// litter is what systems and editors leave in folders. People hide it with a
// global ignore file, which does not count here.
var litter = []string{".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".*.sw[a-p]", "*~", ".#*", `\#*#`}

// Unstaged lists the paths where the working tree may differ from the index, and the
// untracked ones that the repository does not ignore. A nested repository ends in a slash.
func (r *Repo) Unstaged() (paths []string, err error) {
	args := []string{"ls-files", "-v", "--cached", "--modified", "--others", "--exclude-standard", "-z"}
	for _, pattern := range litter {
		args = append(args, "--exclude="+pattern)
	}
	records, err := fields(r.run(args...))
	for _, record := range records {
		switch tag, path, _ := strings.Cut(record, " "); tag {
		case "C", "c", "?":
			paths = append(paths, path)
		case "h", "S", "s": // assume-unchanged and skip-worktree keep git from looking
			if info, err := os.Lstat(filepath.Join(r.Root, path)); err == nil && !info.IsDir() || err != nil && tag == "h" {
				paths = append(paths, path)
			}
		}
	}
	return paths, err
}

// SubmoduleHead returns the commit that is checked out in a nested repository.
func (r *Repo) SubmoduleHead(path string) (string, error) {
	return r.run("--git-dir="+path+"/.git", "rev-parse", "--verify", "HEAD")
}
