package columnar

import (
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// leafType returns an Arrow type that holds every value of a Parquet type.
func leafType(t parquet.Type) arrow.DataType {
	unit := func(u format.TimeUnit) arrow.TimeUnit { return arrow.Second + arrow.TimeUnit(u.Value.FieldID()) }
	if logical := t.LogicalType(); logical != nil {
		switch l := logical.Value.(type) {
		case *format.NullType:
			return arrow.Null
		case *format.StringType, *format.EnumType, *format.JsonType:
			return arrow.BinaryTypes.String
		case *format.Float16Type:
			return arrow.FixedWidthTypes.Float16
		case *format.DecimalType:
			return &arrow.Decimal256Type{Precision: l.Precision, Scale: l.Scale}
		case *format.DateType:
			return arrow.FixedWidthTypes.Date32
		case *format.TimeType:
			if t.Kind() == parquet.Int32 {
				return arrow.FixedWidthTypes.Time32ms
			}
			return &arrow.Time64Type{Unit: unit(l.Unit)}
		case *format.TimestampType:
			if l.IsAdjustedToUTC {
				return &arrow.TimestampType{Unit: unit(l.Unit), TimeZone: "UTC"}
			}
			return &arrow.TimestampType{Unit: unit(l.Unit)}
		case *format.IntType:
			if !l.IsSigned {
				return arrow.PrimitiveTypes.Uint64
			}
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case parquet.Int32, parquet.Int64:
		return arrow.PrimitiveTypes.Int64
	case parquet.Int96:
		return arrow.FixedWidthTypes.Timestamp_ns
	case parquet.Float:
		return arrow.PrimitiveTypes.Float32
	case parquet.Double:
		return arrow.PrimitiveTypes.Float64
	default:
		return arrow.BinaryTypes.Binary
	}
}

// appendLeaf appends a value to the builder of its leafType.
func appendLeaf(b array.Builder, v parquet.Value) {
	switch b := b.(type) {
	case *array.Float32Builder:
		b.Append(v.Float())
	case *array.Float64Builder:
		b.Append(v.Double())
	case *array.Float16Builder:
		b.Append(float16.FromLEBytes(v.ByteArray()))
	case *array.StringBuilder:
		b.BinaryBuilder.Append(v.ByteArray())
	case *array.BinaryBuilder:
		b.Append(v.ByteArray())
	case *array.BooleanBuilder:
		b.Append(v.Boolean())
	case *array.Int64Builder:
		b.Append(integer(v))
	case *array.Uint64Builder:
		if v.Kind() == parquet.Int32 {
			b.Append(uint64(v.Uint32()))
		} else {
			b.Append(v.Uint64())
		}
	case *array.Decimal256Builder:
		b.Append(decimal256.FromBigInt(unscaled(v)))
	case *array.Date32Builder:
		b.Append(arrow.Date32(v.Int32()))
	case *array.Time32Builder:
		b.Append(arrow.Time32(v.Int32()))
	case *array.Time64Builder:
		b.Append(arrow.Time64(v.Int64()))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(integer(v)))
	default:
		b.AppendNull()
	}
}

// integer reads an Int96, which is a Julian day and a time in it, as nanoseconds since 1970.
func integer(v parquet.Value) int64 {
	const epochDay, day = 2_440_588, 86_400_000_000_000
	switch v.Kind() {
	case parquet.Int32:
		return int64(v.Int32())
	case parquet.Int96:
		words := v.Int96()
		return (int64(words[2])-epochDay)*day + int64(words[1])<<32 + int64(words[0])
	default:
		return v.Int64()
	}
}

// unscaled reads a decimal's digits, which are an integer or big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n
}
