package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/internal/textfile"
)

// CanSet reports whether [SetNumbers] knows a file's format.
func CanSet(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(path)))
}

// A splice replaces a span of a file.
type splice struct {
	span
	text string
}

// SetNumbers returns a file of CSV, TSV or JSON Lines with a number in one column of the rows
// that start on the given lines. Every other byte stays, unless the lines end in a lone CR.
func SetNumbers(path string, data []byte, columns Columns, column string, byLine map[int]float64) ([]byte, error) {
	text, err := asText(path, data)
	if err != nil {
		return nil, err
	}
	find := cellSplices
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".csv" && ext != ".tsv" {
		find = memberSplices
	}
	splices, err := find(text, columns, column, byLine)
	if err == nil && len(splices) != len(byLine) {
		err = fmt.Errorf("a row is not where it was, or has no %s", column)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	out, done := make([]byte, 0, len(data)), 0
	if bytes.HasPrefix(data, []byte(textfile.ByteOrderMark)) {
		out = append(out, textfile.ByteOrderMark...)
	}
	for _, s := range splices {
		out, done = append(append(out, text[done:s.start]...), s.text...), s.end
	}
	return append(out, text[done:]...), nil
}

func cellSplices(text []byte, columns Columns, column string, byLine map[int]float64) (splices []splice, _ error) {
	t, err := findHeader(text, columns)
	position, found := t.found[column]
	for err == nil && found {
		if err = t.next(); err != nil {
			break
		}
		if x, wanted := byLine[t.start]; wanted && position < len(t.cells) {
			number, left := strconv.FormatFloat(x, 'f', -1, 64), t.left[position]
			if t.separator == ';' { // as spreadsheets save where the point is a comma
				number = strings.Replace(number, ".", ",", 1)
			}
			splices = append(splices, splice{span{len(text) - left.start, len(text) - left.end}, number})
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return splices, err
}

func memberSplices(text []byte, _ Columns, column string, byLine map[int]float64) (splices []splice, _ error) {
	n, end := 0, 0
	for line := range bytes.Lines(text) {
		n, end = n+1, end+len(line)
		x, wanted := byLine[n]
		if !wanted {
			continue
		}
		line = line[max(0, bytes.IndexByte(line, '{')):]
		start, number := end-len(line), strconv.FormatFloat(x, 'f', -1, 64)
		fields, values, err := members(line)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(fields, func(f Field) bool { return f.Column() == column }); i >= 0 {
			splices = append(splices, splice{span{start + values[i].start, start + values[i].end}, number})
		} else if len(fields) > 0 {
			splices = append(splices, splice{span{start + 1, start + 1}, fmt.Sprintf("%q:%s,", column, number)})
		}
	}
	return splices, nil
}
