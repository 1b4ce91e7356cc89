package table

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/columnar"
)

var (
	_ embed.Embedder = (*Embedder)(nil)

	plane  = embed.Identity{Model: "m", Pooling: "last", Instruction: "Say <é>.", Dimensions: 2, Backend: "b"}
	sumOfA = sha256.Sum256([]byte("a"))
	hexOfA = fmt.Sprintf(`"%x"`, sumOfA)

	textType  = arrow.BinaryTypes.String
	floatList = arrow.ListOf(arrow.PrimitiveTypes.Float32)
)

const planeJSON = `{"model": "m", "dimensions": 2}`

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, prefix string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), prefix) {
		t.Errorf("error %v, want one that begins %s", err, prefix)
	}
}

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	noError(t, err)
	return data
}

func lookUp(t *testing.T, path string, texts ...string) []embed.Embedding {
	t.Helper()
	e, err := Open(path)
	noError(t, err)
	embeddings, err := e.Embed(t.Context(), texts)
	noError(t, err)
	return embeddings
}

// circle returns n texts whose vectors are a little off unit length, as a model's are.
func circle(n int) (texts []string, embeddings []embed.Embedding) {
	for i := range n {
		sin, cos := math.Sincos(float64(i))
		texts = append(texts, fmt.Sprint("private text ", i))
		embeddings = append(embeddings, embed.Embedding{Vector: []float32{float32(sin * 1.000005), float32(cos)}, Tokens: i, Windows: 1 + i%3})
	}
	return texts, embeddings
}

// foreign writes JSON rows as another program might. An empty identity is left out.
func foreign(t *testing.T, path, identity string, digests, vectors arrow.DataType, rows string) {
	t.Helper()
	var metadata arrow.Metadata
	if identity != "" {
		metadata = arrow.MetadataFrom(map[string]string{identityKey: identity})
	}
	fields := []arrow.Field{{Name: "sha256", Type: digests, Nullable: true}, {Name: "tokens", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}
	if vectors != nil {
		fields = append(fields, arrow.Field{Name: "embedding", Type: vectors, Nullable: true})
	}
	schema := arrow.NewSchema(fields, &metadata)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+rows+"]"))
	noError(t, err)
	format, err := columnar.FormatOf(path)
	noError(t, err)
	var file bytes.Buffer
	w, err := columnar.NewWriter(&file, format, schema)
	noError(t, err)
	noError(t, w.Write(batch))
	noError(t, w.Close())
	noError(t, os.WriteFile(path, file.Bytes(), 0o644))
}

func TestWrittenFilesReplayExactly(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"e.parquet", "e.arrow", "e.FEATHER"} {
		texts, want := circle(batchRows + 5)
		noError(t, Write(path, plane, texts, want))
		if !reflect.DeepEqual(lookUp(t, path, texts...), want) {
			t.Errorf("%s: the embeddings changed", path)
		}
		first := contents(t, path)
		if bytes.Contains(first, []byte("private")) {
			t.Errorf("%s holds a text", path)
		}
		slices.Reverse(texts)
		slices.Reverse(want)
		noError(t, Write(path, plane, append(texts, texts[0]), append(want, want[0])))
		if !bytes.Equal(contents(t, path), first) {
			t.Errorf("%s depends on the order of the texts", path)
		}

		noError(t, os.WriteFile(path, first[:len(first)/2], 0o644))
		_, err := Open(path)
		wantError(t, err, path+": cannot be read as")

		noError(t, Write(path, plane, nil, nil))
		e, err := Open(path)
		noError(t, err)
		if e.Identity() != plane {
			t.Errorf("%s: identity %+v, want %+v", path, e.Identity(), plane)
		}
	}
}

