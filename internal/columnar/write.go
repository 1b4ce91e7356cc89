package columnar

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/parquet-go/parquet-go"
)

// A Writer writes batches of one schema. Close ends the file.
type Writer interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// NewWriter begins a file. In Parquet, a column may hold texts, truth values,
// int64, float32 or float64, or be a list of those.
func NewWriter(w io.Writer, format Format, schema *arrow.Schema) (Writer, error) {
	if format == IPC {
		return ipc.NewFileWriter(w, ipc.WithSchema(schema))
	}
	root := columnsInOrder{Group: parquet.Group{}}
	for _, field := range schema.Fields() {
		n, err := parquetNode(field.Type)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", field.Name, err)
		}
		root.Group[field.Name], root.fields = n, append(root.fields, parquet.Group{field.Name: n}.Fields()...)
	}
	// Every reader knows the first version of pages, and plain values.
	options := []parquet.WriterOption{parquet.NewSchema("schema", root), parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain)}
	for i, key := range schema.Metadata().Keys() {
		options = append(options, parquet.KeyValueMetadata(key, schema.Metadata().Values()[i]))
	}
	return parquetWriter{parquet.NewGenericWriter[any](w, options...)}, nil
}

// columnsInOrder is a group whose columns are not sorted by name.
type columnsInOrder struct {
	parquet.Group
	fields []parquet.Field
}

func (c columnsInOrder) Fields() []parquet.Field { return c.fields }

func parquetNode(t arrow.DataType) (parquet.Node, error) {
	if list, ok := t.(*arrow.ListType); ok {
		element, err := parquetNode(list.Elem())
		return parquet.Optional(parquet.List(element)), err
	}
	leaf, known := map[arrow.Type]parquet.Node{
		arrow.STRING: parquet.String(), arrow.BOOL: parquet.Leaf(parquet.BooleanType), arrow.INT64: parquet.Int(64),
		arrow.FLOAT32: parquet.Leaf(parquet.FloatType), arrow.FLOAT64: parquet.Leaf(parquet.DoubleType),
	}[t.ID()]
	if !known {
		return parquet.Group{}, fmt.Errorf("the type %s is not written to Parquet", t)
	}
	return parquet.Optional(leaf), nil
}

type parquetWriter struct{ file *parquet.GenericWriter[any] }

func (w parquetWriter) Close() error { return w.file.Close() }

// Write makes a row group of the batch.
func (w parquetWriter) Write(batch arrow.RecordBatch) error {
	var row parquet.Row
	for i := range int(batch.NumRows()) {
		row = row[:0]
		for column, values := range batch.Columns() {
			row = shred(row, values, i, place{column: column})
		}
		if _, err := w.file.WriteRows([]parquet.Row{row}); err != nil {
			return err
		}
	}
	return w.file.Flush()
}

// A place is where a value stands: its levels, as a [node] reads them, and the lists above it.
type place struct{ column, repetition, definition, lists int }

// shred appends the leaves of element i.
func shred(row parquet.Row, values arrow.Array, i int, at place) parquet.Row {
	var value parquet.Value
	if values.IsValid(i) {
		at.definition++
		switch values := values.(type) {
		case *array.Float32:
			value = parquet.FloatValue(values.Value(i))
		case *array.List:
			if start, end := values.ValueOffsets(i); start < end {
				at.definition, at.lists = at.definition+1, at.lists+1
				for j := start; j < end; j++ {
					row, at.repetition = shred(row, values.ListValues(), int(j), at), at.lists
				}
				return row
			}
		case *array.Float64:
			value = parquet.DoubleValue(values.Value(i))
		default:
			value = parquet.ValueOf(values.GetOneForMarshal(i))
		}
	}
	return append(row, value.Level(at.repetition, at.definition, at.column))
}
