package safetensors

import (
	"encoding/binary"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, header := range []string{
		`{"w":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]},"__metadata__":{"format":"pt"}}`,
		`{"w":{"dtype":"BF16","shape":[4,2],"data_offsets":[0,16]}}`,
		`{"w":{"dtype":"F16","shape":[1,2],"data_offsets":[12,99]}}`,
		`{"w":{"dtype":"F32","shape":[-2,-2],"data_offsets":[0,16]}}`,
		`{"w":{"dtype":"F32","shape":[4611686018427387906,2],"data_offsets":[0,16]}}`,
	} {
		f.Add(append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), make([]byte, 16)...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		w, err := Parse(data)
		if err != nil {
			return
		}
		rows := w.Rows("w") // a model takes the size of its vocabulary from the file
		tensor, err := w.Tensor("w", rows, 2)
		if err != nil {
			return
		}
		if n := len(tensor.Float32()); n/2 != rows || rows > 0 && len(tensor.Row(rows-1).Float32()) != 2 {
			t.Errorf("%d values in %d rows of 2", n, rows)
		}
	})
}
