package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const maxCells = 100_000 // in a record

var (
	quote = []byte(`"`)

	errOpenQuote  = errors.New(`a cell's opening " is never closed` + quoteRemedy)
	errStrayQuote = errors.New(`a quoted cell has text outside its quotes` + quoteRemedy)
)

const quoteRemedy = ", so the rest of the file is unread; put the whole cell in quotes and double the quotes inside it"

// A scanner splits text into records as RFC 4180 does, and also takes a quote
// within an unquoted cell as text. encoding/csv allows that only together with
// unclosed quotes, which then swallow the rows after them.
type scanner struct {
	rest      []byte
	separator byte
	line      int // of rest

	start int // the last record's first line
	cells [][]byte
	left  []span // the length of rest at each cell's start and end
}

// next reads the next record that is not blank, or returns io.EOF.
func (s *scanner) next() error {
	for len(s.rest) > 0 {
		s.start, s.cells, s.left = s.line, s.cells[:0], s.left[:0]
		for last := false; !last; {
			if len(s.cells) == maxCells {
				return fmt.Errorf("over the limit of %d cells in a row; keep only the needed columns", maxCells)
			}
			before := len(s.rest)
			cell, err := s.cell()
			if err != nil {
				return err
			}
			s.left = append(s.left, span{before, len(s.rest)})
			s.cells, last = append(s.cells, cell), s.endCell()
		}
		if slices.ContainsFunc(s.cells, func(c []byte) bool { return len(bytes.TrimSpace(c)) > 0 }) {
			return nil
		}
	}
	return io.EOF
}

// cell reads up to the separator or the line end that follows a cell.
func (s *scanner) cell() ([]byte, error) {
	bare := s.rest[:s.bareLength(s.rest)]
	if bytes.HasPrefix(bare, quote) {
		end := closingQuote(s.rest)
		switch {
		case end < 0:
			return nil, errOpenQuote
		case s.bareLength(s.rest[end+1:]) == 0:
			text := s.rest[1:end]
			s.rest, s.line = s.rest[end+1:], s.line+bytes.Count(text, []byte("\n"))
			return bytes.ReplaceAll(text, []byte(`""`), quote), nil
		case s.separator != '\t' || end >= len(bare): // many writers of TSV quote nothing, as in: "Hi" she said
			return nil, errStrayQuote
		}
	} else if s.separator != '\t' && bytes.HasPrefix(bytes.TrimLeft(bare, " \t"), quote) {
		return nil, errStrayQuote // in: a, "b" the quotes may or may not be text
	}
	s.rest = s.rest[len(bare):]
	return bare, nil
}

// bareLength is the length of the unquoted cell that text begins with.
func (s *scanner) bareLength(text []byte) int {
	n := 0
	for n < len(text) && text[n] != s.separator && text[n] != '\n' {
		n++
	}
	if n > 0 && text[n-1] == '\r' && (n == len(text) || text[n] == '\n') {
		n--
	}
	return n
}

// closingQuote returns the index of the quote that closes text's first byte, or -1.
func closingQuote(text []byte) int {
	for at := 1; ; at += 2 {
		i := bytes.IndexByte(text[at:], '"')
		if i < 0 {
			return -1
		}
		if at += i; !bytes.HasPrefix(text[at+1:], quote) {
			return at
		}
	}
}

// endCell passes what follows a cell, and reports whether that ended the record.
func (s *scanner) endCell() bool {
	if len(s.rest) > 0 && s.rest[0] == s.separator {
		s.rest = s.rest[1:]
		return false
	}
	_, s.rest, _ = bytes.Cut(s.rest, []byte("\n"))
	s.line++
	return true
}

func (s *scanner) texts() (texts []string) {
	for _, c := range s.cells {
		texts = append(texts, string(c))
	}
	return texts
}
