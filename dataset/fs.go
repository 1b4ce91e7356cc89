package dataset

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/traitvec/traitvec/internal/textfile"
)

// The package reads through these file systems, which take paths as package
// filepath writes them.

type disk = textfile.Disk

// confined is a folder that neither a path nor a link can leave.
type confined string

func (dir confined) Open(path string) (fs.File, error) { return os.OpenInRoot(string(dir), path) }

// portable is a file system that a caller supplied.
type portable struct{ fsys fs.FS }

func (p portable) Open(path string) (fs.File, error) { return p.fsys.Open(filepath.ToSlash(path)) }
