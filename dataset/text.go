package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/rows"
	"github.com/traitvec/traitvec/internal/textfile"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode turns bytes into text. It accepts up to 2 MiB of UTF-8, drops a
// byte-order mark and turns CRLF and CR into LF. Errors begin with name.
func Decode(name string, data []byte) (string, error) {
	if len(data) > maxTextBytes {
		return "", textfile.TooLarge(name, maxTextBytes)
	}
	if err := textfile.CheckNotBinary(name, data); err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		line := 0
		for l := range bytes.Lines(data) {
			if line++; !utf8.Valid(l) {
				break
			}
		}
		return "", fmt.Errorf("%s:%d: %w", name, line, textfile.ErrNotUTF8)
	}
	return lineEnds.Replace(strings.TrimPrefix(string(data), textfile.ByteOrderMark)), nil
}

// ReadText reads one text file, as [Decode] does.
func ReadText(path string) (string, error) { return readText(disk{}, path) }

func readText(fsys fs.FS, path string) (string, error) {
	data, err := textfile.Read(fsys, path, maxTextBytes)
	if err != nil {
		return "", err
	}
	return Decode(path, data)
}

// ReadTexts reads a JSON Lines file with a "text" on each line.
// The error lists every bad line.
func ReadTexts(path string) ([]string, error) {
	data, err := textfile.Read(disk{}, path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	var texts []string
	var errs []error
	for r, err := range rows.Format(rows.JSONLines).Rows(path, data, rows.Columns{Names: []string{"text"}}) {
		if err != nil {
			return nil, err
		}
		text, err := "", r.Err
		if err == nil && !r.Has("text") {
			err = errors.New(`no text; write each line as {"text": "..."}`)
		}
		if err == nil {
			text, err = textIn(r, "text")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", path, r.Line, err))
		}
		if texts = append(texts, text); len(texts) > maxPairs {
			return nil, fmt.Errorf("%s:%d: over the limit of %d texts; split the file", path, r.Line, maxPairs)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	if len(texts) == 0 {
		return nil, fmt.Errorf(`%s: no texts; write each line as {"text": "..."}`, path)
	}
	return texts, nil
}

// ReadFiles reads one text file, or the .md, .mdc, .markdown and .txt files
// under a folder, sorted by name. Names are slash-separated and relative to the
// folder; a lone file has its base name. Links to folders inside the folder are
// not followed. A folder with no such file is an error.
func ReadFiles(path string) ([]File, error) {
	files, _, err := readFiles(disk{}, path)
	return files, err
}

func readFiles(fsys fs.FS, path string) (files []File, isFolder bool, err error) {
	info, err := fs.Stat(fsys, path)
	if err != nil {
		return nil, false, textfile.PathError(path, err)
	}
	if !info.IsDir() {
		text, err := readText(fsys, path)
		if err != nil {
			return nil, false, err
		}
		return []File{{Name: filepath.Base(path), Text: text}}, false, nil
	}
	var errs []error
	var size int64
	err = fs.WalkDir(fsys, path, func(full string, e fs.DirEntry, err error) error {
		full = filepath.FromSlash(full)
		if err != nil {
			return textfile.PathError(full, err)
		}
		if e.IsDir() || !slices.Contains([]string{".md", ".mdc", ".markdown", ".txt"}, strings.ToLower(filepath.Ext(full))) {
			return nil
		}
		name, err := filepath.Rel(path, full)
		if err != nil {
			return err
		}
		text, err := readText(fsys, full)
		if size += int64(len(text)); size > maxTotalBytes {
			return fmt.Errorf("%s: %w", path, errTotalSize)
		}
		errs = append(errs, err)
		files = append(files, File{Name: filepath.ToSlash(name), Text: text})
		return nil
	})
	if err := errors.Join(append(errs, err)...); err != nil {
		return nil, true, err
	}
	if len(files) == 0 {
		return nil, true, fmt.Errorf("%s: no .md, .mdc, .markdown or .txt file in this folder; add one, or name a file", path)
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return files, true, nil
}

var errTotalSize = fmt.Errorf("the texts add up to more than the limit of %d GiB; use fewer or shorter ones", maxTotalBytes>>30)

// resolve locates a path that a file in dir states. Either slash separates
// names, so that a dataset means the same on every system.
func resolve(dir, path string) string {
	path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
