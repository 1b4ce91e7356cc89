package vector_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/traitvec/traitvec/vector"
)

func FuzzParse(f *testing.F) {
	valid, err := os.ReadFile("testdata/valid.json")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{valid, valid[:len(valid)/2], []byte("\uFEFF{"), []byte(`{"format_version":1,"weights":[1e999]}`), nil} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := vector.Parse(data)
		if err != nil {
			return
		}
		first, err := v.Encode()
		if err == nil {
			v, err = vector.Parse(first)
		}
		if err != nil {
			t.Fatalf("what was read cannot be saved and read again: %v", err)
		}
		if second, err := v.Encode(); err != nil || !bytes.Equal(first, second) {
			t.Errorf("%s became %s, %v", first, second, err)
		}
	})
}
