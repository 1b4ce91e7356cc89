package unique

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

var cases = []struct {
	text     string
	caseless int
	repeats  bool
}{
	{`{"a":1,"b":{"a":2},"c":[{"a":3},{"a":4}]}`, 0, false},
	{`{"a":"a","b":"\"a\":","c":"\\"}`, 0, false},
	{`{"a":{"b":1},"a" : 2}`, 0, true},
	{`[{"x":{"a":1,"\u0061":2}}]`, 0, true},
	{`{"a":1,"A":2}`, 0, false},
	{`{"a":1,"A":2}`, 1, true},
	{`{"result":1,"reſult":2}`, 1, true},
	{`{"x":{"a":1,"A":2}}`, 1, false},
	{`{"x":{"a":1,"A":2}}`, Everywhere, true},
}

func TestKeys(t *testing.T) {
	for _, c := range cases {
		if err := Keys([]byte(c.text), c.caseless); (err != nil) != c.repeats {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

// repeats reads one valid value, by encoding/json's tokens.
func repeats(in *json.Decoder) (found bool) {
	open, _ := in.Token()
	if _, nested := open.(json.Delim); !nested {
		return false
	}
	for seen := map[json.Token]bool{}; in.More(); {
		if open == json.Delim('{') {
			key, _ := in.Token()
			found, seen[key] = found || seen[key], true
		}
		found = repeats(in) || found
	}
	_, _ = in.Token()
	return found
}

func FuzzKeys(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := Keys(data, 0)
		in := json.NewDecoder(bytes.NewReader(data))
		if in.UseNumber(); json.Valid(data) && utf8.Valid(data) && repeats(in) != (err != nil) {
			t.Errorf("%s: %v", data, err)
		}
	})
}
