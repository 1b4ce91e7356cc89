package table

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/columnar"
)

// unitTolerance is how far from 1 the length of a vector may be for its bits to be kept.
const unitTolerance = 1e-5

var columns = []string{digestColumn, vectorColumn, tokensColumn, windowsColumn}

// Open reads a whole .parquet, .arrow or .feather file into memory. Vectors
// that are not of unit length are scaled to it. An error names the first bad row.
// A file that has a checksum must match it.
func Open(path string) (*Embedder, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	file, err := columnar.Open(path, f, func(name string) bool { return slices.Contains(columns, name) })
	if err != nil {
		return nil, err
	}
	e := &Embedder{path: path, rows: rowSet{}}
	e.identity, err = readIdentity(file.Schema)
	if err = cmp.Or(err, checkColumns(file.Schema)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	number := 0
	var sum checksum
	addRow := func(batch arrow.RecordBatch, i int) error {
		number++
		return e.addRow(batch, i, number, &sum)
	}
	for rowErr, err := range columnar.Rows(file, addRow) {
		if err != nil {
			return nil, err
		}
		if rowErr != nil {
			return nil, fmt.Errorf("%s: row %d: %w", path, number, rowErr)
		}
	}
	identity, _ := file.Schema.Metadata().GetValue(identityKey)
	if stated, found := file.Schema.Metadata().GetValue(checksumKey); found && stated != sum.sum(identity) {
		return nil, fmt.Errorf("%s: the contents do not match the checksum, so the file is damaged or was edited; copy or write it again, "+
			"or, if you changed it on purpose, remove the key %s from the schema's metadata", path, checksumKey)
	}
	return e, nil
}

func readIdentity(schema *arrow.Schema) (embed.Identity, error) {
	const remedy = `set it to JSON such as {"model": "Qwen/Qwen3-Embedding-8B", "dimensions": 4096}`
	var id embed.Identity
	text, found := schema.Metadata().GetValue(identityKey)
	if !found {
		return id, fmt.Errorf("the schema's metadata has no key %s, which says what computed the vectors; %s", identityKey, remedy)
	}
	dec := json.NewDecoder(strings.NewReader(text))
	dec.DisallowUnknownFields() // a misspelt "instruction" would misdescribe the vectors
	err := dec.Decode(&id)
	if err = cmp.Or(err, checkIdentity(id)); err != nil {
		return id, fmt.Errorf("metadata %s: %w; %s", identityKey, err, remedy)
	}
	return id, nil
}

func checkColumns(schema *arrow.Schema) error {
	for _, name := range columns {
		switch n := len(schema.FieldIndices(name)); {
		case n > 1:
			return fmt.Errorf("the column %s appears twice; keep one", name)
		case n == 0 && (name == digestColumn || name == vectorColumn):
			return fmt.Errorf("no column %s; the file needs %s and %s", name, digestColumn, vectorColumn)
		}
	}
	return nil
}

func (e *Embedder) addRow(batch arrow.RecordBatch, i, number int, sum *checksum) error {
	key, keyErr := readDigest(cellAt(batch, digestColumn, i))
	wide, vectorErr := readVector(cellAt(batch, vectorColumn, i), e.identity.Dimensions)
	tokens, tokensErr := readCount(cellAt(batch, tokensColumn, i), 0)
	windows, windowsErr := readCount(cellAt(batch, windowsColumn, i), 1)
	if err := cmp.Or(keyErr, vectorErr, tokensErr, windowsErr); err != nil {
		return err
	}
	r := row{embed.Embedding{Vector: scaled(wide, 1), Tokens: tokens, Windows: windows}, number}
	sum.add(key, r)
	if length := floats.Norm(wide, 2); math.Abs(length-1) > unitTolerance {
		r.Vector = scaled(wide, length)
	}
	return e.rows.add(key, r)
}

func scaled(wide []float64, divisor float64) []float32 {
	vector := make([]float32, len(wide))
	for i, x := range wide {
		vector[i] = float32(x / divisor)
	}
	return vector
}

// A cell is element i of values, which is nil for a null or an absent column.
type cell struct {
	column string
	values arrow.Array
	i      int
}

func cellAt(batch arrow.RecordBatch, column string, i int) cell {
	found := batch.Schema().FieldIndices(column)
	if len(found) == 0 {
		return cell{column: column}
	}
	values := batch.Column(found[0])
	if values.DataType().ID() == arrow.NULL || values.IsNull(i) {
		return cell{column: column}
	}
	if d, ok := values.(*array.Dictionary); ok {
		return cell{column, d.Dictionary(), d.GetValueIndex(i)}
	}
	return cell{column, values, i}
}

func readDigest(c cell) (digest, error) {
	var raw []byte
	var err error
	switch values := c.values.(type) {
	case nil:
		return digest{}, errors.New("sha256 is null; give the digest of the text")
	case interface{ Value(int) string }:
		raw, err = hex.DecodeString(values.Value(c.i))
	case interface{ Value(int) []byte }:
		raw = values.Value(c.i)
	}
	if err != nil || len(raw) != len(digest{}) {
		return digest{}, fmt.Errorf("sha256 %.70q is not a digest; give text of 64 hex digits, or 32 bytes", c.values.ValueStr(c.i))
	}
	return digest(raw), nil
}

// readVector returns a list of floats of any precision.
func readVector(c cell, width int) ([]float64, error) {
	if c.values == nil {
		return nil, errors.New("the embedding is null; compute it again")
	}
	list, ok := c.values.(array.ListLike)
	if !ok || !arrow.IsFloating(list.ListValues().DataType().ID()) {
		return nil, fmt.Errorf("the embedding is of type %s; give a list of float16, float32 or float64", c.values.DataType())
	}
	items := list.ListValues()
	start, end := list.ValueOffsets(c.i)
	var wide []float64
	for j := int(start); j < int(end); j++ {
		if items.IsNull(j) {
			return nil, fmt.Errorf("value %d of the embedding is null; compute it again", len(wide)+1)
		}
		switch items := items.(type) {
		case *array.Float16:
			wide = append(wide, float64(items.Value(j).Float32()))
		case *array.Float32:
			wide = append(wide, float64(items.Value(j)))
		case *array.Float64:
			wide = append(wide, items.Value(j))
		}
	}
	return wide, checkVector(wide, width)
}

// readCount reads an optional whole number, which is least where it is left out.
func readCount(c cell, least int) (int, error) {
	if c.values == nil {
		return least, nil
	}
	n, err := strconv.Atoi(c.values.ValueStr(c.i))
	if err != nil || n < least {
		return 0, fmt.Errorf("%s is %.20q; give a whole number from %d, or leave it out", c.column, c.values.ValueStr(c.i), least)
	}
	return n, nil
}
