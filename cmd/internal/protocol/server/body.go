package server

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/internal/textfile"
	"github.com/traitvec/traitvec/vector"
)

const (
	// maxRequestBytes bounds every body but a submission's.
	maxRequestBytes = 16 << 10
	// maxValues keeps a body of many tiny values from taking far more memory than its size.
	maxValues = 500_000
	// maxPieceBytes bounds what is decoded at once: a part, or any field but the lists of changes and parts.
	maxPieceBytes = 8 << 20
	chunkBytes    = 1 << 20
)

// A body is a request's JSON. It counts what is read, and ends with a refusal at any limit.
type body struct {
	source io.Reader
	limit  int64
	// claim, if set, is asked for the memory that the body takes so far.
	claim func(bytes int64) error
	json  *json.Decoder

	bytes, values  int64
	piece, longest int64 // the bytes read for the present piece, and for the longest
	err            error
}

// decode reads a small body: one JSON value, with no unknown field.
func (c *call) decode(v any) error {
	b := &body{limit: maxRequestBytes}
	return b.read(c.Request, func() error { return b.json.Decode(v) })
}

// decodeSubmission reads a part at a time, so that the JSON is never in memory as a whole.
func (c *call) decodeSubmission(s *protocol.Submission, claim func(int64) error) error {
	b := &body{limit: protocol.MaxSubmissionBytes, claim: claim}
	parts := func(to *[]vector.Part) func() error {
		return list(b, to, func(part *vector.Part) error { return b.next(part) })
	}
	changes := list(b, &s.Changes, func(change *protocol.Change) error {
		return b.object(change, readers{"parts": parts(&change.Parts), "origin": func() error {
			var o protocol.Origin
			err := b.object(&o, readers{"parts": parts(&o.Parts)})
			if change.Origin = nil; o.Digest != "" || o.Parts != nil { // null is none
				change.Origin = &o
			}
			return err
		}})
	})
	return b.read(c.Request, func() error { return b.object(s, readers{"changes": changes}) })
}

func (b *body) read(r *http.Request, decode func() error) error {
	if b.source = r.Body; r.ContentLength > b.limit {
		return b.tooLarge()
	}
	in := bufio.NewReader(b)
	if start, _ := in.Peek(len(textfile.ByteOrderMark)); string(start) == textfile.ByteOrderMark {
		_, _ = in.Discard(len(start))
	}
	b.json = strict(in)
	err := decode()
	if err == nil {
		if _, end := b.json.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("it goes on after its value")
		}
	}
	if refusal, ok := errors.AsType[*protocol.Error](b.err); ok {
		return refusal
	} else if err != nil {
		return refuse(http.StatusBadRequest, "malformed", "the body is not the JSON that /openapi.yaml describes: %.200s", err.Error())
	}
	return nil
}

func strict(r io.Reader) *json.Decoder {
	d := json.NewDecoder(r)
	d.DisallowUnknownFields()
	return d
}

func (b *body) tooLarge() error {
	return refuse(http.StatusRequestEntityTooLarge, "too_large", "a body here may hold %d bytes and %d values", b.limit, maxValues)
}

// Read fills p, since the decoder looks through all its pending white space again after each call.
func (b *body) Read(p []byte) (n int, _ error) {
	if b.err == nil && b.piece > maxPieceBytes {
		b.err = refuse(http.StatusRequestEntityTooLarge, "too_large", "one field or part may hold %d bytes", maxPieceBytes)
	}
	if b.err != nil {
		return 0, b.err
	}
	if n, b.err = io.ReadFull(b.source, p[:min(len(p), chunkBytes)]); errors.Is(b.err, io.ErrUnexpectedEOF) {
		b.err = io.EOF
	}
	b.bytes, b.piece, b.values = b.bytes+int64(n), b.piece+int64(n), b.values+int64(bytes.Count(p[:n], []byte(",")))
	b.longest = max(b.longest, b.piece)
	if b.bytes > b.limit || b.values > maxValues {
		n, b.err = 0, b.tooLarge()
	} else if b.claim != nil {
		if err := b.claim(footprint(b.bytes, b.values, b.longest)); err != nil {
			n, b.err = 0, err
		}
	}
	return n, b.err
}

// next decodes a piece.
func (b *body) next(v any) error {
	b.piece = 0
	return b.json.Decode(v)
}

// readers decode, by their keys, the fields of an object that may be large.
type readers map[string]func() error

// list returns what decodes a list an item at a time.
func list[T any](b *body, items *[]T, item func(*T) error) func() error {
	return func() error {
		*items = nil
		return b.each('[', func() error {
			*items = append(*items, *new(T))
			return item(&(*items)[len(*items)-1])
		})
	}
}

// object decodes into v a field at a time.
func (b *body) object(v any, large readers) error {
	return b.each('{', func() error {
		name, err := b.json.Token()
		if err != nil {
			return err
		}
		for key, read := range large {
			if strings.EqualFold(fmt.Sprint(name), key) {
				return read()
			}
		}
		var value json.RawMessage
		quoted, err := json.Marshal(name)
		if err := cmp.Or(err, b.next(&value)); err != nil {
			return err
		}
		if !utf8.Valid(value) { // it would decode to three times its size
			return fmt.Errorf("%s is not UTF-8", quoted)
		}
		return strict(bytes.NewReader(fmt.Appendf(nil, "{%s:%s}", quoted, value))).Decode(v)
	})
}

// each calls member for each member of an object or a list, which may be null.
func (b *body) each(open json.Delim, member func() error) error {
	first, err := b.json.Token()
	if err != nil || first == nil {
		return err
	}
	if first != open {
		return fmt.Errorf("%.20v stands where %v should", first, open)
	}
	for b.json.More() {
		if err := member(); err != nil {
			return err
		}
	}
	_, err = b.json.Token()
	return err
}
