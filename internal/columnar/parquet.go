package columnar

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/parquet-go"
)

// parquetBatchRows keeps a batch of the longest texts within 32-bit offsets.
const parquetBatchRows = 64

var errRowCount = errors.New("its columns do not have the stated number of rows")

// openParquet decodes with parquet-go, and builds the batches itself. Arrow's own
// Parquet packages would link gRPC and a query engine into every program.
func (r *Reader) openParquet(content ipc.ReadAtSeeker, wanted func(string) bool) error {
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	f, err := parquet.OpenFile(content, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	// Other columns are not decoded: they may be large.
	var fields []arrow.Field
	var columns []*node
	for _, column := range f.Root().Columns() {
		if wanted(column.Name()) {
			n := newNode(column, column.Repeated())
			fields, columns = append(fields, n.field), append(columns, n)
		}
	}
	var keys, values []string
	for _, pair := range f.Metadata().KeyValueMetadata {
		value, _ := f.Lookup(pair.Key)
		keys, values = append(keys, pair.Key), append(values, value)
	}
	metadata, left := arrow.NewMetadata(keys, values), f.NumRows()
	r.Schema = arrow.NewSchema(fields, &metadata)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, r.Schema)
	r.next = func() (arrow.RecordBatch, error) {
		rows := min(left, parquetBatchRows)
		left -= rows
		arrays := make([]arrow.Array, len(columns))
		for i, column := range columns {
			if rows <= 0 && column.leaves[0].more() {
				return nil, errRowCount
			}
			for range rows {
				column.build(builder.Field(i))
			}
			arrays[i] = builder.Field(i).NewArray()
		}
		if rows <= 0 {
			return nil, io.EOF
		}
		return array.NewRecordBatch(r.Schema, arrays, rows), nil
	}
	return nil
}

// A node is a value in a row: a leaf, a list or a struct. Parquet stores only the
// leaves. Each value's definition level says how many of the nodes above it are
// there, and its repetition level which list it continues.
type node struct {
	field    arrow.Field
	children []*node
	// leaves are the columns under it. Any of them says whether the node is there.
	leaves []*cursor
	// defined is the least definition level at which it is not null.
	defined int
	// A list has an element from the definition level filled, and one more at the repetition level continued.
	filled, continued int
}

// newNode describes a column, or if it is repeated and asList is set, the list of its values.
func newNode(c *parquet.Column, asList bool) *node {
	n := &node{field: arrow.Field{Name: c.Name(), Nullable: true}, defined: c.MaxDefinitionLevel()}
	list := func(repeated *parquet.Column, element *node) {
		n.children, n.field.Type = []*node{element}, arrow.ListOf(element.field.Type)
		n.filled, n.continued = repeated.MaxDefinitionLevel(), repeated.MaxRepetitionLevel()
	}
	switch inner := c.Columns(); {
	case asList:
		n.defined--
		list(c, newNode(c, false))
	case c.Leaf():
		n.field.Type, n.leaves = leafType(c.Type()), []*cursor{{pages: c.Pages()}}
	case len(inner) == 1 && inner[0].Repeated():
		// The standard wraps the element in a repeated group. Older writers repeat the element itself.
		if wrapped := inner[0].Columns(); len(wrapped) == 1 && inner[0].Name() != "array" && inner[0].Name() != c.Name()+"_tuple" {
			list(inner[0], newNode(wrapped[0], wrapped[0].Repeated()))
		} else {
			list(inner[0], newNode(inner[0], false))
		}
	default:
		var fields []arrow.Field
		for _, member := range inner {
			child := newNode(member, member.Repeated())
			n.children, fields = append(n.children, child), append(fields, child.field)
		}
		n.field.Type = arrow.StructOf(fields...)
	}
	for _, child := range n.children {
		n.leaves = append(n.leaves, child.leaves...)
	}
	return n
}

// build appends the node's next value. Like arrow-go, it panics on a damaged file.
func (n *node) build(b array.Builder) {
	first := n.leaves[0]
	level := first.peek().DefinitionLevel()
	if level < n.defined {
		b.AppendNull()
		n.skip()
		return
	}
	switch b := b.(type) {
	case *array.StructBuilder:
		b.Append(true)
		for i, child := range n.children {
			child.build(b.FieldBuilder(i))
		}
	case *array.ListBuilder:
		if b.Append(true); level < n.filled {
			n.skip()
			return
		}
		for again := true; again; again = first.more() && first.peek().RepetitionLevel() == n.continued {
			n.children[0].build(b.ValueBuilder())
		}
	default:
		appendLeaf(b, first.peek())
		n.skip()
	}
}

// skip passes one value of each leaf.
func (n *node) skip() {
	for _, leaf := range n.leaves {
		leaf.peek()
		leaf.values = leaf.values[1:]
	}
}

// A cursor reads the values of one leaf.
type cursor struct {
	pages  parquet.Pages
	page   parquet.ValueReader
	values []parquet.Value
	buffer [256]parquet.Value
}

func (c *cursor) more() bool {
	for len(c.values) == 0 {
		if c.page == nil {
			page, err := c.pages.ReadPage()
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
				return false
			} else if err != nil {
				panic(err)
			}
			c.page = page.Values()
		}
		n, err := c.page.ReadValues(c.buffer[:])
		if c.values = c.buffer[:n]; errors.Is(err, io.EOF) {
			c.page = nil
		} else if err != nil {
			panic(err)
		}
	}
	return true
}

func (c *cursor) peek() parquet.Value {
	if !c.more() {
		panic(errRowCount)
	}
	return c.values[0]
}
