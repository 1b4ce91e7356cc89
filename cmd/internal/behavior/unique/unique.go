// Package unique refuses JSON that gives a key twice. encoding/json keeps the
// last value without a word, and the first may be the one that fails a check.
package unique

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// maxDepth is encoding/json's own limit.
const maxDepth = 10_000

// Everywhere is the depth for JSON that is decoded into structs throughout.
const Everywhere = maxDepth

// Keys returns an error if an object in data repeats a key. Down to the depth
// given, where 1 is the outermost object, keys that differ only in case are the
// same, as they are to a struct. It leaves other faults for a decoder to find.
func Keys(data []byte, caseless int) error {
	keys := make([][]byte, 0, 32) // of the open objects
	starts := make([]int, 0, 8)   // where each one's keys begin
	var text []byte               // the latest string, with its quotes
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			start := i
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			text = data[start:min(i+1, len(data))]
		case ':':
			if len(text) >= 2 {
				keys = append(keys, spelling(text, len(starts) <= caseless))
			}
			text = nil
		case '{':
			if starts = append(starts, len(keys)); len(starts) > maxDepth {
				return fmt.Errorf("objects are nested over %d deep", maxDepth)
			}
		case '}':
			if len(starts) == 0 {
				return nil
			}
			own := keys[starts[len(starts)-1]:]
			keys, starts = keys[:len(keys)-len(own)], starts[:len(starts)-1]
			slices.SortFunc(own, bytes.Compare)
			for j := 1; j < len(own); j++ {
				if bytes.Equal(own[j-1], own[j]) {
					return fmt.Errorf("the key %.80q appears twice; keep one", own[j])
				}
			}
		}
	}
	return nil
}

// spelling returns one form for all the ways to write a key.
func spelling(quoted []byte, caseless bool) []byte {
	key := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(key, '\\') >= 0 {
		var decoded string
		if json.Unmarshal(quoted, &decoded) == nil {
			key = []byte(decoded)
		}
	}
	if caseless && slices.ContainsFunc(key, func(c byte) bool { return c >= 'A' && c <= 'Z' || c >= 0x80 }) {
		return bytes.ToLower(bytes.ToUpper(key)) // the long s is lower case already
	}
	return key
}
