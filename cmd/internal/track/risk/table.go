package risk

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxTableBytes = 64 << 20

// A row maps lower-case column names to trimmed cells.
type row map[string]string

// readTable calls use with each row of a CSV or JSON Lines file, and with its
// "file:line". Every row must fill the required columns.
func readTable(path string, required []string, use func(r row, source string) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxTableBytes+1))
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\uFEFF"))
	switch {
	case err != nil:
		return err
	case len(data) > maxTableBytes:
		return fmt.Errorf("%s: over the limit of %d MiB; use a shorter period", path, maxTableBytes>>20)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return fmt.Errorf("%s: the text is not UTF-8; save it as UTF-8", path)
	}
	rows, read := 0, readCSV
	if strings.HasPrefix(strings.TrimSpace(text), "{") || strings.Contains(filepath.Ext(path), "json") {
		read = readJSONL
	}
	line, err := read(text, func(columns, cells []string, line int) error {
		r := row{}
		for i, name := range columns {
			name = strings.ToLower(strings.TrimSpace(name))
			if _, twice := r[name]; twice && name != "" {
				return fmt.Errorf("%s appears twice; keep one", name)
			}
			r[name] = strings.TrimSpace(cells[i])
		}
		if i := slices.IndexFunc(required, func(name string) bool { return r[name] == "" }); i >= 0 {
			return fmt.Errorf("no %s; each row needs %s, and a CSV file's first row names them", required[i], strings.Join(required, " and "))
		}
		rows++
		return use(r, fmt.Sprintf("%s:%d", path, line))
	})
	if err != nil {
		return fmt.Errorf("%s:%d: %w", path, line, err)
	}
	if rows == 0 {
		return fmt.Errorf("%s: no rows; give rows with %s", path, strings.Join(required, " and "))
	}
	return nil
}

// A rowFunc takes a row's column names and cells, which correspond.
type rowFunc func(columns, cells []string, line int) error

// readCSV returns the line of its error. The separator is the header's first.
func readCSV(text string, use rowFunc) (line int, err error) {
	r := csv.NewReader(strings.NewReader(text))
	if r.FieldsPerRecord = -1; strings.ContainsAny(text, ",;\t") {
		r.Comma = rune(text[strings.IndexAny(text, ",;\t")])
	}
	var header []string
	for {
		cells, err := r.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return syntax.StartLine, fmt.Errorf("%w; put the cell in quotes and double the quotes inside it", syntax.Err)
		} else if err != nil {
			return 0, nil //nolint:nilerr // a string has no other error than its end
		}
		switch line, _ = r.FieldPos(0); {
		case strings.TrimSpace(strings.Join(cells, "")) == "":
		case header == nil:
			header = cells
		case len(cells) != len(header):
			return line, fmt.Errorf("%d cells, but the first row has %d; start with the header, and give every row the same number", len(cells), len(header))
		default:
			if err := use(header, cells, line); err != nil {
				return line, err
			}
		}
	}
}

// readJSONL returns the line of its error.
func readJSONL(text string, use rowFunc) (line int, err error) {
	for s := range strings.Lines(text) {
		if line++; strings.TrimSpace(s) == "" {
			continue
		}
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(s), &object) != nil {
			return line, errors.New("not a JSON object; write one whole object on each line")
		}
		var columns, cells []string
		for name, raw := range object {
			var cell string // stays empty for null
			if json.Unmarshal(raw, &cell) != nil {
				cell = string(raw)
			}
			columns, cells = append(columns, name), append(cells, cell)
		}
		if err := use(columns, cells, line); err != nil {
			return line, err
		}
	}
	return 0, nil
}

func (r row) number(column string) (float64, error) {
	x, err := strconv.ParseFloat(r[column], 64)
	if err != nil || math.IsNaN(x) || math.Abs(x) > 1e15 {
		return 0, fmt.Errorf("%s is %.40q; write a plain number, such as 0.25 or 1200", column, r[column])
	}
	return x, nil
}

// path returns the row's path as git spells it.
func (r row) path() string {
	return filepath.ToSlash(filepath.Clean(strings.ReplaceAll(r["path"], `\`, "/")))
}
