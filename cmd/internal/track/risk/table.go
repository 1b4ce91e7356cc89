package risk

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/rows"
	"github.com/traitvec/traitvec/internal/textfile"
)

const maxTableBytes = 64 << 20

// A row is one of a table, with the path of its file.
type row struct {
	rows.Row
	file string
}

// readTable calls use with each row of a file. Every row must fill the required columns.
func readTable(path string, required, optional []string, use func(row) error) error {
	data, err := textfile.Read(textfile.Disk{}, path, maxTableBytes)
	if err != nil {
		return err
	}
	columns, empty := rows.Columns{Names: slices.Concat(required, optional), Usual: strings.Join(required, " and ")}, true
	for read, err := range rows.Guess(path, data).Rows(path, data, columns) {
		if err != nil {
			return err
		}
		r := row{read, path}
		switch missing := slices.IndexFunc(required, func(name string) bool { return !r.Filled(name) }); {
		case r.Err != nil:
			err = r.Err
		case missing >= 0:
			err = fmt.Errorf("no %s; each row needs %s, and a CSV file's first row names them", required[missing], columns.Usual)
		default:
			err = use(r)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.source(), err)
		}
		empty = false
	}
	if empty {
		return fmt.Errorf("%s: no rows; give rows with %s", path, columns.Usual)
	}
	return nil
}

// source returns "file:line".
func (r row) source() string { return fmt.Sprintf("%s:%d", r.file, r.Line) }

func (r row) number(column string) (float64, error) {
	x, ok := r.Number(column)
	if !ok || math.Abs(x) > 1e15 {
		return 0, fmt.Errorf("%s is %s; write a plain number, such as 0.25 or 1200", column, rows.Excerpt(r.Trimmed(column)))
	}
	return x, nil
}

// path returns the row's path as git spells it.
func (r row) path() string {
	return filepath.ToSlash(filepath.Clean(strings.ReplaceAll(r.Trimmed("path"), `\`, "/")))
}
