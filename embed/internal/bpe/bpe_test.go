package bpe

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const root = "../../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

type object = map[string]any

// tiny returns the tiny model's tokenizer.json, compact, after edit has changed its model.
func tiny(t *testing.T, edit func(model object)) []byte {
	t.Helper()
	var file object
	must(t, json.Unmarshal(read(t, root, "testdata/models/tiny-qwen3/tokenizer.json"), &file))
	edit(file["model"].(object))
	data, err := json.Marshal(file)
	must(t, err)
	return data
}

func unchanged(object) {}

func TestReferenceIDs(t *testing.T) {
	var golden struct {
		Cases []struct {
			Text string
			IDs  []int32
		}
	}
	must(t, json.Unmarshal(read(t, root, "testdata/golden/tiny-qwen3.json"), &golden))
	if len(golden.Cases) == 0 {
		t.Fatal("the golden file has no cases")
	}
	for name, edit := range map[string]func(object){
		"merges as pairs": unchanged,
		"merges as strings": func(model object) {
			merges := model["merges"].([]any)
			for i, entry := range merges {
				merges[i] = entry.([]any)[0].(string) + " " + entry.([]any)[1].(string)
			}
		},
	} {
		tok, err := Load(tiny(t, edit))
		must(t, err)
		var all sync.WaitGroup
		for _, c := range golden.Cases {
			all.Go(func() {
				ids, err := tok.Encode(c.Text)
				if got := append(ids, tok.End()); err != nil || !slices.Equal(got, c.IDs) {
					t.Errorf("%s: %q: got %v, %v; want %v", name, c.Text, got, err, c.IDs)
				}
			})
		}
		all.Wait()
	}
}

func TestWords(t *testing.T) {
	for _, want := range [][]string{
		{"we", "'LL", "be", " '", "s"},
		{"a", "  ", " b", "   "},
		{"a", " ", " ", "1", "2"},
		{"a", " \r\n \n", " ", "\tb"},
		{"a", "\u00a0", "\u3000", "!?\n\n", "\u0085b"},
	} {
		if got := slices.Collect(words(strings.Join(want, ""))); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNFC(t *testing.T) {
	marks := strings.Repeat("\u0301", 40)
	for text, want := range map[string]string{
		"cafe\u0301 \u212b":    "caf\u00e9 \u00c5",
		"\u1112\u1161\u11ab":   "\ud55c",
		"\u00ea\u0323":         "\u1ec7",
		"\u0958":               "\u0915\u093c",
		"a\u0305\u0301":        "a\u0305\u0301",
		"a" + marks + "\u0323": "\u1ea1" + marks,
		"a\u1df9\u0301":        "a\u1df9\u0301", // a mark from Unicode 10
	} {
		if got := nfc(text); got != want {
			t.Errorf("%+q: got %+q, want %+q", text, got, want)
		}
	}
}

// A quadratic merge would not finish. Equal ranks merge from the left.
func TestHugeWord(t *testing.T) {
	const pairID, quadID, quads = 5000, 5001, 500_000
	tok, err := Load(tiny(t, func(model object) {
		vocab := model["vocab"].(object)
		vocab["qq"], vocab["qqqq"] = pairID, quadID
		model["merges"] = []string{"q q", "qq qq"}
	}))
	must(t, err)
	got, err := tok.Encode(strings.Repeat("q", 4*quads+3))
	must(t, err)
	if want := append(slices.Repeat([]int32{quadID}, quads), pairID, tok.byteIDs['q']); !slices.Equal(got, want) {
		t.Errorf("got %d ids, want %d that end in %v", len(got), len(want), want[quads-1:])
	}
}

func TestInvalidText(t *testing.T) {
	tok, err := Load(tiny(t, unchanged))
	must(t, err)
	if _, err := tok.Encode("caf\xe9"); err == nil || !strings.Contains(err.Error(), "UTF-8") {
		t.Errorf("got %v, want an error about UTF-8", err)
	}
}

func TestLoadRefuses(t *testing.T) {
	good := string(tiny(t, unchanged))
	for _, c := range []struct{ old, new, want string }{
		{good, good[:100], "unexpected end"},
		{good, `{"model":{"type":"Unigram","vocab":[["a",0]]}}`, `"Unigram", not BPE`},
		{`"NFC"`, `"NFKC"`, `normalizer is "NFKC"`},
		{`|\\p{N}|`, `|\\p{N}{1,3}|`, "split words"},
		{`"Isolated"`, `"Removed"`, "split words"},
		{`"use_regex":false`, `"use_regex":true`, "split words"},
		{`"ignore_merges":false`, `"ignore_merges":true`, "ignore_merges"},
		{`"lstrip":false`, `"lstrip":true`, "lstrip"},
		{`"TemplateProcessing"`, `"ByteLevel"`, "one token after the text"},
		{`"added_tokens"`, `"other"`, "no added tokens"},
		{`"vocab":{"!":0`, `"vocab":{"!":-1`, "impossible id"},
		{`"vocab":{"!":0,`, `"vocab":{`, "byte 0x21"},
		{`"merges":[`, `"merges":[["a"],`, "merge 1,"},
		{`"merges":[`, `"merges":["! ?",`, "merge 1,"},
	} {
		_, err := Load([]byte(strings.ReplaceAll(good, c.old, c.new)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40s: got %v, want an error with %q", c.new, err, c.want)
		}
	}
}
