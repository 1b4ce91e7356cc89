package mine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/traitvec/traitvec/cmd/internal/study/view"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/internal/textfile"
)

// maxCell is under the 32,767 characters that Excel keeps of a cell.
const maxCell = 32_000

// Prepare refuses a file that [Write] should not make. If the file is to be part of a
// dataset folder, it returns the pairs that are there already, labelled or not.
func Prepare(ctx context.Context, file string, o dataset.Options) (known []dataset.Pair, err error) {
	if !slices.Contains([]string{".csv", ".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(file))) {
		return nil, fmt.Errorf("%s: unknown format; end the name with .csv, for a spreadsheet, or .jsonl", file)
	}
	if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, fmt.Errorf("%s may hold labels, and was left as it is; name a file that does not exist", file))
	}
	dir := filepath.Dir(file)
	if filepath.Base(dir) == "pairs" {
		dir = filepath.Dir(dir)
	}
	if _, missing := os.Stat(filepath.Join(dir, "trait.yaml")); missing == nil {
		known, err = dataset.ReadPairs(ctx, dir, o)
	}
	if errors.Is(err, dataset.ErrNoPairs) {
		return nil, nil
	}
	return known, err
}

// Write makes a pairs file with blank labels, as CSV or JSON Lines.
func Write(file string, rows []Row) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(file), ".csv") {
		return writeSheet(file, rows)
	}
	return atomicfile.Write(file, func(w io.Writer) (err error) {
		for _, r := range rows {
			p := r.Pair()
			err = errors.Join(err, plain.JSON(w).Encode(struct {
				ID      string   `json:"id"`
				Label   *float64 `json:"label"`
				Group   string   `json:"group"`
				Kind    string   `json:"kind"`
				Date    string   `json:"date"`
				Subject string   `json:"subject"`
				Before  string   `json:"before"`
				After   string   `json:"after"`
			}{p.ID, nil, p.Group, p.Kind, r.date(), r.Edit.Subject, p.Before, p.After}))
		}
		return err
	})
}

func (r Row) date() string { return r.Edit.Time.UTC().Format(time.DateOnly) }

// writeSheet gives the labeller a column to read, and keeps the texts where a spreadsheet
// cannot harm them: as JSON strings in ASCII, or in files if they are too long for a cell.
func writeSheet(file string, rows []Row) error {
	table := [][]string{{"label", "change", "id", "group", "kind", "date", "subject", "before_json", "after_json", "before_path", "after_path"}}
	folder := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) + ".texts"
	var texts []atomicfile.File
	stored := map[string]bool{}
	cells := func(text string) (inline, name string) {
		if inline = quoteASCII(text); len(inline) <= maxCell {
			return inline, ""
		}
		// The dot keeps a name such as "-x" from the guard against formulas.
		name = "./" + path.Join(folder, fmt.Sprintf("%.8x.txt", sha256.Sum256([]byte(text))))
		if !stored[name] {
			stored[name], texts = true, append(texts, atomicfile.File{Path: filepath.Join(filepath.Dir(file), name), Write: func(w io.Writer) error {
				_, err := io.WriteString(w, text)
				return err
			}})
		}
		return "", name
	}
	for _, r := range rows {
		p := r.Pair()
		before, beforePath := cells(p.Before)
		after, afterPath := cells(p.After)
		table = append(table, []string{"", shown(p), p.ID, p.Group, p.Kind, r.date(), r.Edit.Subject, before, after, beforePath, afterPath})
	}
	if len(texts) > 0 {
		if err := os.MkdirAll(filepath.Join(filepath.Dir(file), folder), 0o777); err != nil {
			return err
		}
	}
	return atomicfile.WriteAll(append(texts, atomicfile.File{Path: file, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, textfile.ByteOrderMark) // without it, Excel reads a code page
		return errors.Join(err, plain.WriteCSV(w, table))
	}})...)
}

// shown returns a diff that fits in a cell, and says so if that is not all of it.
func shown(p dataset.Pair) string {
	var cell strings.Builder
	lines := view.Lines(p.Before, p.After)
	for i, l := range lines {
		text := plain.Line(strings.ReplaceAll(l.String(), "\t", "    "))
		if cell.Len()+len(text) > maxCell {
			fmt.Fprintf(&cell, "… %d more lines, which no cell can hold; traitvec label shows them", len(lines)-i)
			break
		}
		cell.WriteString(text + "\n")
	}
	return strings.TrimSuffix(cell.String(), "\n")
}

func quoteASCII(text string) string {
	quoted := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == '\n':
			quoted = append(quoted, `\n`...)
		case unit == '"' || unit == '\\':
			quoted = append(quoted, '\\', byte(unit))
		case unit < ' ' || unit > '~':
			quoted = fmt.Appendf(quoted, `\u%04x`, unit)
		default:
			quoted = append(quoted, byte(unit))
		}
	}
	return string(append(quoted, '"'))
}
