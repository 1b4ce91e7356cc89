package rows

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var columns = Columns{Names: []string{"a", "b"}, Usual: "a and b"}

// read returns "LINE A|B" for each row, and any error last.
func read(name, text string) (got []string) {
	for r, err := range Guess(name, []byte(text)).Rows(name, []byte(text), columns) {
		switch {
		case err != nil:
			got = append(got, err.Error())
		case r.Err != nil:
			got = append(got, fmt.Sprint(r.Line, " ", r.Err))
		default:
			got = append(got, fmt.Sprint(r.Line, " ", r.Cells["a"].Value, "|", r.Cells["b"].Value))
		}
	}
	return got
}

func TestSavedForms(t *testing.T) {
	for text, want := range map[string][]string{
		"sep=,\r\na,b\r\n1,2\r\n":               {"3 1|2"},
		"\uFEFF\"sep=;\";\na;b;a,b,c\n1,5;2;\n": {"3 1,5|2"},
		"a,b\r\"1\n2\",3\r4,5":                  {"2 1\n2|3", "4 4|5"},
		"a,b\r\r\n1,\"2\"\r\r\n3,4\r\r\n":       {"2 1|2", "3 3|4"},
		"a,b\n1\r2,3\r":                         {"2 1\r2|3"},
		"a|b\n1|2":                              {"2 1|2"},
		"a,b\n5\" disk,\n":                      {`2 5" disk|`},
		"a\tb\nSay \"hi\" now\t\"Hi\" I said\n": {`2 Say "hi" now|"Hi" I said`},
		"a\tb\n\"Say \"\"hi\"\"\"\t\"1\t2\"\n":  {"2 Say \"hi\"|1\t2"},
		"{\"a\":1}\r{\"A\":\"2\",\"b\":true}\r": {"1 1|", "2 2|true"},
	} {
		if got := read("f", text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                                   "f:1: the file is empty",
		"\nold;new\r\n1;2\n":                    `f:2: the first row, "old;new", names none of the needed columns; it must name a and b`,
		"My table\n\na;b\n1;2\n":                "f:1: the header is not first, but on line 3",
		"a\tb\n1\t\"cut off":                    "f:2: a cell's opening",
		"a\tb\n\"one\t2\n\"three\t4\n":          "f:2: a quoted cell has text outside",
		"a,b\n\"Hi\" I said,2\n":                "f:2: a quoted cell has text outside",
		"a,b\n1, \"2\"\n":                       "f:2: a quoted cell has text outside",
		"a,b\n" + strings.Repeat(",", maxCells): "f:2: over the limit of 100000 cells",
	} {
		if got := read("f", text); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%.40q: got %q, want %q", text, got, want)
		}
	}
}

// Whatever encoding/csv reads, the scanner reads alike, but for blank records and CRLF within a cell.
func TestScannerAgreesWithEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]byte(",\t")).Draw(t, "separator")
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"x", " ", ",", "\t", `"`, `""`, `"x"`, "\"\n,\t\"", "\n", "\r\n"})).Draw(t, "text"), "")
		reference := csv.NewReader(strings.NewReader(text))
		reference.Comma, reference.FieldsPerRecord = rune(separator), -1
		s := scanner{rest: []byte(text), separator: separator, line: 1}
		for {
			want, err := reference.Read()
			if err != nil {
				break
			}
			if strings.TrimSpace(strings.Join(want, "")) == "" {
				continue
			}
			err = s.next()
			got := bytes.ReplaceAll(bytes.Join(s.cells, []byte("|")), []byte("\r\n"), []byte("\n"))
			if line, _ := reference.FieldPos(0); err != nil || s.start != line || string(got) != strings.Join(want, "|") {
				t.Fatalf("got %q on line %d (%v), want %q on line %d", got, s.start, err, want, line)
			}
		}
		for s.next() == nil { // what the reference refuses must end too
			continue
		}
	})
}

func TestNumber(t *testing.T) {
	number := func(text string) (float64, bool) { return Row{Cells: map[string]Cell{"a": {Value: text}}}.Number("a") }
	for text, want := range map[string]float64{"0,01": 0.01, " \u22121,5 ": -1.5, "1.2E+01": 12, "+.5": 0.5} {
		if got, ok := number(text); !ok || got != want {
			t.Errorf("%q: got %v, %t", text, got, ok)
		}
	}
	for _, text := range []string{"", "NaN", "inf", "1,234.5", "1.234,5", "1,234,567", "5%", "0x1p0", "1_0"} {
		if got, ok := number(text); ok {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestSurrogateEscapes(t *testing.T) {
	for text, valid := range map[string]bool{
		`"\ud83d\ude00"`: true, `"\\ud83d"`: true, `"\ufffd\n"`: true,
		`"\ud83d"`: false, `"\ude00\ud83d"`: false, `"\\\ud83d\u0041"`: false,
	} {
		if err := CheckJSONText([]byte(text)); (err == nil) != valid {
			t.Errorf("%s: error %v, want valid = %t", text, err, valid)
		}
	}
}
