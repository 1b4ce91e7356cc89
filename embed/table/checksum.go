package table

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

const checksumKey = "traitvec.checksum"

// A checksum holds the digest of each row. It covers values and not the file's
// bytes, so it outlasts a change of format, compression or the rows' order.
type checksum []digest

// add takes a row as it is stored, before its vector is scaled.
func (c *checksum) add(key digest, r row) {
	data := append(make([]byte, 0, len(key)+16+4*len(r.Vector)), key[:]...)
	data = binary.LittleEndian.AppendUint64(data, uint64(r.Tokens))
	data = binary.LittleEndian.AppendUint64(data, uint64(r.Windows))
	for _, x := range r.Vector {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	*c = append(*c, sha256.Sum256(data))
}

// sum returns the value of [checksumKey], given that of [identityKey].
func (c checksum) sum(identity string) string {
	hash := sha256.New()
	hash.Write([]byte(identity))
	for _, row := range slices.Compact(slices.SortedFunc(slices.Values(c), compareDigests)) {
		hash.Write(row[:])
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func compareDigests(a, b digest) int { return bytes.Compare(a[:], b[:]) }
