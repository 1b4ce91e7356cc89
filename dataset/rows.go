package dataset

import (
	"bytes"
	"fmt"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// A row is one record of a file in any format, cut down to the wanted columns.
type row struct {
	line  int             // its first line, or its number in a binary format
	cells map[string]cell // by lower-case column name; a null has no cell
	err   error           // why this row could not be read, though later ones can

	decimalComma bool // numbers may be written as 0,5
}

// A cell is a value as its file spells it. A list is held as JSON.
type cell struct {
	value string
	kind  cellKind
}

type cellKind int

const (
	textCell cellKind = iota
	numberCell
	otherCell
)

// A rowReader yields a file's rows. An error ends the file and names it.
type rowReader func(fsys fs.FS, path string, columns []string) iter.Seq2[row, error]

const extensions = "jsonl, ndjson, json, csv, tsv, parquet, arrow or feather"

// readerFor returns the reader for a file's extension, or nil.
func readerFor(path string) rowReader {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jsonl", ".ndjson":
		return jsonlRows
	case ".json":
		return jsonRows
	case ".csv", ".tsv":
		return csvRows
	case ".parquet", ".arrow", ".feather":
		return arrowRows
	}
	return nil
}

// rowsOf adapts a function that reads rows until emit returns false.
func rowsOf(read func(emit func(row) bool) error) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		if err := read(func(r row) bool { return yield(r, nil) }); err != nil {
			yield(row{}, err)
		}
	}
}

// readTextTable reads a file of rows in a text format. UTF-8 is checked later,
// row by row, so that every bad row is found.
func readTextTable(fsys fs.FS, path string) ([]byte, error) {
	data, err := readBytes(fsys, path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return bytes.TrimPrefix(data, []byte(byteOrderMark)), checkNotBinary(path, data)
}

func columnName(heading string) string { return strings.ToLower(strings.TrimSpace(heading)) }

// matchColumns maps each wanted column that the header has to its position.
func matchColumns(header, columns []string) (map[string]int, error) {
	found := map[string]int{}
	for i, name := range header {
		name = columnName(name)
		if !slices.Contains(columns, name) {
			continue
		}
		if _, twice := found[name]; twice {
			return nil, fmt.Errorf("%s appears twice; keep one", name)
		}
		found[name] = i
	}
	return found, nil
}

// has reports whether the row has the column, even as empty text.
func (r row) has(column string) bool {
	_, ok := r.cells[column]
	return ok
}

// filled reports whether the column holds more than white space. A table has
// no other way to leave a value out.
func (r row) filled(column string) bool {
	return strings.TrimSpace(r.cells[column].value) != ""
}

// text returns the column decoded, or "" when it is absent.
func (r row) text(column string) (string, error) {
	c := r.cells[column]
	if c.kind != textCell {
		return "", fmt.Errorf("%s is %s, which is not text; give a string", column, excerpt(c.value))
	}
	return Decode(column, []byte(c.value))
}

// name returns a column that holds an identifier or a path, trimmed.
func (r row) name(column string) (string, error) {
	if c := r.cells[column]; c.kind == numberCell {
		return c.value, nil
	}
	text, err := r.text(column)
	return strings.TrimSpace(text), err
}

// excerpt quotes the start of a value for an error message.
func excerpt(value string) string {
	const runes = 60
	if start := fmt.Sprintf("%.*s", runes, value); len(start) < len(value) {
		return fmt.Sprintf("%q...", start)
	}
	return fmt.Sprintf("%q", value)
}
