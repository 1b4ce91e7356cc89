package store

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/zeebo/xxh3"
)

// A file is an Arrow IPC file with one uncompressed record batch, sorted by
// key. Every column has a fixed width and no nulls, so the bytes run:
//
//	magic, schema message, batch message
//	sha256    32 bytes a row
//	checksum  uint64
//	tokens    int32, padded to 8 bytes
//	windows   int32, padded to 8 bytes
//	vector    float32 × dimensions, padded to 8 bytes
//	footer
//
// The file's name holds its row count and a seal: a checksum of all that comes
// before the checksum column or after the vectors. Each row's checksum covers
// the rest.
//
// Reading is by offset. The reader of package ipc would load every vector of
// the batch, and it sizes allocations from metadata that may be damaged.

const (
	format   = "traitvec-cache/1"
	keyBytes = len(Key{})
)

var le = binary.LittleEndian

// encode writes rows, which are sorted by key, as an Arrow file.
func (s *Store) encode(w io.Writer, rows []Row) error {
	meta := arrow.NewMetadata([]string{"format", "identity"}, []string{format, s.identity})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "sha256", Type: &arrow.FixedSizeBinaryType{ByteWidth: keyBytes}},
		{Name: "checksum", Type: arrow.PrimitiveTypes.Uint64},
		{Name: "tokens", Type: arrow.PrimitiveTypes.Int32},
		{Name: "windows", Type: arrow.PrimitiveTypes.Int32},
		{Name: "vector", Type: arrow.FixedSizeListOf(int32(s.dims), arrow.PrimitiveTypes.Float32)},
	}, &meta)
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer b.Release()
	vectors := b.Field(4).(*array.FixedSizeListBuilder)
	values := vectors.ValueBuilder().(*array.Float32Builder)
	values.Resize(len(rows) * s.dims)
	for _, r := range rows {
		b.Field(0).(*array.FixedSizeBinaryBuilder).Append(r.Key[:])
		b.Field(1).(*array.Uint64Builder).Append(s.checksum(r))
		b.Field(2).(*array.Int32Builder).Append(r.Tokens)
		b.Field(3).(*array.Int32Builder).Append(r.Windows)
		vectors.Append(true)
		values.AppendValues(r.Vector, nil)
	}
	batch := b.NewRecordBatch()
	defer batch.Release()

	buf := bufio.NewWriter(w)
	fw, err := ipc.NewFileWriter(buf, ipc.WithSchema(schema))
	if err != nil {
		return err
	}
	if err := errors.Join(fw.Write(batch), fw.Close()); err != nil {
		return err
	}
	return buf.Flush()
}

// checksum ties a row's values to its key and to the store's identity.
func (s *Store) checksum(r Row) uint64 {
	head := le.AppendUint32(le.AppendUint32(r.Key[:], uint32(r.Tokens)), uint32(r.Windows))
	seed := xxh3.HashSeed(head, xxh3.HashString(s.owner))
	return xxh3.HashSeed(arrow.Float32Traits.CastToBytes(r.Vector), seed)
}

// A reader reads single rows of one file at a time, and reuses its buffers
// from file to file.
type reader struct {
	store *Store
	file  *os.File
	rows  int

	head    []byte // the file up to the end of its keys
	keys    []byte // the end of head
	scalars []byte // the checksum, tokens and windows columns; empty until a row is read
	footer  []byte
}

// load turns the reader to f, reads its keys and returns the seal that the
// file has now.
func (r *reader) load(f *os.File, rows int) (seal uint64, err error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	r.file, r.rows, r.scalars = f, rows, r.scalars[:0]

	// The magic takes 8 bytes. A message is a marker, a length and that many bytes.
	body := int64(8)
	for range 2 {
		if r.head, err = r.read(r.head, body, 8); err != nil {
			return 0, err
		}
		body += 8 + int64(le.Uint32(r.head[4:]))
	}
	keysEnd := body + int64(rows)*int64(keyBytes)
	footer := keysEnd + r.scalarBytes() + pad(int64(rows)*r.vectorBytes())
	// The footer repeats the schema and adds little to it.
	if footer >= info.Size() || info.Size()-footer > body+1024 {
		return 0, ErrDamaged
	}
	if r.head, err = r.read(r.head, 0, keysEnd); err != nil {
		return 0, err
	}
	if r.footer, err = r.read(r.footer, footer, info.Size()-footer); err != nil {
		return 0, err
	}
	r.keys = r.head[body:]
	return xxh3.HashSeed(r.footer, xxh3.Hash(r.head)), nil
}

func (r *reader) key(i int) Key { return Key(r.keys[i*keyBytes:]) }

func (r *reader) find(k Key) (int, bool) {
	return sort.Find(r.rows, func(i int) int { return k.compare(r.key(i)) })
}

// row reads row i, or returns ErrDamaged.
func (r *reader) row(i int) (Row, error) {
	start := int64(len(r.head))
	if len(r.scalars) == 0 {
		scalars, err := r.read(r.scalars, start, r.scalarBytes())
		if err != nil {
			return Row{}, err
		}
		r.scalars = scalars
	}
	tokens := r.scalars[8*r.rows:]
	windows := tokens[len(tokens)/2:]
	row := Row{
		Key:     r.key(i),
		Vector:  make([]float32, r.store.dims),
		Tokens:  int32(le.Uint32(tokens[4*i:])),
		Windows: int32(le.Uint32(windows[4*i:])),
	}
	at := start + r.scalarBytes() + int64(i)*r.vectorBytes()
	if _, err := r.read(arrow.Float32Traits.CastToBytes(row.Vector), at, r.vectorBytes()); err != nil {
		return Row{}, err
	}
	if r.store.checksum(row) != le.Uint64(r.scalars[8*i:]) {
		return Row{}, ErrDamaged
	}
	return row, nil
}

// read returns the n bytes at offset, in buf if they fit.
func (r *reader) read(buf []byte, offset, n int64) ([]byte, error) {
	if int64(cap(buf)) < n {
		buf = make([]byte, n)
	}
	_, err := r.file.ReadAt(buf[:n], offset)
	if errors.Is(err, io.EOF) {
		err = ErrDamaged
	}
	return buf[:n], err
}

func (r *reader) scalarBytes() int64 { return 8*int64(r.rows) + 2*pad(4*int64(r.rows)) }
func (r *reader) vectorBytes() int64 { return 4 * int64(r.store.dims) }

func pad(n int64) int64 { return (n + 7) &^ 7 }
