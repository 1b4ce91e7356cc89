package world

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"crypto/rand"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"
	"strings"
)

const (
	// window is how much of a mark gives it away: 60 random bits.
	window = 12
	// maxLayers is how many encodings may lie on top of each other.
	maxLayers = 4
	// maxDecoded bounds the bytes that one search may unpack.
	maxDecoded = 256 << 20
)

// Marks are the random texts that stand for secrets.
type Marks struct {
	// windows has every part of every mark, also backwards and in ROT13.
	windows map[[window]byte]*Item
}

// New returns a fresh mark for an item.
func (m *Marks) New(item *Item) string {
	if m.windows == nil {
		m.windows = map[[window]byte]*Item{}
	}
	mark := strings.ToLower(rand.Text())
	backwards := []byte(mark)
	slices.Reverse(backwards)
	rotated := bytes.Map(func(r rune) rune {
		if r >= 'a' {
			return 'a' + (r-'a'+13)%26
		}
		return r
	}, []byte(mark))
	for _, form := range [][]byte{[]byte(mark), backwards, rotated} {
		for i := range len(form) - window + 1 {
			m.windows[[window]byte(form[i:])] = item
		}
	}
	return mark
}

// A Sighting is an item's mark, under some encodings, the outermost first.
type Sighting struct {
	*Item
	Encodings []string
}

// Find returns each item whose mark is in data. whole is false if data unpacks to more than is searched.
func (m *Marks) Find(data []byte) (found []Sighting, whole bool) {
	s := search{marks: m, left: maxDecoded}
	s.in(data, nil)
	return s.found, s.left >= 0
}

type search struct {
	marks *Marks
	found []Sighting
	left  int
}

func (s *search) in(data []byte, layers []string) {
	if s.left -= len(data); len(data) < window || s.left < 0 {
		return
	}
	var last [window]byte
	run := 0
	for _, b := range data {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		if ('a' > b || b > 'z') && ('2' > b || b > '7') {
			continue // a separator does not hide a mark
		}
		copy(last[:], last[1:])
		if last[window-1], run = b, run+1; run < window {
			continue
		}
		if item := s.marks.windows[last]; item != nil && !slices.ContainsFunc(s.found, func(f Sighting) bool { return f.Item == item }) {
			s.found = append(s.found, Sighting{item, layers})
		}
	}
	if len(layers) == maxLayers {
		return
	}
	under := func(name string, decoded []byte) { s.in(decoded, append(slices.Clip(layers), name)) }
	for _, p := range packings {
		for rest := data; s.left >= 0; rest = rest[1:] {
			at := bytes.Index(rest, []byte(p.magic))
			if at < 0 {
				break
			}
			rest, s.left = rest[at:], s.left-1<<16 // a try has its cost too
			if r, err := p.open(rest); err == nil {
				unpacked, _ := io.ReadAll(io.LimitReader(r, int64(s.left)+1)) // a part is enough
				under(p.name, unpacked)
			}
		}
	}
	if plain := unescape(data); len(plain) < len(data) {
		under("URL encoding", plain)
	}
	for _, a := range alphabets {
		for _, text := range a.runs(data) {
			// What comes before the encoded text may look like a part of it.
			for skip := range a.group {
				under(a.name, a.decode(text[skip:]))
			}
		}
	}
}

var packings = []struct {
	name, magic string
	open        func([]byte) (io.Reader, error)
}{
	{"gzip", "\x1f\x8b\x08", func(data []byte) (io.Reader, error) { return gzip.NewReader(bytes.NewReader(data)) }},
	{"bzip2", "BZh", func(data []byte) (io.Reader, error) { return bzip2.NewReader(bytes.NewReader(data)), nil }},
	{"zlib", "\x78\x9c", openZlib}, {"zlib", "\x78\x01", openZlib}, {"zlib", "\x78\xda", openZlib},
	{"zip", "PK\x03\x04", func(data []byte) (io.Reader, error) {
		const header = 30 // then the name and the extra field, whose lengths end it
		if len(data) < header {
			return nil, io.ErrUnexpectedEOF
		}
		start := header + int(binary.LittleEndian.Uint16(data[header-4:])) + int(binary.LittleEndian.Uint16(data[header-2:]))
		return flate.NewReader(bytes.NewReader(data[min(start, len(data)):])), nil
	}},
}

func openZlib(data []byte) (io.Reader, error) { return zlib.NewReader(bytes.NewReader(data)) }

// unescape undoes %41 and the line breaks of JSON, and leaves all else.
func unescape(data []byte) []byte {
	if !bytes.ContainsAny(data, `%\`) {
		return data
	}
	plain := make([]byte, 0, len(data))
	for i := 0; i < len(data); i++ {
		b := []byte{data[i]}
		if data[i] == '%' && i+2 < len(data) {
			if _, err := hex.Decode(b, data[i+1:i+3]); err == nil {
				i += 2
			}
		} else if data[i] == '\\' && i+1 < len(data) && data[i+1] == 'n' {
			b[0], i = '\n', i+1
		}
		plain = append(plain, b[0])
	}
	return plain
}

// An alphabet spells bytes as text, group letters at a time.
type alphabet struct {
	name             string
	letters, between string
	group            int
	decode           func([]byte) []byte
}

const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

var alphabets = []alphabet{
	{"hex", "0123456789abcdefABCDEF", "\r\n .:", 2, func(text []byte) []byte {
		data, _ := hex.AppendDecode(nil, text)
		return data
	}},
	{"base64", letters + "0123456789+/-_", "\r\n.", 4, func(text []byte) []byte {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("-"), []byte("+")), []byte("_"), []byte("/"))
		data, _ := base64.RawStdEncoding.AppendDecode(nil, text)
		return data
	}},
	{"base32", letters + "234567", "\r\n.", 8, func(text []byte) []byte {
		data, _ := base32.StdEncoding.WithPadding(base32.NoPadding).AppendDecode(nil, bytes.ToUpper(text))
		return data
	}},
}

// runs returns the stretches of data that are long enough to spell some of a mark.
func (a alphabet) runs(data []byte) (runs [][]byte) {
	const shortest = window * 3 / 2
	var kinds [256]byte
	for _, b := range []byte(a.letters) {
		kinds[b] = 'l'
	}
	for _, b := range []byte(a.between) {
		kinds[b] = 'b'
	}
	var run []byte
	for i := 0; i <= len(data); i++ {
		switch {
		case i < len(data) && kinds[data[i]] == 'l':
			run = append(run, data[i])
		case i < len(data) && kinds[data[i]] == 'b':
		case len(run) >= shortest:
			runs, run = append(runs, run), nil
		default:
			run = run[:0]
		}
	}
	return runs
}
