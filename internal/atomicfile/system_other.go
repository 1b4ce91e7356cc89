//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

func openDescriptor(_, _ string) (*os.File, error) { return nil, nil }

func keepOwner(*os.File, fs.FileInfo) {}
