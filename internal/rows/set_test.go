package rows

import "testing"

func TestSetNumbersChangesNothingElse(t *testing.T) {
	columns := Columns{Names: []string{"after", "label"}}
	for _, c := range []struct{ name, data, want string }{
		{"a.csv", "\uFEFFafter,Label\r\na,\r\n\r\n\"b\r\n\"\"\",\" \"\r\nc,1", "\uFEFFafter,Label\r\na,-0.5\r\n\r\n\"b\r\n\"\"\",1\r\nc,1"},
		{"a.csv", "label;after\n;a\n;b\n0;c", "label;after\n-0,5;a\n;b\n1;c"},
		{"a.tsv", "after\tlabel\ra\t\rb\t\rc\t", "after\tlabel\na\t-0.5\nb\t\nc\t1"},
		{"a.jsonl", "\n {\"x\": {\"label\": 0}, \"LABEL\": null }\r\n{}\n{\"after\":\"\"}", "\n {\"x\": {\"label\": 0}, \"LABEL\": -0.5 }\r\n{}\n{\"label\":1,\"after\":\"\"}"},
	} {
		got, err := SetNumbers(c.name, []byte(c.data), columns, "label", map[int]float64{2: -0.5, 4: 1})
		if string(got) != c.want || err != nil {
			t.Errorf("got %q, %v\nwant %q", got, err, c.want)
		}
		if _, err := SetNumbers(c.name, []byte(c.data), columns, "label", map[int]float64{9: 1}); err == nil {
			t.Errorf("%q: a row past the end was set", c.data)
		}
	}
}
