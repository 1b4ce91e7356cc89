package rows

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextFormats(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,\"x\"\"\ny\"\n", "\uFEFFsep=;\r\nA;b\r\n0,5;x\r\n", "title\r\ra\tb\rSay \"hi\"\t\r", "a,b\n\"open", "a,a\n\xff,1",
		`{"a":"\ud83d\ude00","b":[1,{"c":null}]}` + "\n{\n", `[{"a":1e3},{"b":"\ud800"},7]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range []string{"f.csv", "f.tsv", "f.jsonl", "f.json"} {
			line := 1
			for r, err := range FormatOf(path).Rows(path, data, Columns{Names: []string{"a", "b"}}) {
				if err != nil {
					if !strings.HasPrefix(err.Error(), path+":") {
						t.Errorf("%v does not name %s", err, path)
					}
					break
				}
				if r.Line < line {
					t.Errorf("%s: line %d follows line %d", path, r.Line, line)
				}
				line = r.Line
				for name, cell := range r.Cells {
					if name != "a" && name != "b" || r.Err == nil && !utf8.ValidString(cell.Value) {
						t.Errorf("%s:%d: %q holds %q", path, line, name, cell.Value)
					}
				}
			}
		}
	})
}
