package plain

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON returns the encoder for all JSON that is printed. See [JSONWriter].
func JSON(w io.Writer) *json.Encoder {
	out := json.NewEncoder(JSONWriter(w))
	out.SetEscapeHTML(false)
	return out
}

// JSONWriter takes whole JSON values in each call of Write, and respells them
// without changing what they decode to. It escapes control and invisible
// characters, and the bracket that would make a command to a CI runner.
func JSONWriter(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ io.Writer }

func (w jsonWriter) Write(data []byte) (int, error) {
	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		command := r == '[' && (bytes.HasSuffix(out, []byte("##")) || bytes.HasSuffix(out, []byte("##vso")))
		if r == '\n' || !command && unicode.IsPrint(r) && !invisible(r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	if _, err := w.Writer.Write(out); err != nil {
		return 0, err
	}
	return len(data), nil
}

// WriteCSV writes every table that is CSV. Each cell is as [Line] gives it, but
// that tabs and line feeds stay, with a leading apostrophe if a spreadsheet could take it for a formula.
func WriteCSV(w io.Writer, rows [][]string) error {
	safe := make([][]string, len(rows))
	for i, row := range rows {
		for _, text := range row {
			safe[i] = append(safe[i], cell(text))
		}
	}
	return csv.NewWriter(w).WriteAll(safe)
}

var (
	negativeNumber = regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
	formula        = regexp.MustCompile(`^([\t\n]|[\s\pZ]*[-=+@＝＋－＠])`)
	betweenBreaks  = regexp.MustCompile(`[^\t\n]+`)
)

func cell(s string) string {
	if s = betweenBreaks.ReplaceAllStringFunc(s, Line); formula.MatchString(s) && !negativeNumber.MatchString(s) {
		return "'" + s
	}
	return s
}
