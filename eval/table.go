package eval

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/traitvec/traitvec/internal/columnar"
	"github.com/traitvec/traitvec/internal/plain"
)

// ownColumns begin both predictions.csv and predictions.parquet. The pairs' other columns follow, as text.
var ownColumns = []arrow.Field{
	{Name: "id", Type: arrow.BinaryTypes.String},
	{Name: "group", Type: arrow.BinaryTypes.String},
	{Name: "kind", Type: arrow.BinaryTypes.String},
	{Name: "label", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "score", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "peak", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "flagged", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	{Name: "sign_correct", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	{Name: "before", Type: arrow.BinaryTypes.String},
	{Name: "after", Type: arrow.BinaryTypes.String},
}

const (
	// maxOtherColumns is the most of the pairs' columns that are spread out. More stay one column of JSON.
	maxOtherColumns = 256
	// batchBytes is about how much text goes into one batch, and so is in memory twice.
	batchBytes = 32 << 20
)

// A layout is the columns of a table of predictions.
type layout struct {
	fields []arrow.Field
	// places says where each of the pairs' other columns goes. It is nil if they stay together.
	places map[string]int
}

func newLayout(all []Prediction) layout {
	l := layout{slices.Clone(ownColumns), map[string]int{}}
	add := func(name string) {
		for slices.ContainsFunc(l.fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, name) }) || name == "" {
			name = "pair_" + name
		}
		l.fields = append(l.fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	for _, p := range all {
		for name := range p.Columns.All() {
			if _, known := l.places[name]; known {
				continue
			}
			if len(l.places) == maxOtherColumns {
				l = layout{fields: slices.Clone(ownColumns)}
				add("columns")
				return l
			}
			l.places[name] = len(l.fields)
			add(name)
		}
	}
	return l
}

// cells returns a string, float64, bool or nil for each of the columns.
func (l layout) cells(p Prediction) []any {
	var correct *bool
	if p.measurable() && p.moved() {
		correct = new(p.hit())
	}
	cells := make([]any, len(l.fields))
	copy(cells, []any{
		p.ID, p.Group, p.Kind,
		orNil(defined(p.Label)), orNil(defined(p.Score)), orNil(defined(p.Peak)),
		orNil(p.Flagged), orNil(correct), p.Before, p.After,
	})
	if l.places == nil {
		cells[len(ownColumns)] = string(p.Columns)
		return cells
	}
	for name, value := range p.Columns.All() {
		cells[l.places[name]] = value
	}
	return cells
}

// batches cuts predictions into runs of about batchBytes of text.
func batches(all []Prediction) (runs [][]Prediction) {
	size, first := 0, 0
	for i, p := range all {
		if size += len(p.Before) + len(p.After) + len(p.Columns); size >= batchBytes || i == len(all)-1 {
			runs, size, first = append(runs, all[first:i+1]), 0, i+1
		}
	}
	return runs
}

func orNil[T any](v *T) any {
	if v == nil {
		return nil
	}
	return *v
}

func (r *Report) writeCSV(w io.Writer) error {
	l := newLayout(r.Predictions)
	var header []string
	for _, f := range l.fields {
		header = append(header, f.Name)
	}
	if err := plain.WriteCSV(w, [][]string{header}); err != nil {
		return err
	}
	for _, run := range batches(r.Predictions) {
		var rows [][]string
		for _, p := range run {
			row := make([]string, len(l.fields))
			for i, cell := range l.cells(p) {
				switch v := cell.(type) {
				case string:
					row[i] = v
				case float64:
					row[i] = strconv.FormatFloat(v, 'g', -1, 64)
				case bool:
					row[i] = strconv.FormatBool(v)
				}
			}
			rows = append(rows, row)
		}
		if err := plain.WriteCSV(w, rows); err != nil {
			return err
		}
	}
	return nil
}

func (r *Report) writeParquet(w io.Writer) error {
	l := newLayout(r.Predictions)
	schema := arrow.NewSchema(l.fields, nil)
	file, err := columnar.NewWriter(w, columnar.Parquet, schema)
	if err != nil {
		return err
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	for _, run := range batches(r.Predictions) {
		for _, p := range run {
			for i, cell := range l.cells(p) {
				switch v := cell.(type) {
				case string:
					builder.Field(i).(*array.StringBuilder).Append(v)
				case float64:
					builder.Field(i).(*array.Float64Builder).Append(v)
				case bool:
					builder.Field(i).(*array.BooleanBuilder).Append(v)
				default:
					builder.Field(i).AppendNull()
				}
			}
		}
		batch := builder.NewRecordBatch()
		err := file.Write(batch)
		if batch.Release(); err != nil {
			return err
		}
	}
	return file.Close()
}
