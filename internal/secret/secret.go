// Package secret masks keys, tokens and passwords in text that is to be shown.
// It finds them by the rules of gitleaks.
package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

// minPiece is the length from which a part of a secret is masked by itself.
const minPiece = 8

// Mask replaces each secret in s by the name of its kind, as in "[masked github-pat]".
func Mask(s string) string { return replacer(find(s)).Replace(s) }

// A Masker masks quotations from some texts. It is not safe for concurrent use.
type Masker struct {
	known func() *strings.Replacer
	done  map[string]string
}

// In returns a Masker that also knows the secrets of whole texts, since a
// quotation may lack what gives one away, as a private key's middle lines do.
// The texts are searched when the first quotation is masked.
func In(texts ...string) Masker {
	return Masker{sync.OnceValue(func() *strings.Replacer {
		found := map[string]string{}
		for _, text := range texts {
			maps.Copy(found, find(text))
		}
		return replacer(found)
	}), map[string]string{}}
}

// Mask is like the function [Mask].
func (m Masker) Mask(s string) string {
	if _, ok := m.done[s]; !ok && s != "" {
		m.done[s] = Mask(m.known().Replace(s))
	}
	return m.done[s]
}

// MaskJSON masks the strings of compact JSON, but for the values of the fields to keep.
func (m Masker) MaskJSON(data []byte, keep ...string) (out []byte) {
	for kept := false; ; {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(out, data...)
		}
		end := start + 1
		for ; end < len(data)-1 && data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(data))
		quoted, isField := data[start:end], bytes.HasPrefix(data[end:], []byte(":"))
		var s string
		if !isField && (!kept || start != len(":")) && json.Unmarshal(quoted, &s) == nil && m.Mask(s) != s {
			quoted, _ = json.Marshal(m.Mask(s)) // a string always encodes
		}
		kept = isField && slices.Contains(keep, string(quoted[1:len(quoted)-1]))
		out, data = append(append(out, data[:start]...), quoted...), data[end:]
	}
}

// replacer masks the secrets, which map to their kinds, and each line of one that has several.
func replacer(secrets map[string]string) *strings.Replacer {
	pieces := maps.Clone(secrets)
	for s, kind := range secrets {
		for piece := range strings.FieldsSeq(strings.ReplaceAll(s, `\n`, "\n")) {
			if len(piece) >= minPiece && !strings.Contains(piece, "-----") {
				pieces[piece] = min(kind, cmp.Or(pieces[piece], kind))
			}
		}
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	for _, piece := range slices.SortedFunc(maps.Keys(pieces), longestFirst) {
		pairs = append(pairs, piece, "[masked "+pieces[piece]+"]")
	}
	return strings.NewReplacer(pairs...)
}
