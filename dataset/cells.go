package dataset

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/rows"
)

// textIn returns a column decoded, or "" when it is absent.
func textIn(r rows.Row, column string) (string, error) {
	c := r.Cells[column]
	if c.Kind != rows.Text {
		return "", fmt.Errorf("%s is %s, which is not text; give a string", column, rows.Excerpt(c.Value))
	}
	return Decode(column, []byte(c.Value))
}

// jsonTextIn returns a column that holds its text as a JSON string, which a spreadsheet leaves alone.
func jsonTextIn(r rows.Row, column string) (string, error) {
	var text string
	written := []byte(r.Trimmed(column))
	if written[0] != '"' || json.Unmarshal(written, &text) != nil || rows.CheckJSONText(written) != nil {
		return "", fmt.Errorf("%s is %s, which is not a whole JSON string; restore the cell, quotes included", column, rows.Excerpt(string(written)))
	}
	return Decode(column, []byte(text))
}

// nameIn returns a column that holds an identifier or a path, trimmed.
func nameIn(r rows.Row, column string) (string, error) {
	if c := r.Cells[column]; c.Kind == rows.Number {
		return c.Value, nil
	}
	text, err := textIn(r, column)
	return strings.TrimSpace(text), err
}

var summaryCaption = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|average|mean)?:?$`)

// isSummary reports whether a spreadsheet's row has, for its two texts, nothing or a caption such as "Total".
func isSummary(r rows.Row) bool {
	if !r.Delimited || !r.Has("before") || !r.Has("after") || slices.ContainsFunc([]string{"base", "before_path", "after_path", "before_json", "after_json"}, r.Filled) {
		return false
	}
	before, after := r.Cells["before"].Value, r.Cells["after"].Value
	return (before == "" || after == "") && summaryCaption.MatchString(before+after)
}