func TestEmbed(t *testing.T) {
	t.Chdir(t.TempDir())
	texts, want := circle(1)
	noError(t, Write("e.arrow", plane, texts, want))
	e, err := Open("e.arrow")
	noError(t, err)
	for range 2 {
		got, err := e.Embed(t.Context(), texts)
		noError(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		clear(got[0].Vector) // the caller owns it
	}
	_, err = e.Embed(t.Context(), []string{texts[0], "new\ntext", "other", "other"})
	wantError(t, err, "e.arrow: no embedding for 2 of 3 texts, the first of which begins \"new\\ntext\"; write the file for this dataset with `traitvec embed --pairs DATASET -o FILE`")
}

func TestColumnTypes(t *testing.T) {
	want := []embed.Embedding{{Vector: []float32{0.6, -0.8}, Windows: 1}}
	if got := lookUp(t, "../../testdata/parquet/embeddings.parquet", "a"); !reflect.DeepEqual(got, want) {
		t.Errorf("pyarrow's file: got %v, want %v", got, want)
	}
	t.Chdir(t.TempDir())
	bytesOfA := `"` + base64.StdEncoding.EncodeToString(sumOfA[:]) + `"`
	for _, c := range []struct {
		digests, vectors arrow.DataType
		digest, vector   string
	}{
		{textType, floatList, strings.ToUpper(hexOfA), "[3, -4]"},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: textType}, floatList, hexOfA, "[0.6, -0.8]"},
		{arrow.BinaryTypes.Binary, arrow.FixedSizeListOf(2, arrow.FixedWidthTypes.Float16), bytesOfA, "[3, -4]"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 32}, arrow.ListOf(arrow.PrimitiveTypes.Float64), bytesOfA, "[3e200, -4e200]"},
	} {
		row := fmt.Sprintf(`{"sha256": %s, "embedding": %s}`, c.digest, c.vector)
		foreign(t, "e.arrow", planeJSON, c.digests, c.vectors, row+","+row)
		if got := lookUp(t, "e.arrow", "a"); !reflect.DeepEqual(got, want) {
			t.Errorf("%s and %s: got %v, want %v", c.digests, c.vectors, got, want)
		}
	}
}

func TestBadRows(t *testing.T) {
	t.Chdir(t.TempDir())
	const other = `"sha256": "0000000000000000000000000000000000000000000000000000000000000000", `
	for row, want := range map[string]string{
		other + `"embedding": null`:                      "the embedding is null",
		other + `"embedding": [1, null]`:                 "value 2 of the embedding is null",
		other + `"embedding": [1, "NaN"]`:                "value 2 of the embedding is NaN",
		other + `"embedding": ["-Inf", 1]`:               "value 1 of the embedding is -Inf",
		other + `"embedding": [0, 0]`:                    "the embedding is all zeros",
		other + `"embedding": [1, 0, 0]`:                 "the embedding has 3 values, but the embedder's dimensions are 2",
		other + `"embedding": [1, 0], "tokens": -1`:      `tokens is "-1"`,
		`"embedding": [1, 0]`:                            "sha256 is null",
		`"sha256": "abcd", "embedding": [1, 0]`:          `sha256 "abcd" is not a digest`,
		`"sha256": ` + hexOfA + `, "embedding": [0, -1]`: "row 1 has the same text with another embedding",
	} {
		for _, path := range []string{"e.parquet", "e.arrow"} {
			foreign(t, path, planeJSON, textType, floatList, `{"sha256": `+hexOfA+`, "embedding": [1, 0]}, {`+row+"}")
			_, err := Open(path)
			wantError(t, err, path+": row 2: "+want)
		}
	}
}

func TestBadSchemas(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		identity string
		vectors  arrow.DataType
		want     string
	}{
		{"", floatList, "the schema's metadata has no key traitvec.embedder"},
		{"m", floatList, "metadata traitvec.embedder: invalid character"},
		{`{"model": "m"}`, floatList, "metadata traitvec.embedder: the embedder needs"},
		{`{"model": "m", "dimensions": 2, "prompt": "p"}`, floatList, `metadata traitvec.embedder: json: unknown field "prompt"`},
		{planeJSON, nil, "no column embedding"},
		{planeJSON, arrow.ListOf(arrow.PrimitiveTypes.Int64), "row 1: the embedding is of type list"},
	} {
		foreign(t, "e.parquet", c.identity, textType, c.vectors, `{"sha256": `+hexOfA+`, "embedding": [1, 0]}`)
		_, err := Open("e.parquet")
		wantError(t, err, "e.parquet: "+c.want)
	}
}

func TestWriteRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	texts, good := circle(2)
	nan := []embed.Embedding{good[0], {Vector: []float32{float32(math.NaN()), 1}}}
	wantError(t, CheckPath("e.csv"), "e.csv: unknown format")
	wantError(t, Write("e.csv", plane, texts, good), "e.csv: unknown format")
	wantError(t, Write("e.arrow", plane, texts, good[:1]), "e.arrow: 2 texts, but 1 embeddings")
	wantError(t, Write("e.arrow", embed.Identity{}, texts, good), "e.arrow: the embedder needs")
	wantError(t, Write("e.arrow", plane, texts, nan), "e.arrow: row 2: value 1 of the embedding is NaN")
	wantError(t, Write("e.arrow", plane, []string{"a", "a"}, good), "e.arrow: row 2: row 1 has the same text")
	if entries, err := os.ReadDir("."); err != nil || len(entries) > 0 {
		t.Errorf("the folder holds %v (%v), want nothing", entries, err)
	}
}
