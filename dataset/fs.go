package dataset

import (
	"io/fs"
	"os"
	"path/filepath"
)

// The package reads through these file systems. Unlike other implementations
// of fs.FS, they take paths as package filepath writes them.

// disk is every file of the machine.
type disk struct{}

func (disk) Open(path string) (fs.File, error) { return os.Open(path) }

// Stat does not open the file, which would use up a pipe.
func (disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// confined is a folder that neither a path nor a link can leave.
type confined string

func (dir confined) Open(path string) (fs.File, error) { return os.OpenInRoot(string(dir), path) }

// portable is a file system that a caller supplied.
type portable struct{ fsys fs.FS }

func (p portable) Open(path string) (fs.File, error) { return p.fsys.Open(filepath.ToSlash(path)) }
