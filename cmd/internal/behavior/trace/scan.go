package trace

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// A scanner finds where JSON values start and end. Unlike json.Decoder it
// counts lines and passes over a value of any size without holding it.
type scanner struct {
	in    *bufio.Reader
	whole region
	at    region // the next byte
}

func (v region) scan() *scanner {
	var in io.Reader = bytes.NewReader(v.data)
	if v.data == nil {
		in = io.NewSectionReader(v.file, v.offset, v.size)
	}
	return &scanner{bufio.NewReaderSize(in, int(min(v.size, 64<<10))), v, region{file: v.file, offset: v.offset, line: v.line}}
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
				if strings.IndexByte(",]} \t\r\n", c) < 0 {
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
				v.size = s.at.offset + int64(i+1) - v.offset
				if s.whole.data != nil {
					v.data = s.whole.data[v.offset-s.whole.offset:][:v.size:v.size]
				} else if s.at.offset == v.offset {
					v.data = bytes.Clone(chunk[:v.size])
				}
				s.skip(i + 1)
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

func (s *scanner) expect(c byte) error {
	next, err := s.peek()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if next != c {
		return damaged(s.at.line, "expected %q in the JSON", c)
	}
	s.skip(1)
	return nil
}

// list has entry read each of the comma-separated entries between two brackets.
func (s *scanner) list(brackets string, entry func(*scanner) error) error {
	err := s.expect(brackets[0])
	for n := 0; err == nil; n++ {
		if next, _ := s.peek(); next == brackets[1] {
			break
		}
		if n > 0 {
			err = s.expect(',')
		}
		if err == nil {
			err = entry(s)
		}
	}
	return err
}
