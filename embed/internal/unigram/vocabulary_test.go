package unigram

import (
	"slices"
	"testing"
)

func TestCutVocabulary(t *testing.T) {
	const before, after = `{"added_tokens": [{"content": "\"vocab\": ["}], "model": {"vocab" : [`, `], "type": "Unigram"}}`
	entries, rest, err := cutVocabulary(before + "[\"a]\",-1.5],\r\n\t[ \"\\\"\\u2581\\\\\" , -2e1\n ], [\"vocab\", 0] " + after)
	if want := []entry{{"a]", -1.5}, {`"▁\`, -20}, {"vocab", 0}}; err != nil || !slices.Equal(entries, want) || rest != before+after {
		t.Errorf("got %v and %s (%v)", entries, rest, err)
	}
	for _, pairs := range []string{`["a"]`, `["a" 1]`, `[1, 1]`, `["a", x]`, `["a", 1] ["b", 2]`, `["\x", 1]`, `["a", 1, 2]`} {
		if _, _, err := cutVocabulary(before + pairs + after); err == nil {
			t.Errorf("%s is accepted", pairs)
		}
	}
	for _, cut := range []string{``, `["a`, `["a\`, `["a", 1`, `["a", 1],`} {
		if _, _, err := cutVocabulary(before + cut); err == nil {
			t.Errorf("a file that ends in %s is accepted", cut)
		}
	}
}
