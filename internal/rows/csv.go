package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/textfile"
)

// headerSearch is the number of records in which a misplaced header is looked for.
const headerSearch = 20

// separatorLine is how Excel is told the separator. It quotes or pads the line when it saves it.
var separatorLine = regexp.MustCompile(`(?i)\A"?sep=([,;|\t])"?[,;|\t]*\r?\n`)

// A table is a scanner that stands just past its header.
type table struct {
	scanner
	width int
	found map[string]int
	// kept is the header, if the rows are to have their fields.
	kept []string
}

// delimited reads CSV or TSV.
func delimited(path string, data []byte, columns Columns, emit func(Row) bool) error {
	data, err := asText(path, data)
	if err != nil {
		return err
	}
	t, err := findHeader(data, columns)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", path, t.start, err)
	}
	if columns.Keep {
		t.kept = t.texts()
	}
	for {
		switch err := t.next(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			// Past a broken quote, rows cannot be told from the lines of a cell.
			return fmt.Errorf("%s:%d: %w", path, t.start, err)
		case !emit(t.row()):
			return nil
		}
	}
}

// findHeader takes the stated separator, or else the one under which the first record names the most columns.
func findHeader(data []byte, columns Columns) (table, error) {
	separators, top := []byte(",;\t|"), scanner{rest: data, line: 1, start: 1}
	if stated := separatorLine.FindSubmatch(data); stated != nil {
		separators, top = stated[1], scanner{rest: data[len(stated[0]):], line: 2, start: 2}
	}
	best := table{scanner: top}
	for _, top.separator = range separators {
		t := table{scanner: top}
		if t.next() != nil {
			continue
		}
		var err error
		if t.found, err = columns.match(t.texts()); err != nil {
			return t, err
		}
		if t.width = len(t.cells); len(t.found) > len(best.found) {
			best = t
		}
	}
	if len(best.found) > 0 {
		return best, nil
	}

	first := bytes.TrimLeft(top.rest, "\r\n")
	best.start += bytes.Count(top.rest[:len(top.rest)-len(first)], []byte("\n"))
	if first, _, _ = bytes.Cut(first, []byte("\n")); len(bytes.TrimSpace(top.rest)) == 0 {
		return best, fmt.Errorf("the file is empty; give a header with %s, and then rows", columns.Usual)
	}
	for _, top.separator = range separators {
		for s, n := top, 0; n < headerSearch && s.next() == nil; n++ {
			if found, _ := columns.match(s.texts()); len(found) > 1 {
				return best, fmt.Errorf("the header is not first, but on line %d; delete the lines above it", s.start)
			}
		}
	}
	return best, fmt.Errorf("the first row, %s, names none of the needed columns; it must name %s, separated by commas, semicolons or tabs",
		Excerpt(strings.TrimSpace(string(first))), columns.Usual)
}

func (t *table) row() Row {
	r := Row{Line: t.start, Delimited: true}
	if len(t.cells) != t.width {
		r.Err = fmt.Errorf("%d cells, but the header has %d; give every row the same number, and quote cells that hold %q or a line break",
			len(t.cells), t.width, t.separator)
		return r
	}
	for _, c := range t.cells {
		if !utf8.Valid(c) {
			r.Err = textfile.ErrNotUTF8
			return r
		}
	}
	r.Cells = make(map[string]Cell, len(t.found))
	for column, i := range t.found {
		r.Cells[column] = Cell{Value: string(t.cells[i])}
	}
	for i, name := range t.kept {
		cell, wanted := r.Cells[columnName(name)]
		if !wanted {
			cell.Value = string(t.cells[i])
		}
		r.Fields = append(r.Fields, Field{name, cell})
	}
	return r
}
