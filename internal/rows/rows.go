// Package rows reads the tables that people give: CSV, TSV, JSON Lines, a JSON
// array, Parquet and Arrow. Start with [FormatOf] or [Guess].
package rows

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/internal/textfile"
)

// A Row is one record of a file in any format, cut down to the wanted columns.
type Row struct {
	// Line is its first line, or its number in a binary format.
	Line int
	// Cells are by lower-case column name. A null has no cell.
	Cells map[string]Cell
	// Fields are all of its columns in the file's order, if [Columns.Keep] asks for them.
	Fields []Field
	// Err says why this row could not be read, though later ones can.
	Err error
	// Delimited is set for CSV and TSV, where a missing value is an empty text.
	Delimited bool
}

// A Cell is a value as its file spells it. A list is held as JSON.
type Cell struct {
	Value string
	Kind  Kind
}

// A Field is a cell under its column's name, as the file spells that.
type Field struct {
	Name string
	Cell
}

// Column returns the name under which [Row.Cells] would hold the field.
func (f Field) Column() string { return columnName(f.Name) }

// A Kind is a cell's type in its file. CSV has only text.
type Kind int

// The kinds.
const (
	Text Kind = iota
	Number
	Other
	// Null is found only in [Row.Fields].
	Null
)

// Columns are those to read, in lower case.
type Columns struct {
	Names []string
	// Usual says, in a message, which of them a table should have.
	Usual string
	// Keep asks for [Row.Fields]. Of a binary format's other columns, only those of plain values are kept.
	Keep bool
}

// A Format passes the rows in a file's data to emit, until that returns false.
type Format func(path string, data []byte, columns Columns, emit func(Row) bool) error

// Rows yields a file's rows. An error ends the file and names it.
func (f Format) Rows(path string, data []byte, columns Columns) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		if err := f(path, data, columns, func(r Row) bool { return yield(r, nil) }); err != nil {
			yield(Row{}, err)
		}
	}
}

// Extensions lists those that [FormatOf] knows.
const Extensions = "jsonl, ndjson, json, csv, tsv, parquet, arrow or feather"

// FormatOf returns the format that a file's extension stands for, or nil.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jsonl", ".ndjson":
		return JSONLines
	case ".json":
		return jsonArray
	case ".csv", ".tsv":
		return delimited
	case ".parquet", ".arrow", ".feather":
		return columnarFile
	}
	return nil
}

// Guess returns the format of a file that may have any name, as a pipe does.
func Guess(path string, data []byte) Format {
	named := FormatOf(path)
	switch start := bytes.TrimSpace(bytes.TrimPrefix(data, []byte(textfile.ByteOrderMark))); {
	case bytes.HasPrefix(start, []byte("{")):
		return JSONLines
	case named != nil:
		return named
	}
	return delimited
}

// asText returns a file of rows without its byte-order mark. If its first line
// ends in a lone CR, every line end becomes LF; elsewhere a lone CR is part of a
// cell. UTF-8 is checked later, row by row, so that every bad row is found.
func asText(path string, data []byte) ([]byte, error) {
	if err := textfile.CheckNotBinary(path, data); err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte(textfile.ByteOrderMark))
	if i := bytes.IndexAny(data, "\r\n"); i < 0 || data[i] == '\n' || bytes.HasPrefix(data[i:], []byte("\r\n")) {
		return data, nil
	}
	text := bytes.NewBuffer(make([]byte, 0, len(data)))
	_, err := lineEnds.WriteString(text, string(data))
	return text.Bytes(), err
}

// Python's csv module ends lines in CR CR LF on Windows, unless it is told otherwise.
var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

func columnName(heading string) string { return strings.ToLower(strings.TrimSpace(heading)) }

// match maps each wanted column that the header has to its position.
func (c Columns) match(header []string) (map[string]int, error) {
	found := map[string]int{}
	for i, name := range header {
		name = columnName(name)
		if !slices.Contains(c.Names, name) {
			continue
		}
		if _, twice := found[name]; twice {
			return nil, fmt.Errorf("%s appears twice; keep one", name)
		}
		found[name] = i
	}
	return found, nil
}

// Has reports whether the row has the column, even as empty text.
func (r Row) Has(column string) bool {
	_, ok := r.Cells[column]
	return ok
}

// Trimmed returns a cell without the white space around it, or "" when it is absent.
func (r Row) Trimmed(column string) string { return strings.TrimSpace(r.Cells[column].Value) }

// Filled reports whether the column holds more than white space. A table has
// no other way to leave a value out.
func (r Row) Filled(column string) bool { return r.Trimmed(column) != "" }

// Number reads a cell as a decimal number, whose point may be a comma and whose
// minus may be typographic. It knows no separator of thousands. A number too
// large for a float64 is infinite.
func (r Row) Number(column string) (x float64, ok bool) {
	number := strings.Replace(strings.Replace(r.Trimmed(column), "\u2212", "-", 1), ",", ".", 1)
	x, err := strconv.ParseFloat(number, 64)
	return x, !errors.Is(err, strconv.ErrSyntax) && strings.Trim(number, "+-.eE0123456789") == ""
}

// Excerpt quotes the start of a value for an error message.
func Excerpt(value string) string {
	const runes = 60
	if start := fmt.Sprintf("%.*s", runes, value); len(start) < len(value) {
		return fmt.Sprintf("%q...", start)
	}
	return fmt.Sprintf("%q", value)
}
