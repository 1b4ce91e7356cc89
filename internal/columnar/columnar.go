// Package columnar reads and writes Parquet and Arrow IPC files as Arrow batches.
// It reports a damaged file as an error where the libraries would panic.
package columnar

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

const maxBufferBytes = int64(2) << 30

// A Format is a file format, under the name that messages give it.
type Format string

// The formats. IPC is read in its file and its stream form.
const (
	Parquet Format = "Parquet"
	IPC     Format = "Arrow IPC (Feather 2)"
)

// FormatOf returns the format that a path's extension stands for.
func FormatOf(path string) (Format, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".parquet":
		return Parquet, nil
	case ".arrow", ".feather":
		return IPC, nil
	}
	return "", fmt.Errorf("%s: unknown format; give a file whose extension is parquet, arrow or feather", path)
}

// A Reader is an open file.
type Reader struct {
	// Schema describes the batches that [Rows] passes on.
	Schema *arrow.Schema

	path   string
	format Format
	next   func() (arrow.RecordBatch, error)
}

// Open reads the schema of content, whose format is that of path. The batches
// hold at least the wanted columns that the file has.
func Open(path string, content ipc.ReadAtSeeker, wanted func(column string) bool) (*Reader, error) {
	format, err := FormatOf(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, format: format}
	err = guarded(func() error {
		if format == Parquet {
			return r.openParquet(content, wanted)
		}
		return r.openIPC(content)
	})
	if err != nil {
		return nil, r.unreadable(err)
	}
	return r, nil
}

func (r *Reader) openIPC(content ipc.ReadAtSeeker) error {
	bounded := ipc.WithAllocator(boundedAllocator{memory.DefaultAllocator})
	start := make([]byte, len(ipc.Magic))
	if _, err := content.ReadAt(start, 0); err != nil {
		return err
	}
	if bytes.Equal(start, ipc.Magic) {
		f, err := ipc.NewFileReader(content, bounded)
		if err != nil {
			return err
		}
		r.Schema, r.next = f.Schema(), f.Read
		return nil
	}
	stream, err := ipc.NewReader(content, bounded)
	if err != nil {
		return err
	}
	r.Schema, r.next = stream.Schema(), stream.Read
	return nil
}

// Rows yields what convert makes of each row, which must not refer to the
// batch's memory. An error ends the file and names it.
func Rows[T any](r *Reader, convert func(batch arrow.RecordBatch, i int) T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var row T
		var err error
		for err == nil {
			var batch arrow.RecordBatch
			err = guarded(func() (err error) { batch, err = r.next(); return err })
			for i := 0; err == nil && i < int(batch.NumRows()); i++ {
				err = guarded(func() error { row = convert(batch, i); return nil })
				if err == nil && !yield(row, nil) {
					return
				}
			}
		}
		if err != io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
			yield(row, r.unreadable(err))
		}
	}
}

func (r *Reader) unreadable(err error) error {
	return fmt.Errorf("%s: cannot be read as %s (%w); export it again", r.path, r.format, err)
}

// guarded turns the panics that damaged files cause into errors.
func guarded(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return f()
}

// A boundedAllocator refuses a huge buffer, where a damaged length would
// otherwise exhaust memory.
type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte {
	if int64(size) > maxBufferBytes {
		// The interface has no error; guarded recovers this.
		panic(fmt.Sprintf("a column of one batch is over the limit of %d GiB", maxBufferBytes>>30))
	}
	return a.Allocator.Allocate(size)
}
