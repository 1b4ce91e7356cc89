// Package secret masks keys, tokens and passwords in text that is to be shown.
// It finds them by the rules of gitleaks.
package secret

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// minPiece is the length from which a part of a secret is masked by itself.
const minPiece = 8

// Mask replaces each secret in s by the name of its kind, as in "[masked github-pat]".
func Mask(s string) string { return replacer(find(s)).Replace(s) }

// A Masker masks quotations from some texts.
type Masker struct{ known func() *strings.Replacer }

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
	})}
}

// Mask is like the function [Mask].
func (m Masker) Mask(s string) string { return Mask(m.known().Replace(s)) }

var jsonString = regexp.MustCompile(`("\w+":)?"(?:[^"\\]|\\.)*"`)

// MaskJSON masks the strings of compact JSON, but for the values of the fields to keep.
func (m Masker) MaskJSON(data []byte, keep ...string) []byte {
	return jsonString.ReplaceAllFunc(data, func(match []byte) []byte {
		field := string(jsonString.FindSubmatch(match)[1])
		var s string
		if slices.Contains(keep, strings.Trim(field, `":`)) || json.Unmarshal(match[len(field):], &s) != nil {
			return match
		}
		masked := m.Mask(s)
		if masked == s {
			return match
		}
		quoted, _ := json.Marshal(masked) // a string always encodes
		return append([]byte(field), quoted...)
	})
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
