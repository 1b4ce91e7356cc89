package rows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/textfile"
)

// JSONLines reads one object a line.
func JSONLines(path string, data []byte, columns Columns, emit func(Row) bool) error {
	data, err := asText(path, data)
	if err != nil {
		return err
	}
	n := 0
	for line := range bytes.Lines(data) {
		n++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		r := Row{Line: n}
		if err := CheckJSON(line); err != nil {
			r.Err = fmt.Errorf("invalid JSON (%w); write one whole object on each line", err)
		} else {
			r.Err = r.readObject(line, columns)
		}
		if !emit(r) {
			break
		}
	}
	return nil
}

// jsonArray reads one array of objects.
func jsonArray(path string, data []byte, columns Columns, emit func(Row) bool) error {
	data, err := asText(path, data)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		return fmt.Errorf("%s:1: expected a JSON array of objects; if there is one object a line, name the file .jsonl", path)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](CheckJSON(data)); ok {
		return fmt.Errorf("%s:%d: invalid JSON (%w); correct the syntax", path, textfile.LineAt(data, int(syntax.Offset)-1), syntax)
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
		r := Row{Line: line}
		r.Err = r.readObject(object, columns)
		if !emit(r) {
			break
		}
	}
	return nil
}

// CheckJSON returns the syntax error in data, if any.
func CheckJSON(data []byte) error {
	if json.Valid(data) {
		return nil
	}
	return json.Unmarshal(data, new(json.RawMessage))
}

// readObject fills the row from a well-formed JSON value.
func (r *Row) readObject(object []byte, columns Columns) error {
	if object[0] != '{' {
		return errors.New("the row is not a JSON object; write it as {...}")
	}
	if err := CheckJSONText(object); err != nil {
		return err
	}
	fields, _, err := members(object)
	if err != nil {
		return err
	}
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.Name)
	}
	found, err := columns.match(keys)
	if err != nil {
		return err
	}
	r.Cells = map[string]Cell{}
	for column, i := range found {
		if fields[i].Kind != Null {
			r.Cells[column] = fields[i].Cell
		}
	}
	if columns.Keep {
		r.Fields = fields
	}
	return nil
}

// Members returns those of a JSON object, in order.
func Members(object []byte) ([]Field, error) {
	fields, _, err := members(object)
	return fields, err
}

// A span is where a value lies in a file's data.
type span struct{ start, end int }

func members(object []byte) (fields []Field, values []span, _ error) {
	dec := json.NewDecoder(bytes.NewReader(object))
	if _, err := dec.Token(); err != nil {
		return nil, nil, err
	}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return nil, nil, err
		}
		var value json.RawMessage
		if err := dec.Decode(&value); err != nil {
			return nil, nil, err
		}
		var c Cell
		switch value[0] {
		case 'n':
			c.Kind = Null
		case '"':
			if err := json.Unmarshal(value, &c.Value); err != nil {
				return nil, nil, err
			}
		case '[', '{', 't', 'f':
			c = Cell{string(value), Other}
		default:
			c = Cell{string(value), Number}
		}
		end := int(dec.InputOffset())
		fields, values = append(fields, Field{fmt.Sprint(key), c}), append(values, span{end - len(value), end})
	}
	return fields, values, nil
}

// CheckJSONText refuses what encoding/json would replace with U+FFFD:
// invalid UTF-8, and escapes that name half of a surrogate pair.
func CheckJSONText(data []byte) error {
	if !utf8.Valid(data) {
		return textfile.ErrNotUTF8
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
