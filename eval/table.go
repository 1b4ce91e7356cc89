package eval

import (
	"errors"
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/traitvec/traitvec/internal/columnar"
	"github.com/traitvec/traitvec/internal/plain"
)

// columns is the layout of both predictions.csv and predictions.parquet.
var columns = []arrow.Field{
	{Name: "id", Type: arrow.BinaryTypes.String},
	{Name: "group", Type: arrow.BinaryTypes.String},
	{Name: "kind", Type: arrow.BinaryTypes.String},
	{Name: "label", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "score", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "peak", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	{Name: "flagged", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
	{Name: "sign_correct", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
}

// cells returns a string, float64, bool or nil for each of the columns.
func (p Prediction) cells() []any {
	var correct *bool
	if p.measurable() && p.moved() {
		correct = new(p.hit())
	}
	return []any{
		p.ID, p.Group, p.Kind,
		orNil(defined(p.Label)), orNil(defined(p.Score)), orNil(defined(p.Peak)),
		orNil(p.Flagged), orNil(correct),
	}
}

func orNil[T any](v *T) any {
	if v == nil {
		return nil
	}
	return *v
}

func (r *Report) writeCSV(w io.Writer) error {
	var header []string
	for _, c := range columns {
		header = append(header, c.Name)
	}
	rows := [][]string{header}
	for _, p := range r.Predictions {
		row := make([]string, len(columns))
		for i, cell := range p.cells() {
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
	return plain.WriteCSV(w, rows)
}

func (r *Report) writeParquet(w io.Writer) error {
	schema := arrow.NewSchema(columns, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	for _, p := range r.Predictions {
		for i, cell := range p.cells() {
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
	defer batch.Release()
	file, err := columnar.NewWriter(w, columnar.Parquet, schema)
	if err != nil {
		return err
	}
	return errors.Join(file.Write(batch), file.Close())
}
