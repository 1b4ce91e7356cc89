package dataset

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

const sampleArray = `[
  {"id": 7, "label": 0.1, "before": "", "after": "say \"é\",\r\nthen; go", "note": true},

  {"id": 8, "label": -1, "base": "b.md",
   "edits": [{"line": 1, "insert": "two"}]}
]`

// binarySamples returns sampleArray as pyarrow's Parquet, an Arrow file and an Arrow stream.
func binarySamples(t *testing.T) (parquet, file, stream string) {
	t.Helper()
	field := func(name string, typ arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: typ, Nullable: true}
	}
	text, integer := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64
	schema := arrow.NewSchema([]arrow.Field{
		field("note", arrow.FixedWidthTypes.Boolean),
		field("id", integer),
		field("label", arrow.PrimitiveTypes.Float32),
		field("before", text),
		field("after", arrow.BinaryTypes.LargeString),
		field("base", &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: text}),
		field("edits", arrow.ListOf(arrow.StructOf(field("find", text), field("line", integer), field("insert", text)))),
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(sampleArray))
	noError(t, err)

	var f, s bytes.Buffer
	p, err := os.ReadFile("../testdata/parquet/pairs.parquet")
	noError(t, err)
	fw, err := ipc.NewFileWriter(&f, ipc.WithSchema(schema), ipc.WithLZ4())
	noError(t, err)
	for _, w := range []interface {
		Write(arrow.RecordBatch) error
		Close() error
	}{fw, ipc.NewWriter(&s, ipc.WithSchema(schema))} {
		noError(t, w.Write(batch))
		noError(t, w.Close())
	}
	return string(p), f.String(), s.String()
}

func TestEveryFormatGivesTheSamePairs(t *testing.T) {
	const edits = `"[{""line"":1,""insert"":""two""}]"`
	const after = "\"say \"\"é\"\",\r\nthen; go\""
	parquet, file, stream := binarySamples(t)
	for _, c := range []struct {
		name, content string
		first, second int
	}{
		{"p.json", sampleArray, 2, 4},
		{"p.jsonl", "\uFEFF" + `{"ID":"7","Label":"0.1","before":"","after":"say \"\u00e9\",\nthen; go","group":null}` + "\r\n \r\n" +
			`{"id":8,"label":-1.0,"base":"b.md","edits":"[{\"line\":1,\"insert\":\"two\"}]"}`, 1, 3},
		{"p.csv", "id,label,before,after,base,edits\n7,.1,," + after + ",,\n8,-1,,,b.md," + edits + "\n", 2, 4},
		{"p.CSV", "\uFEFF\r\n\"ID\"; Label ;Before;AFTER;base;edits;a,b\r\n7;0,1;;" + after + ";;;\r\n;;;;;;\r\n8;\u22121;;;b.md;" + edits + ";x", 3, 6},
		{"p.tsv", "id\tlabel\tbefore\tafter\tbase\tedits\n7\t+1e-1\t\t" + after + "\t\t[]\n8\t-1\t\t\tb.md\t" + edits, 2, 4},
		{"p.parquet", parquet, 1, 2},
		{"p.feather", file, 1, 2},
		{"p.arrow", stream, 1, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, map[string]string{c.name: c.content, "b.md": "\uFEFFone\r\n"})
			pairs := mustLoad(t, c.name).Pairs
			wantDeepEqual(t, pairs[0].Columns.Get("note") == "true", strings.Contains(c.content, "note") || c.content == parquet)
			pairs[0].Columns, pairs[1].Columns = "", ""
			wantDeepEqual(t, pairs, []Pair{
				{ID: "7", Group: "7", After: "say \"é\",\nthen; go", Label: 0.1, Source: fmt.Sprint(c.name, ":", c.first)},
				{ID: "8", Group: "b.md", Before: "one\n", After: "one\ntwo\n", Label: -1, Source: fmt.Sprint(c.name, ":", c.second)},
			})
		})
	}
}

func TestDamagedFiles(t *testing.T) {
	parquet, file, stream := binarySamples(t)
	const lz4Magic = "\x04\x22\x4d\x18" // follows the length of a compressed buffer
	hugeBuffer := strings.Replace(file, "\x00\x00\x00"+lz4Magic, "\x7f\x00\x00"+lz4Magic, 1)
	for _, c := range []struct {
		name, content string
		want          []string
	}{
		{"p.parquet", parquet[:len(parquet)/2], []string{"p.parquet: cannot be read as Parquet"}},
		{"p.arrow", file[:len(file)/2], []string{"p.arrow: cannot be read as Arrow"}},
		{"p.arrow", stream[:len(stream)-20], []string{"p.arrow: cannot be read as Arrow"}},
		{"p.arrow", hugeBuffer, []string{"p.arrow: cannot be read as Arrow"}},
		{"p.arrow", "before,after\n", []string{"p.arrow: cannot be read as Arrow"}},
		{"p.arrow", strings.Replace(stream, "é", "\xe9e", 1), []string{"p.arrow:1: after: the text is not UTF-8"}},
		{"p.json", onePair, []string{"p.json:1: expected a JSON array"}},
		{"p.json", "[\n{},\n]", []string{"p.json:3: invalid JSON"}},
		{"p.json", "[\n1,\n{\"after\":\"\xe9\"}]", []string{"p.json:2: the row is not a JSON object", "p.json:3: the text is not UTF-8"}},
		{"p.csv", "\xff\xfea\x00", []string{"p.csv:1: the text is UTF-16"}},
		{"p.csv", "id,before,after,label\n1,a,b,0.8\nTotal,,,0.8\n", []string{"p.csv:3: the row holds no edit"}},
		{"p.csv", "before,after,label\nSum,Total,0\n,Total it,0\nTotal:,,0\n", []string{"p.csv:4: the row holds no edit"}},
		{"p.csv", "a,b,1\n", []string{`p.csv:1: the first row, "a,b,1", names none of the needed columns; it must name before, after and label`}},
		{"p.csv", "label,before,Label\n", []string{"p.csv:1: label appears twice"}},
		{"p.csv", "before,after\na,b\nc,d\n", []string{"p.csv:2: no label column"}},
		{"p.jsonl", `{"before":"a","after":"b","lable":1}`, []string{"p.jsonl:1: no label column"}},
		{"p.csv", "before,label\na,1\nc,\n", []string{"p.csv:2: no after text; give after (it may be empty), after_path, or base with edits (the same in all 2 rows)"}},
		{"p.csv", "before,after,label\na,b,0,5\na,b\n\xe9,b,1\na,b,5%\na,\"b,1\nc,d,1\n", []string{
			"p.csv:2: 4 cells", "p.csv:3: 2 cells", "p.csv:4: the text is not UTF-8", `p.csv:5: label "5%" is not a number`, `p.csv:6: a cell's opening " is never closed`,
		}},
	} {
		inFolder(t, map[string]string{c.name: c.content, "b.md": "one\n"})
		_, err := Load(t.Context(), c.name, Options{})
		wantError(t, err, c.want...)
	}
}
