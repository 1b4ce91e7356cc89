package gitrepo

import (
	"fmt"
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
	records, err := r.fields("ls-tree", "-r", "-z", commit)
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
	records, err := r.fields("ls-files", "--stage", "-t", "-z")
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

// Unstaged lists the paths where the working tree differs from the index, and
// the untracked ones that are not ignored. A nested repository ends in a slash.
func (r *Repo) Unstaged() ([]string, error) {
	return r.fields("ls-files", "--modified", "--others", "--exclude-standard", "-z")
}

// SubmoduleHead returns the commit that is checked out in a nested repository.
func (r *Repo) SubmoduleHead(path string) (string, error) {
	return r.run("--git-dir="+path+"/.git", "rev-parse", "--verify", "HEAD")
}
