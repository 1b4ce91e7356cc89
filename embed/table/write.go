package table

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/columnar"
)

const batchRows = 1024

// CheckPath reports whether [Write] knows the path's extension, for a caller
// to ask before it computes the embeddings.
func CheckPath(path string) error {
	_, err := columnar.FormatOf(path)
	return err
}

// Write stores the embedding of each text under the text's digest, in a
// .parquet, .arrow or .feather file. The texts themselves are not stored. The
// bytes do not depend on the order of the texts or on repeats among them.
// After an error, path is as it was.
func Write(path string, id embed.Identity, texts []string, embeddings []embed.Embedding) error {
	format, err := columnar.FormatOf(path)
	if err != nil {
		return err
	}
	rows, err := collect(id, texts, embeddings)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.Write(path, func(w io.Writer) error { return encode(w, format, id, rows) })
}

// collect refuses what [Open] would refuse.
func collect(id embed.Identity, texts []string, embeddings []embed.Embedding) (rowSet, error) {
	if len(texts) != len(embeddings) {
		return nil, fmt.Errorf("%d texts, but %d embeddings", len(texts), len(embeddings))
	}
	if err := checkIdentity(id); err != nil {
		return nil, err
	}
	rows := rowSet{}
	for i, e := range embeddings {
		e.Tokens, e.Windows = max(e.Tokens, 0), max(e.Windows, 1)
		if err := cmp.Or(checkVector(e.Vector, id.Dimensions), rows.add(sha256.Sum256([]byte(texts[i])), row{e, i + 1})); err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return rows, nil
}

func encode(w io.Writer, format columnar.Format, id embed.Identity, rows rowSet) error {
	identity, err := json.Marshal(id)
	if err != nil {
		return err
	}
	var sum checksum
	for key, r := range rows {
		sum.add(key, r)
	}
	metadata := arrow.NewMetadata([]string{identityKey, checksumKey}, []string{string(identity), sum.sum(string(identity))})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: digestColumn, Type: arrow.BinaryTypes.String},
		{Name: vectorColumn, Type: arrow.ListOf(arrow.PrimitiveTypes.Float32)},
		{Name: tokensColumn, Type: arrow.PrimitiveTypes.Int64},
		{Name: windowsColumn, Type: arrow.PrimitiveTypes.Int64},
	}, &metadata)
	out, err := columnar.NewWriter(w, format, schema)
	if err != nil {
		return err
	}
	keys := slices.SortedFunc(maps.Keys(rows), compareDigests)
	b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for chunk := range slices.Chunk(keys, batchRows) {
		for _, key := range chunk {
			r, vectors := rows[key], b.Field(1).(*array.ListBuilder)
			b.Field(0).(*array.StringBuilder).Append(hex.EncodeToString(key[:]))
			vectors.Append(true)
			vectors.ValueBuilder().(*array.Float32Builder).AppendValues(r.Vector, nil)
			b.Field(2).(*array.Int64Builder).Append(int64(r.Tokens))
			b.Field(3).(*array.Int64Builder).Append(int64(r.Windows))
		}
		if err := out.Write(b.NewRecordBatch()); err != nil {
			return errors.Join(err, out.Close())
		}
	}
	return out.Close()
}
