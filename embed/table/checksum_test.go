package table

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/embed"
)

func TestDamageIsFound(t *testing.T) {
	t.Chdir(t.TempDir())
	id, vector := embed.Identity{Model: "model-one", Dimensions: 40}, make([]float32, 40)
	for i := range vector {
		vector[i] = float32(i + 1) // not of unit length, so it is read as other values than were summed
	}
	stored, err := binary.Append(nil, binary.LittleEndian, vector[8:24])
	noError(t, err)
	for _, path := range []string{"e.parquet", "e.arrow"} {
		noError(t, Write(path, id, []string{"a"}, []embed.Embedding{{Vector: vector}}))
		lookUp(t, path, "a")
		whole := contents(t, path)
		for i, damaged := range [][]byte{
			bytes.ReplaceAll(whole, stored, make([]byte, 64)),
			bytes.ReplaceAll(whole, []byte("model-one"), []byte("model-two")),
			bytes.ReplaceAll(whole, []byte(hexOfA[1:9]), []byte("00000000")),
		} {
			noError(t, os.WriteFile(path, damaged, 0o644))
			if _, err := Open(path); path == "e.parquet" && i != 1 { // a page has a checksum of its own
				wantError(t, err, "e.parquet: cannot be read as Parquet (crc32")
				continue
			} else if err == nil || !strings.Contains(err.Error(), "remove the key "+checksumKey) {
				t.Errorf("%s: got %v", path, err)
			}
			noError(t, os.WriteFile(path, bytes.ReplaceAll(damaged, []byte(checksumKey), []byte("some.other.column")), 0o644))
			_, err := Open(path)
			noError(t, err)
		}
	}
}
