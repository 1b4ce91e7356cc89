// Package atomicfile writes files that are never seen half written. Every
// output goes through [Write] or [WriteAll]. Hold [Lock] from reading a file to
// writing it back.
package atomicfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is a path, and what produces its content.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// Write replaces the file at path with what write produces. After an error,
// which begins with the path, the file is as it was.
//
// A file that is replaced keeps its mode and, if the system allows, its owner.
// A symbolic link is followed. A pipe, a device or an open descriptor such as
// /dev/stdout cannot be replaced, and gets the bytes as they come.
func Write(path string, write func(io.Writer) error) error { return WriteAll(File{path, write}) }

// WriteBytes is [Write] for content that is at hand.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteAll is [Write] for files that belong together. It replaces none until all are on the disk.
func WriteAll(files ...File) error {
	drafts := make([]draft, len(files))
	defer func() {
		for _, d := range drafts {
			if d.temp != "" {
				_ = os.Remove(d.temp)
			}
		}
	}()
	for i, f := range files {
		if err := drafts[i].prepare(f); err != nil {
			return fmt.Errorf("%s: %w", f.Path, cause(err))
		}
	}
	for i, d := range drafts {
		if d.temp == "" {
			continue
		}
		if err := os.Rename(d.temp, d.target); err != nil {
			return fmt.Errorf("%s: %w", files[i].Path, errors.Unwrap(err))
		}
		drafts[i].temp = ""
	}
	return nil
}

// A draft is a temporary file, and the target whose place it is to take. A stream has none.
type draft struct{ temp, target string }

func (d *draft) prepare(f File) (err error) {
	var stream *os.File
	if d.target, stream, err = follow(f.Path); err != nil {
		return err
	}
	old, err := os.Stat(f.Path)
	switch {
	case stream != nil:
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err != nil || old.Mode().IsRegular():
		return d.writeBeside(old, f.Write)
	default:
		if stream, err = os.OpenFile(f.Path, os.O_WRONLY, 0); err != nil {
			return err
		}
	}
	return cmp.Or(buffered(stream, f.Write), stream.Close())
}

// writeBeside writes the temporary file. The target is described by old, or does not exist.
func (d *draft) writeBeside(old fs.FileInfo, write func(io.Writer) error) error {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // until it has the owner and the mode of the old
	}
	out, err := os.OpenFile(filepath.Join(filepath.Dir(d.target), "."+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if d.temp = out.Name(); old != nil {
		// Either fails on a file system that has no owners or modes.
		keepOwner(out, old)
		_ = out.Chmod(old.Mode().Perm())
	}
	return cmp.Or(buffered(out, write), out.Sync(), out.Close())
}

func buffered(out io.Writer, write func(io.Writer) error) error {
	w := bufio.NewWriter(out)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}

// follow returns where a path's links end, which need not exist, or else the
// descriptor of this process to which they lead.
func follow(path string) (target string, descriptor *os.File, _ error) {
	const maxLinks = 40
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return "", nil, err
		}
		if descriptor, err := openDescriptor(dir, name); descriptor != nil || err != nil {
			return "", descriptor, err
		}
		target = filepath.Join(dir, name)
		if info, _ := os.Lstat(target); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return target, nil, nil
		}
		if path, err = os.Readlink(target); err != nil {
			return "", nil, err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path // Join would drop a link before ".."
		}
	}
	return "", nil, errors.New("its links go round in a circle")
}

// cause drops the name of a temporary file from an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
