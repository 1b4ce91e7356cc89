package columnar_test

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/traitvec/traitvec/internal/columnar"
)

// read returns each column's values as JSON, joined by spaces.
func read(data []byte) (map[string]string, error) {
	r, err := columnar.Open("f.parquet", bytes.NewReader(data), func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	columns := map[string]string{}
	for _, err := range columnar.Rows(r, func(batch arrow.RecordBatch, i int) bool {
		for j, column := range batch.Columns() {
			text, _ := json.Marshal(column.GetOneForMarshal(i)) // a failure leaves a text that no test expects
			columns[batch.ColumnName(j)] = strings.TrimSpace(columns[batch.ColumnName(j)] + " " + string(text))
		}
		return true
	}) {
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func sample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("../../testdata/parquet/" + name + ".parquet")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The samples are pyarrow's, written by scripts/parquet_samples.py.
func TestEveryTypeIsRead(t *testing.T) {
	want := map[string]string{
		"text": `"é" null ""`, "category": `"a" null "a"`, "bytes": `"YWI=" null "AP8="`, "truth": "true null false",
		"small": "1 null -128", "unsigned": "1 null 4294967295", "large": "1 null 18446744073709551615",
		"half": "0.5 null -2", "single": "0.1 null -1", "double": "0.1 null 1e+300", "decimal": `"0.25" null "-1.5"`,
		"day": `"2026-01-02" null "1969-12-31"`, "time": `"03:04:05" null "00:00:00"`,
		"moment": `"2026-01-02T03:04:05Z" null "1969-01-02T03:04:05Z"`, "nothing": "null null null",
		"list": "[1,null,3] null []", "lists": "[[1,2],[],null,[3]] null [[]]",
		"edits":  `[{"find":null,"insert":"a","line":1},null,{"find":"b","insert":null,"line":null}] null []`,
		"struct": `{"a":[1,2],"b":"c"} null {"a":null,"b":null}`,
		"map":    `[{"key":"a","value":1},{"key":"b","value":null}] null []`,
	}
	for _, name := range []string{"kinds", "kinds-v2", "kinds-old"} {
		got, err := read(sample(t, name))
		if err != nil {
			t.Fatal(name, err)
		}
		for column := range want {
			if got[column] != want[column] {
				t.Errorf("%s, %s: got %s, want %s", name, column, got[column], want[column])
			}
		}
	}
}

func TestWrittenRowsComeBackOrTheirDamageIsNamed(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "z", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "a", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64), Nullable: true},
		{Name: "b", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"z":"words","a":[1,null],"b":false},{},{"z":"","a":[]}]`))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	w, err := columnar.NewWriter(&file, columnar.Parquet, schema)
	if err != nil || w.Write(batch) != nil || w.Write(batch) != nil || w.Close() != nil {
		t.Fatal("not written: ", err)
	}
	want := map[string]string{"z": `"words" null "" "words" null ""`, "a": "[1,null] null [] [1,null] null []", "b": "false null null false null null"}
	if got, err := read(file.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
	if _, err := read(bytes.ReplaceAll(file.Bytes(), []byte("words"), []byte("wards"))); err == nil || !strings.HasPrefix(err.Error(), "f.parquet: cannot be read as Parquet") {
		t.Errorf("a damaged page gave %v", err)
	}
}
