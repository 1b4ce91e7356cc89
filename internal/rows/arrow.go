package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/traitvec/traitvec/internal/columnar"
	"github.com/traitvec/traitvec/internal/textfile"
)

// columnarFile reads Parquet or Arrow IPC.
func columnarFile(path string, data []byte, columns Columns, emit func(Row) bool) error {
	named := func(name string) bool { return slices.Contains(columns.Names, columnName(name)) }
	wanted := named
	if columns.Keep {
		// A file with a column that cannot be described is read without its other columns.
		if all, err := columnar.Open(path, bytes.NewReader(data), func(string) bool { return true }); err == nil {
			wanted = func(name string) bool {
				fields, _ := all.Schema.FieldsByName(name)
				return named(name) || len(fields) == 1 && isPlain(fields[0].Type)
			}
		}
	}
	file, err := columnar.Open(path, bytes.NewReader(data), wanted)
	if err != nil {
		return err
	}
	var header []string
	var read []int
	for i, field := range file.Schema.Fields() {
		if header = append(header, field.Name); wanted(field.Name) {
			read = append(read, i)
		}
	}
	found, err := columns.match(header)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	n := 0
	for r, err := range columnar.Rows(file, func(batch arrow.RecordBatch, i int) Row { return batchRow(batch, read, found, i) }) {
		if err != nil {
			return err
		}
		if !columns.Keep {
			r.Fields = nil
		}
		n++
		if r.Line = n; !emit(r) {
			break
		}
	}
	return nil
}

// isPlain reports whether a type's values are texts, numbers, truth values or times.
func isPlain(t arrow.DataType) bool {
	if d, ok := t.(*arrow.DictionaryType); ok {
		t = d.ValueType
	}
	id := t.ID()
	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) ||
		slices.Contains([]arrow.Type{arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW, arrow.BOOL, arrow.DATE32, arrow.DATE64, arrow.TIMESTAMP}, id)
}

// batchRow reads some columns of row i. Only those that were found by name can make it a bad row.
func batchRow(batch arrow.RecordBatch, read []int, found map[string]int, i int) Row {
	r := Row{Cells: map[string]Cell{}}
	for _, column := range read {
		f := Field{Name: batch.ColumnName(column)}
		value, err := arrowValue(batch.Column(column), i)
		switch value := value.(type) {
		case nil:
			f.Kind = Null
		case string:
			f.Cell = Cell{value, Text}
		case json.Number:
			f.Cell = Cell{value.String(), Number}
		default:
			var text []byte
			text, err = json.Marshal(value)
			f.Cell = Cell{string(text), Other}
		}
		r.Fields = append(r.Fields, f)
		if _, named := found[f.Column()]; named && err != nil {
			r.Err = errors.Join(r.Err, fmt.Errorf("%s: %w", f.Column(), err))
		} else if named && f.Kind != Null {
			r.Cells[f.Column()] = f.Cell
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
		return nil, textfile.ErrNotUTF8
	}
	return text, nil
}
