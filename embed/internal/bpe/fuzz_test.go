package bpe

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzEncode(f *testing.F) {
	data, err := os.ReadFile("../../../testdata/models/tiny-qwen3/tokenizer.json")
	if err != nil {
		f.Fatal(err)
	}
	tokenizer, err := Load(data)
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{"", "Don't  ask,\r\n\t42 times.", "e\u0301\u0323 한 中文 👩\u200d💻 ﬁ\u00a0▁", "<|endoftext|>\x00", "a\xff", strings.Repeat("ab", 200)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ids, err := tokenizer.Encode(text)
		if (err == nil) != utf8.ValidString(text) || slices.ContainsFunc(ids, func(id int32) bool { return id < 0 }) {
			t.Fatalf("got %v, %v", ids, err)
		}
		if longer, _ := tokenizer.Encode(text + " a"); err == nil && (len(longer) == 0 || slices.Equal(longer, ids)) {
			t.Errorf("a word after the text is lost: %v", longer)
		}
	})
}
