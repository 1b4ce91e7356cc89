package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/rows"
	"github.com/traitvec/traitvec/internal/textfile"
)

// An edit has one locator (Find, or Line and perhaps Through) and one action.
type edit struct {
	Find    *string `json:"find"`
	Line    *int    `json:"line"`
	Through *int    `json:"through"`
	Replace *string `json:"replace"`
	Insert  *string `json:"insert"`
}

// A splice puts text in place of base[start:end].
type splice struct {
	start, end int
	text       string
	number     int // of its edit, from 1
}

// hasEdits reports whether the column holds more than an empty list.
func hasEdits(r rows.Row, column string) bool {
	return r.Filled(column) && r.Trimmed(column) != "[]"
}

// editedSide returns base with the edits in a row's column applied.
func editedSide(r rows.Row, column, base string) (string, error) {
	if !hasEdits(r, column) {
		return base, nil
	}
	edits, err := parseEdits(r.Cells[column].Value)
	if err != nil {
		return "", fmt.Errorf("%s: %w", column, err)
	}
	text, err := applyEdits(base, edits)
	if err != nil {
		return "", fmt.Errorf("%s: %w", column, err)
	}
	if len(text) > maxTextBytes {
		return "", textfile.TooLarge(column+": the edited text", maxTextBytes)
	}
	return text, nil
}

func parseEdits(list string) ([]edit, error) {
	const remedy = `write a JSON list such as [{"line": 3, "insert": "Text."}], with the keys find, line, through, replace and insert`
	if err := rows.CheckJSON([]byte(list)); err != nil {
		return nil, fmt.Errorf("invalid JSON (%w); %s", err, remedy)
	}
	if err := rows.CheckJSONText([]byte(list)); err != nil {
		return nil, err
	}
	dec := json.NewDecoder(strings.NewReader(list))
	dec.DisallowUnknownFields()
	var edits []edit
	err := dec.Decode(&edits)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("unexpected %s as %s; %s", mismatch.Value, cmp.Or(mismatch.Field, "the list or an edit"), remedy)
	}
	if err != nil {
		return nil, fmt.Errorf("%s; %s", strings.TrimPrefix(err.Error(), "json: "), remedy)
	}
	for i, e := range edits {
		for _, text := range []*string{e.Find, e.Replace, e.Insert} {
			if text == nil {
				continue
			}
			if *text, err = Decode(fmt.Sprintf("edit %d", i+1), []byte(*text)); err != nil {
				return nil, err
			}
		}
	}
	return edits, nil
}

// applyEdits locates every edit in the untouched base, then makes them all.
// Insertions at one place keep their order.
func applyEdits(base string, edits []edit) (string, error) {
	// While it is edited, the last line ends as the others do.
	unterminated := base != "" && !strings.HasSuffix(base, "\n")
	if unterminated {
		base += "\n"
	}
	lineEnds := []int{0}
	for line := range strings.Lines(base) {
		lineEnds = append(lineEnds, lineEnds[len(lineEnds)-1]+len(line))
	}
	splices := make([]splice, len(edits))
	for i, e := range edits {
		s, err := e.splice(base, lineEnds)
		if err != nil {
			return "", fmt.Errorf("edit %d: %w", i+1, err)
		}
		s.number = i + 1
		splices[i] = s
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out strings.Builder
	var last splice
	for _, s := range splices {
		if s.start < last.end {
			return "", fmt.Errorf("edits %d and %d overlap; merge them into one", min(last.number, s.number), max(last.number, s.number))
		}
		out.WriteString(base[last.end:s.start])
		out.WriteString(s.text)
		last = s
	}
	out.WriteString(base[last.end:])
	if unterminated {
		return strings.TrimSuffix(out.String(), "\n"), nil
	}
	return out.String(), nil
}

// splice locates the edit in base, whose line n ends at lineEnds[n].
func (e edit) splice(base string, lineEnds []int) (splice, error) {
	switch {
	case (e.Find == nil) == (e.Line == nil):
		return splice{}, errors.New("needs exactly one locator; give find or line")
	case (e.Replace == nil) == (e.Insert == nil):
		return splice{}, errors.New("needs exactly one action; give replace or insert")
	case e.Find != nil && e.Through != nil:
		return splice{}, errors.New("through does not go with find; use it with line")
	case e.Find != nil:
		return e.spliceFound(base)
	}
	return e.spliceLines(lineEnds)
}

func (e edit) spliceFound(base string) (splice, error) {
	find := *e.Find
	start := strings.Index(base, find)
	switch {
	case find == "":
		return splice{}, errors.New("find is empty; give text that occurs once in the base")
	case start < 0:
		return splice{}, fmt.Errorf("%s does not occur in the base; copy the text exactly", rows.Excerpt(find))
	case strings.Contains(base[start+1:], find):
		return splice{}, fmt.Errorf("%s occurs more than once in the base; give more of the text, or use line", rows.Excerpt(find))
	}
	end := start + len(find)
	if e.Replace != nil {
		return splice{start: start, end: end, text: *e.Replace}, nil
	}
	end += strings.IndexByte(base[end-1:], '\n')
	return splice{start: end, end: end, text: *e.Insert + "\n"}, nil
}

func (e edit) spliceLines(lineEnds []int) (splice, error) {
	first, last := *e.Line, *cmp.Or(e.Through, e.Line)
	lowest, lines := 1, len(lineEnds)-1
	if e.Insert != nil {
		lowest = 0
	}
	for _, n := range []int{first, last} {
		if n < lowest || n > lines {
			return splice{}, fmt.Errorf("line %d is outside the base; give one from %d to %d", n, lowest, lines)
		}
	}
	if last < first {
		return splice{}, fmt.Errorf("through %d comes before line %d; swap them", last, first)
	}
	if e.Insert != nil {
		return splice{start: lineEnds[last], end: lineEnds[last], text: *e.Insert + "\n"}, nil
	}
	s := splice{start: lineEnds[first-1], end: lineEnds[last]}
	if *e.Replace != "" {
		s.text = *e.Replace + "\n"
	}
	return s, nil
}
