package trace

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/traitvec/traitvec/cmd/internal/behavior/unique"
)

// maxRecord bounds what is decoded at once: a record, a message or a span.
const maxRecord = 8 << 20

// A region is where some JSON lies in a file. Readers walk down through
// regions, which costs no memory, and decode only those of one step.
type region struct {
	file         io.ReaderAt
	offset, size int64
	line         int
	first        byte   // tells an object, an array and a string apart
	data         []byte // a copy of a small region, which saves reading it again
}

// held returns the region of a value that is in memory.
func held(data []byte, line int) region {
	v := region{size: int64(len(data)), line: line, data: data}
	if len(data) > 0 {
		v.first = data[0]
	}
	return v
}

// present reports whether there is a value, other than null.
func (v region) present() bool { return v.size > 0 && v.first != 'n' }

// content returns the region of a whole file, less its byte-order mark.
func content(f io.ReaderAt, size int64) (region, error) {
	whole, head := region{file: f, size: size, line: 1}, make([]byte, 16)
	if _, err := f.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return whole, err
	}
	switch {
	case strings.HasPrefix(string(head), "\uFEFF"):
		whole.offset, whole.size = 3, size-3
	case head[0] >= 0xFE:
		return whole, damaged(1, "the text is UTF-16; save it as UTF-8")
	case string(head) == "SQLite format 3\x00":
		return whole, damaged(1, "this is an SQLite database; write one session's records to a file, one a line")
	case strings.HasPrefix(string(head), "\x28\xB5\x2F\xFD"), strings.HasPrefix(string(head), "\x1F\x8B"):
		return whole, damaged(1, "the file is compressed; unpack it with zstd or gzip")
	}
	return whole, nil
}

// bytes returns sound text, with no key twice. See [unique.Keys] for caseless.
func (v region) bytes(caseless int) ([]byte, error) {
	if v.size > maxRecord {
		return nil, damaged(v.line, "this record is over the limit of %d MiB; shorten what it holds", maxRecord>>20)
	}
	data := v.data
	if data == nil {
		data = make([]byte, v.size)
		if _, err := v.file.ReadAt(data, v.offset); err != nil {
			return nil, err
		}
	}
	if !utf8.Valid(data) {
		return nil, damaged(v.line, "the text is not UTF-8; save it as UTF-8")
	}
	if err := unique.Keys(data, caseless); err != nil {
		return nil, damaged(v.line, "%v", err)
	}
	return data, nil
}

// decode leaves into as it is if there is no value.
func (v region) decode(into any) error { return v.decodeCaseless(into, 0) }

// text returns a string's text, and "" for any other value.
func (v region) text() (s string) {
	if v.first == '"' {
		_ = v.decode(&s) // a fault shows when the whole record is decoded
	}
	return s
}

// decodeCaseless is decode for structs, which take a key in any case, down to some depth.
func (v region) decodeCaseless(into any, depth int) error {
	if v.size == 0 {
		return nil
	}
	data, err := v.bytes(depth)
	if err != nil {
		return err
	}
	return jsonError(v.line, json.Unmarshal(data, into))
}

// jsonError restates an error of encoding/json without Go's names.
func jsonError(line int, err error) error {
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return damaged(line, "a JSON %s is not expected here", wrong.Value)
		}
		return damaged(line, "%q may not be a JSON %s", wrong.Field, wrong.Value)
	}
	return damaged(line, "%.200s", strings.TrimPrefix(err.Error(), "json: "))
}

// elements visits those of an array. With no value there are none.
func (v region) elements(visit func(region) error) error {
	if !v.present() {
		return nil
	}
	return v.scan().list("[]", func(s *scanner) error {
		element, err := s.value()
		if err != nil {
			return err
		}
		return visit(element)
	})
}

// entries visits those of an object.
func (v region) entries(visit func(key string, value region) error) error {
	seen := map[key]bool{}
	return v.scan().list("{}", func(s *scanner) error {
		var name string
		value, err := s.value()
		if err == nil {
			err = value.decode(&name)
		}
		if err == nil {
			err = s.expect(':')
		}
		if err == nil {
			value, err = s.value()
		}
		if err != nil {
			return err
		}
		k := keyOf(name)
		if seen[k] {
			return damaged(value.line, "the key %.80q appears twice; keep one", name)
		}
		seen[k] = true
		return visit(name, value)
	})
}

// members returns where an object's values for the given keys lie.
func (v region) members(keys ...string) (map[string]region, error) {
	found := map[string]region{}
	return found, v.entries(func(key string, value region) error {
		if slices.Contains(keys, key) {
			found[key] = value
		}
		return nil
	})
}
