package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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
	file, err := columnar.Open(path, bytes.NewReader(data), func(name string) bool { return slices.Contains(columns.Names, columnName(name)) })
	if err != nil {
		return err
	}
	var header []string
	for _, field := range file.Schema.Fields() {
		header = append(header, field.Name)
	}
	found, err := columns.match(header)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	n := 0
	for r, err := range columnar.Rows(file, func(batch arrow.RecordBatch, i int) Row { return batchRow(batch, found, i) }) {
		if err != nil {
			return err
		}
		n++
		if r.Line = n; !emit(r) {
			break
		}
	}
	return nil
}

func batchRow(batch arrow.RecordBatch, found map[string]int, i int) Row {
	r := Row{Cells: map[string]Cell{}}
	for _, column := range slices.Sorted(maps.Keys(found)) {
		value, err := arrowValue(batch.Column(found[column]), i)
		switch value := value.(type) {
		case nil:
		case string:
			r.Cells[column] = Cell{value, Text}
		case json.Number:
			r.Cells[column] = Cell{value.String(), Number}
		default:
			var text []byte
			text, err = json.Marshal(value)
			r.Cells[column] = Cell{string(text), Other}
		}
		if err != nil {
			r.Err = errors.Join(r.Err, fmt.Errorf("%s: %w", column, err))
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
