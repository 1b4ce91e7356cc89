package wordpiece

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

const sample = `{
"truncation": {"max_length": 2},
"added_tokens": [
  {"id": 1, "content": "<s>"}, {"id": 2, "content": "</s>"}, {"id": 14, "content": "<s>>"},
  {"id": 3, "content": "<Unk>", "normalized": true}],
"normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "strip_accents": null, "lowercase": true},
"pre_tokenizer": {"type": "BertPreTokenizer"},
"post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 1], "sep": ["</s>", 2]},
"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 8,
  "vocab": {"[UNK]": 0, "<s>": 1, "</s>": 2, "<Unk>": 3, "cafe": 4, "##s": 5, "s": 6, "<": 7, ">": 8, "中": 9, "Café": 10, "$": 11, "—": 12, "café": 13}}}`

// edited loads the sample after replacing old by repl.
func edited(old, repl string) (*Tokenizer, error) {
	return Load([]byte(strings.Replace(sample, old, repl, 1)))
}

func TestEncode(t *testing.T) {
	for _, c := range []struct {
		name, old, repl, text string
		want                  []int32
	}{
		{name: "empty"},
		{name: "pieces", text: "cafes\u00a0s\ts", want: []int32{4, 5, 6, 6}},
		{name: "accents", text: "CAFÉ cafe\u0301", want: []int32{4, 4}},
		{name: "punctuation", text: "s$s—s", want: []int32{6, 11, 6, 12, 6}},
		{name: "ideographs", text: "s中文s", want: []int32{6, 9, 0, 6}},
		{name: "invisible", text: "c\u200ba\x00f\U000E0041e\v\ufffds", want: []int32{4, 5}},
		{name: "unknown rune spoils its word", text: "cafe🙂 s", want: []int32{0, 6}},
		{name: "overlong word", text: "sssssssss", want: []int32{0}},
		{name: "added tokens", text: "s<s></s>s<S>", want: []int32{6, 1, 2, 6, 7, 6, 8}},
		{name: "longest added token", text: "<s>>", want: []int32{14}},
		{name: "normalized added token", text: "s<ÚNK>", want: []int32{6, 3}},
		{name: "cased", old: `"lowercase": true`, repl: `"lowercase": false`, text: "Café", want: []int32{10}},
		{name: "accents kept", old: "null", repl: "false", text: "CAFÉ", want: []int32{13}},
		{name: "untyped model", old: `"type": "WordPiece",`, text: "cafe", want: []int32{4}},
	} {
		t.Run(c.name, func(t *testing.T) {
			tok, err := edited(c.old, c.repl)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := tok.Encode(c.text); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("Encode(%q) = %v, %v; want %v", c.text, got, err, c.want)
			}
		})
	}
}

func TestEncodeLongLineConcurrently(t *testing.T) {
	tok, err := Load([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	const n = 1 << 12
	text, want := strings.Repeat("Cafés 中<s>$—", n), slices.Repeat([]int32{4, 5, 9, 1, 11, 12}, n)
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			if got, err := tok.Encode(text); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %d ids, %v; want %d", len(got), err, len(want))
			}
		})
	}
	wg.Wait()
}

func TestLongWordSearchAgreesWithModel(t *testing.T) {
	tok, err := edited(`8,
  "vocab": {`, `100, "vocab": {"##ss": 20, "##é": 21, "##ésss": 22, "é": 23, "##cafe": 24,`)
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`(s|é|cafe){1,20}(è|x|s)?`).Draw(t, "word")
		tokens, err := tok.model.Tokenize(word)
		want := []int32{7}
		for _, token := range tokens {
			want = append(want, int32(token.Id))
		}
		if got := tok.appendLongWord([]int32{7}, word); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, want %v, %v", got, want, err)
		}
	})
}

func TestEncodeRefusesInvalidUTF8(t *testing.T) {
	tok, err := Load([]byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := tok.Encode("caf\xe9"); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("got %v", err)
	}
}

func TestSpecials(t *testing.T) {
	const pairs = `"cls": ["<s>", 1], "sep": ["</s>", 2]`
	const template = `"single": [{"SpecialToken": {"id": "a"}}, {"Sequence": {"id": "A"}}, {"SpecialToken": {"id": "b"}}],
		"special_tokens": {"a": {"ids": [1]}, "b": {"ids": [2]}}`
	for _, form := range []string{pairs, template} {
		tok, err := edited(pairs, form)
		if err != nil {
			t.Fatal(err)
		}
		if first, last := tok.Specials(); first != 1 || last != 2 {
			t.Errorf("%s: got %d, %d", form, first, last)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	for _, c := range []struct{ old, repl, want string }{
		{sample, "<html>", "invalid character"},
		{sample, `{"model": {"type": "Unigram", "vocab": [["a", -1.5]]}}`, `"Unigram", not WordPiece`},
		{sample, `{"model": {"vocab": {"a": 0}, "merges": []}}`, "not WordPiece"},
		{`"WordPiece"`, `"BPE"`, `"BPE", not WordPiece`},
		{"BertNormalizer", "NFKC", `normalizer is "NFKC"`},
		{"BertPreTokenizer", "Metaspace", `pre-tokenizer is "Metaspace"`},
		{`"[UNK]": 0,`, "", "unknown token"},
		{`"cafe": 4`, `"cafe": -4`, "impossible id"},
		{`"cafe": 4`, `"cafe": "4"`, "cannot unmarshal"},
		{`"cls"`, `"other"`, "post-processor"},
		{`"normalized"`, `"single_word"`, "single_word"},
		{`"<s>>"`, `""`, "empty"},
	} {
		if _, err := edited(c.old, c.repl); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.repl, err, c.want)
		}
	}
}
