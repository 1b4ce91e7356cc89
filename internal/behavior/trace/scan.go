package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"
)

// maxRecord bounds what is decoded at once: a record, a message or a span.
const maxRecord = 8 << 20

// A region is where some JSON lies in a file. Readers walk down through
// regions, which costs no memory, and decode only those of one step.
type region struct {
	file         io.ReaderAt
	offset, size int64
	line         int
	first        byte // tells an object, an array and a string apart
}

// content returns the region of a whole file, less its byte-order mark.
func content(f io.ReaderAt, size int64) (region, error) {
	whole, head := region{file: f, size: size, line: 1}, make([]byte, 3)
	if _, err := f.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return whole, err
	}
	switch {
	case string(head) == "\uFEFF":
		whole.offset, whole.size = 3, size-3
	case head[0] >= 0xFE:
		return whole, damaged(1, "the text is UTF-16; save it as UTF-8")
	}
	return whole, nil
}

func (v region) bytes() ([]byte, error) {
	if v.size > maxRecord {
		return nil, damaged(v.line, "this record is over the limit of %d MiB; shorten what it holds", maxRecord>>20)
	}
	data := make([]byte, v.size)
	if _, err := v.file.ReadAt(data, v.offset); err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, damaged(v.line, "the text is not UTF-8; save it as UTF-8")
	}
	return data, nil
}

func (v region) decode(into any) error {
	data, err := v.bytes()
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

// A scanner finds where JSON values start and end. Unlike json.Decoder it
// counts lines and passes over a value of any size without holding it.
type scanner struct {
	in *bufio.Reader
	at region // the next byte
}

func (v region) scan() *scanner {
	return &scanner{bufio.NewReaderSize(io.NewSectionReader(v.file, v.offset, v.size), int(min(v.size, 64<<10))), v}
}

func (s *scanner) skip(n int) {
	_, _ = s.in.Discard(n) // they have been peeked at
	s.at.offset += int64(n)
}

// peek returns the next byte that is not white space.
func (s *scanner) peek() (byte, error) {
	for {
		next, err := s.in.Peek(1)
		if err != nil {
			return 0, err
		}
		switch next[0] {
		case '\n':
			s.at.line++
		case ' ', '\t', '\r':
		default:
			return next[0], nil
		}
		s.skip(1)
	}
}

// value passes over one value. It matches quotes and brackets; decoding checks the rest.
func (s *scanner) value() (region, error) {
	first, err := s.peek()
	v := s.at
	if v.first = first; err != nil {
		return v, err
	}
	if !strings.Contains(`{["-0123456789tfn`, string(rune(first))) {
		return v, damaged(v.line, "this is not JSON")
	}
	bare := first != '{' && first != '[' && first != '"'
	depth, quoted, escaped := 0, false, false
	for {
		if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
			return v, cutOff(s.at.line, "the file ends inside the JSON value that starts on line %d", v.line)
		} else if err != nil {
			return v, err
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		for i, c := range chunk {
			switch {
			case bare:
				if bytes.IndexByte([]byte(",]} \t\r\n"), c) < 0 {
					continue
				}
				i--
			case c == '\n' && quoted:
				return v, damaged(s.at.line, "the line ends inside a JSON string")
			case c == '\n':
				s.at.line++
			case escaped:
				escaped = false
			case c == '"':
				quoted = !quoted
			case quoted:
				escaped = c == '\\'
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
			}
			if depth == 0 && !quoted {
				s.skip(i + 1)
				v.size = s.at.offset - v.offset
				return v, nil
			}
		}
		s.skip(len(chunk))
	}
}

// each visits the values that follow one another, as in JSON Lines.
func (s *scanner) each(visit func(region) error) error {
	for {
		v, err := s.value()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(v)
		}
		if err != nil {
			return err
		}
	}
}
