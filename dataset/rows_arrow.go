package dataset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/arrio"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// parquetBatchRows keeps a batch of the longest texts within 32-bit offsets.
const parquetBatchRows = 64

// A boundedAllocator refuses a buffer that no dataset within the limits needs,
// where a damaged length would otherwise exhaust memory.
type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte {
	if int64(size) > maxTotalBytes {
		panic(errTotalSize) // the interface has no error; guarded recovers it
	}
	return a.Allocator.Allocate(size)
}

// parquetRows reads a Parquet file.
func parquetRows(path string, columns []string) iter.Seq2[row, error] {
	return batchRows(path, "Parquet", columns, func(data []byte) (arrio.Reader, error) {
		f, err := file.NewParquetReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		r, err := pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{BatchSize: parquetBatchRows}, memory.DefaultAllocator)
		if err != nil {
			return nil, err
		}
		// Other columns are not decoded: they may be large, or of an unsupported type.
		var leaves []int
		schema := f.MetaData().Schema
		for i := range schema.NumColumns() {
			if slices.Contains(columns, columnName(schema.ColumnRoot(i).Name())) {
				leaves = append(leaves, i)
			}
		}
		return r.GetRecordReader(context.Background(), leaves, nil)
	})
}

// arrowRows reads Arrow IPC, in its file or its stream form.
func arrowRows(path string, columns []string) iter.Seq2[row, error] {
	return batchRows(path, "Arrow IPC (Feather 2)", columns, func(data []byte) (arrio.Reader, error) {
		bounded := ipc.WithAllocator(boundedAllocator{memory.DefaultAllocator})
		if bytes.HasPrefix(data, ipc.Magic) {
			return ipc.NewFileReader(bytes.NewReader(data), bounded)
		}
		return ipc.NewReader(bytes.NewReader(data), bounded)
	})
}

// batchRows yields the rows of the record batches that open finds in a file.
func batchRows(path, format string, columns []string, open func([]byte) (arrio.Reader, error)) iter.Seq2[row, error] {
	return rowsOf(func(emit func(row) bool) error {
		data, err := readBytes(path, maxFileBytes)
		if err != nil {
			return err
		}
		unreadable := func(err error) error {
			return fmt.Errorf("%s: cannot be read as %s (%w); export it again", path, format, err)
		}
		batches, err := guarded(func() (arrio.Reader, error) { return open(data) })
		if err != nil {
			return unreadable(err)
		}
		for n := 0; ; {
			batch, err := guarded(batches.Read)
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
				return nil
			}
			if err != nil {
				return unreadable(err)
			}
			var header []string
			for _, field := range batch.Schema().Fields() {
				header = append(header, field.Name)
			}
			found, err := matchColumns(header, columns)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for i := range int(batch.NumRows()) {
				r, err := guarded(func() (row, error) { return batchRow(batch, found, i), nil })
				if err != nil {
					return unreadable(err)
				}
				n++
				if r.line = n; !emit(r) {
					return nil
				}
			}
		}
	})
}

// guarded turns the panics that arrow-go raises on damaged files into errors.
func guarded[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return f()
}

func batchRow(batch arrow.RecordBatch, found map[string]int, i int) row {
	r := row{cells: map[string]cell{}}
	for _, column := range slices.Sorted(maps.Keys(found)) {
		value, err := arrowValue(batch.Column(found[column]), i)
		switch value := value.(type) {
		case nil:
		case string:
			r.cells[column] = cell{value, textCell}
		case json.Number:
			r.cells[column] = cell{value.String(), numberCell}
		default:
			var text []byte
			text, err = json.Marshal(value)
			r.cells[column] = cell{string(text), otherCell}
		}
		if err != nil {
			r.err = errors.Join(r.err, fmt.Errorf("%s: %w", column, err))
		}
	}
	return r
}

// arrowValue returns an element in the types that decoded JSON has.
func arrowValue(column arrow.Array, i int) (any, error) {
	if column.DataType().ID() == arrow.NULL || column.IsNull(i) {
		return nil, nil
	}
	switch column := column.(type) {
	case *array.Dictionary:
		return arrowValue(column.Dictionary(), column.GetValueIndex(i))
	case interface{ Value(int) string }:
		return validText(strings.Clone(column.Value(i)))
	case interface{ Value(int) []byte }:
		return validText(string(column.Value(i)))
	case array.ListLike:
		list := []any{}
		for j, end := column.ValueOffsets(i); j < end; j++ {
			item, err := arrowValue(column.ListValues(), int(j))
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	case *array.Struct:
		object := map[string]any{}
		for j, field := range column.DataType().(*arrow.StructType).Fields() {
			member, err := arrowValue(column.Field(j), i)
			if err != nil {
				return nil, err
			}
			object[field.Name] = member
		}
		return object, nil
	}
	if id := column.DataType().ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) {
		if text := column.ValueStr(i); text != "NaN" {
			return json.Number(text), nil
		}
		return nil, nil // data frames mark a missing value with NaN
	}
	return column.ValueStr(i), nil
}

func validText(text string) (any, error) {
	if !utf8.ValidString(text) {
		return nil, errNotUTF8
	}
	return text, nil
}
