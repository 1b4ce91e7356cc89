package dataset

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// A csvTable is a reader that stands just past its header.
type csvTable struct {
	*csv.Reader
	line   int // of the header
	header []string
	found  map[string]int
}

// csvRows reads a table whose cells are separated by commas, semicolons or tabs.
func csvRows(fsys fs.FS, path string, columns []string) iter.Seq2[row, error] {
	return rowsOf(func(emit func(row) bool) error {
		data, err := readTextTable(fsys, path)
		if err != nil {
			return err
		}
		t, err := openCSV(data, columns)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, t.line, err)
		}
		for {
			record, line, err := nextRecord(t.Reader)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				// Past a broken quote, rows cannot be told from the lines of a cell.
				return fmt.Errorf("%s:%d: %w, so the rest of the file is unread; put the cell in quotes and double the quotes inside it", path, line, err)
			}
			if !emit(t.row(record, line)) {
				return nil
			}
		}
	})
}

// openCSV takes the separator under which the header names the most columns.
func openCSV(data []byte, columns []string) (csvTable, error) {
	best := csvTable{line: 1}
	if first, _, _ := bytes.Cut(data, []byte("\n")); bytes.Contains(bytes.TrimSpace(first), []byte("\r")) {
		return best, errors.New("lines end in CR alone; save the file with LF or CRLF")
	}
	for _, separator := range ",;\t" {
		t := csvTable{Reader: csv.NewReader(bytes.NewReader(data))}
		t.Comma, t.FieldsPerRecord = separator, -1
		var err error
		if t.header, t.line, err = nextRecord(t.Reader); err != nil {
			continue
		}
		if t.found, err = matchColumns(t.header, columns); err != nil {
			return t, err
		}
		if best.Reader == nil || len(t.found) > len(best.found) {
			best = t
		}
	}
	if len(best.found) == 0 {
		return best, errors.New("no header; the first row must name the columns, such as before, after and label, separated by commas, semicolons or tabs")
	}
	return best, nil
}

// nextRecord returns the next record that is not blank, and its first line.
func nextRecord(r *csv.Reader) (record []string, line int, err error) {
	for {
		record, err := r.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, parseErr.StartLine, parseErr.Err
		}
		if err != nil {
			return nil, 0, err
		}
		if !blank(record) {
			line, _ := r.FieldPos(0)
			return record, line, nil
		}
	}
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(c string) bool { return strings.TrimSpace(c) != "" })
}

func (t csvTable) row(record []string, line int) row {
	r := row{line: line, cells: map[string]cell{}, decimalComma: t.Comma != ','}
	switch {
	case len(record) != len(t.header):
		r.err = fmt.Errorf("%d cells, but the header has %d; give every row the same number, and quote cells that hold %q or a line break",
			len(record), len(t.header), t.Comma)
	case slices.ContainsFunc(record, func(c string) bool { return !utf8.ValidString(c) }):
		r.err = errNotUTF8
	default:
		for column, i := range t.found {
			r.cells[column] = cell{value: record[i]}
		}
	}
	return r
}
