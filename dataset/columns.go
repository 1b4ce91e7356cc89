package dataset

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/rows"
)

// Columns are those of a row that have no part in its pair, such as a note or a
// rater's name. They are held as a JSON object in the file's order, so that pairs
// can be compared with ==. The zero value has none.
type Columns string

// All yields each column's name and value. A value that is not text is given as JSON.
func (c Columns) All() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		fields, _ := rows.Members([]byte(c)) // what is not an object has no columns
		for _, f := range fields {
			if !yield(f.Name, f.Value) {
				return
			}
		}
	}
}

// Get returns a column's value, whatever the case of its name, or "".
func (c Columns) Get(name string) string {
	for own, value := range c.All() {
		if strings.EqualFold(own, name) {
			return value
		}
	}
	return ""
}

// MarshalJSON writes the columns as an object.
func (c Columns) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(c, "{}")), nil }

// UnmarshalJSON reads what [Columns.MarshalJSON] writes.
func (c *Columns) UnmarshalJSON(data []byte) error {
	var members map[string]json.RawMessage
	err := json.Unmarshal(data, &members)
	if *c = ""; len(members) > 0 {
		*c = Columns(data)
	}
	return err
}

// otherColumns leaves out nulls, columns with no name, and all but the first of one name.
func otherColumns(r rows.Row) Columns {
	var members []string
	seen := map[string]bool{"": true}
	for _, f := range r.Fields {
		if f.Kind == rows.Null || seen[f.Column()] || slices.Contains(pairColumns.Names, f.Column()) {
			continue
		}
		seen[f.Column()] = true
		name, _ := json.Marshal(strings.TrimSpace(f.Name)) // a string always encodes
		value := []byte(f.Value)
		if f.Kind == rows.Text || !json.Valid(value) {
			value, _ = json.Marshal(lineEnds.Replace(f.Value))
		}
		members = append(members, string(name)+":"+string(value))
	}
	if members == nil {
		return ""
	}
	return Columns("{" + strings.Join(members, ",") + "}")
}
