package dataset

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonlRows reads one object a line.
func jsonlRows(fsys fs.FS, path string, columns []string) iter.Seq2[row, error] {
	return rowsOf(func(emit func(row) bool) error {
		data, err := readTextTable(fsys, path)
		if err != nil {
			return err
		}
		n := 0
		for line := range bytes.Lines(data) {
			n++
			if line = bytes.TrimSpace(line); len(line) == 0 {
				continue
			}
			r := row{line: n}
			if err := checkJSON(line); err != nil {
				r.err = fmt.Errorf("invalid JSON (%w); write one whole object on each line", err)
			} else {
				r.cells, r.err = objectCells(line, columns)
			}
			if !emit(r) {
				break
			}
		}
		return nil
	})
}

// jsonRows reads one array of objects.
func jsonRows(fsys fs.FS, path string, columns []string) iter.Seq2[row, error] {
	return rowsOf(func(emit func(row) bool) error {
		data, err := readTextTable(fsys, path)
		if err != nil {
			return err
		}
		if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
			return fmt.Errorf("%s:1: expected a JSON array of objects; if there is one object a line, name the file .jsonl", path)
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](checkJSON(data)); ok {
			return fmt.Errorf("%s:%d: invalid JSON (%w); correct the syntax", path, lineAt(data, int(syntax.Offset)-1), syntax)
		}
		dec := json.NewDecoder(bytes.NewReader(data))
		if _, err := dec.Token(); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for line, counted := 1, 0; dec.More(); {
			var object json.RawMessage
			if err := dec.Decode(&object); err != nil {
				return fmt.Errorf("%s:%d: %w", path, line, err)
			}
			start := int(dec.InputOffset()) - len(object)
			line += bytes.Count(data[counted:start], []byte("\n"))
			counted = start
			r := row{line: line}
			r.cells, r.err = objectCells(object, columns)
			if !emit(r) {
				break
			}
		}
		return nil
	})
}

// checkJSON returns the syntax error in data, if any.
func checkJSON(data []byte) error {
	if json.Valid(data) {
		return nil
	}
	return json.Unmarshal(data, new(json.RawMessage))
}

// objectCells returns the wanted members of a well-formed JSON object.
func objectCells(object []byte, columns []string) (map[string]cell, error) {
	if object[0] != '{' {
		return nil, errors.New("the row is not a JSON object; write it as {...}")
	}
	if err := checkJSONText(object); err != nil {
		return nil, err
	}
	dec := json.NewDecoder(bytes.NewReader(object))
	if _, err := dec.Token(); err != nil {
		return nil, err
	}
	var keys []string
	var values []json.RawMessage
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := dec.Decode(&value); err != nil {
			return nil, err
		}
		keys, values = append(keys, fmt.Sprint(key)), append(values, value)
	}
	found, err := matchColumns(keys, columns)
	if err != nil {
		return nil, err
	}
	cells := map[string]cell{}
	for column, i := range found {
		var c cell
		switch value := values[i]; value[0] {
		case 'n':
			continue
		case '"':
			if err := json.Unmarshal(value, &c.value); err != nil {
				return nil, err
			}
		case '[', '{', 't', 'f':
			c = cell{string(value), otherCell}
		default:
			c = cell{string(value), numberCell}
		}
		cells[column] = c
	}
	return cells, nil
}

// checkJSONText refuses what encoding/json would replace with U+FFFD:
// invalid UTF-8, and escapes that name half of a surrogate pair.
func checkJSONText(data []byte) error {
	if !utf8.Valid(data) {
		return errNotUTF8
	}
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 {
			return nil
		}
		data = data[i:]
		length := min(2, len(data))
		if r := escapedRune(data); utf16.IsSurrogate(r) {
			if utf16.DecodeRune(r, escapedRune(data[6:])) == utf8.RuneError {
				return fmt.Errorf("%s is half of a character, so the text is not UTF-8; remove it or restore its other half", data[:6])
			}
			length = 12
		}
		data = data[length:]
	}
}

// escapedRune returns the value of a leading \uXXXX, or 0.
func escapedRune(data []byte) rune {
	if len(data) < 6 || !bytes.HasPrefix(data, []byte(`\u`)) {
		return 0
	}
	r, err := strconv.ParseUint(string(data[2:6]), 16, 16)
	if err != nil {
		return 0
	}
	return rune(r)
}
