// Package columnar reads the rows of Parquet and Arrow IPC files, and reports
// a damaged file as an error where arrow-go would panic.
package columnar

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

const (
	// parquetBatchRows keeps a batch of the longest texts within 32-bit offsets.
	parquetBatchRows = 64
	maxBufferBytes   = int64(2) << 30
)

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

func (r *Reader) openParquet(content ipc.ReadAtSeeker, wanted func(string) bool) error {
	f, err := file.NewParquetReader(content)
	if err != nil {
		return err
	}
	asArrow, err := pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{BatchSize: parquetBatchRows}, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	// Other columns are not decoded: they may be large, or of an unsupported type.
	var leaves []int
	schema := f.MetaData().Schema
	for i := range schema.NumColumns() {
		if wanted(schema.ColumnRoot(i).Name()) {
			leaves = append(leaves, i)
		}
	}
	batches, err := asArrow.GetRecordReader(context.Background(), leaves, nil)
	if err != nil {
		return err
	}
	stored := f.MetaData().KeyValueMetadata()
	metadata := arrow.NewMetadata(stored.Keys(), stored.Values())
	r.Schema, r.next = arrow.NewSchema(batches.Schema().Fields(), &metadata), batches.Read
	return nil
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

// guarded turns the panics that arrow-go raises on damaged files into errors.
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
