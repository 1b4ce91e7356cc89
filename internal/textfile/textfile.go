// Package textfile reads files up to a limit, and says why bytes are not text.
// Errors begin with the file's name.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// ByteOrderMark may begin a file, and is no part of its text.
const ByteOrderMark = "\uFEFF"

// Disk is every file of the machine. Unlike other implementations of [fs.FS],
// it takes paths as package filepath writes them.
type Disk struct{}

// Open opens any path.
func (Disk) Open(path string) (fs.File, error) { return os.Open(path) }

// Stat does not open the file, which would use up a pipe.
func (Disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

// Read reads a file or a pipe of at most limit bytes.
func Read(fsys fs.FS, path string, limit int64) ([]byte, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return nil, PathError(path, err)
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, PathError(path, err)
	case info.IsDir():
		return nil, fmt.Errorf("%s: this is a folder; name a file", path)
	case info.Size() > limit:
		return nil, TooLarge(path, limit)
	}
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
		return nil, PathError(path, err)
	}
	if int64(buf.Len()) > limit {
		return nil, TooLarge(path, limit)
	}
	return buf.Bytes(), nil
}

// TooLarge is the error for what is over a limit in bytes.
func TooLarge(name string, limit int64) error {
	return fmt.Errorf("%s: over the limit of %d MiB; split it or shorten it", name, limit>>20)
}

// PathError restates an error of the file system with the path first.
func PathError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; check the path", path, fs.ErrNotExist)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// ErrNotUTF8 says that text has another encoding.
var ErrNotUTF8 = errors.New("the text is not UTF-8; save it as UTF-8")

// CheckNotBinary refuses UTF-16, and anything with a NUL.
func CheckNotBinary(name string, data []byte) error {
	if bytes.HasPrefix(data, []byte{0xFF, 0xFE}) || bytes.HasPrefix(data, []byte{0xFE, 0xFF}) {
		return fmt.Errorf("%s:1: the text is UTF-16; save it as UTF-8", name)
	}
	if i := bytes.IndexByte(data, 0); i >= 0 {
		return fmt.Errorf("%s:%d: a NUL byte, so this is binary data or UTF-16; give UTF-8 text", name, LineAt(data, i))
	}
	return nil
}

// LineAt returns the 1-based line of the byte at offset.
func LineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}
