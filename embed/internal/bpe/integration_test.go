//go:build integration

package bpe

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
)

// qwen loads the real vocabulary.
func qwen(t *testing.T) *Tokenizer {
	folder := os.Getenv("TRAITVEC_TEST_DATA")
	if folder == "" {
		t.Fatal("TRAITVEC_TEST_DATA is not set; see scripts/qwen_model.py")
	}
	tok, err := Load(read(t, folder, "qwen3-shape/tokenizer.json"))
	must(t, err)
	return tok
}

func TestPublishedIDs(t *testing.T) {
	tok := qwen(t)
	for text, want := range map[string][]int32{
		"test again": {1944, 1549, 151643},
		"!#012":      {0, 2, 15, 16, 17, 151643},
	} {
		ids, err := tok.Encode(text)
		must(t, err)
		if got := append(ids, tok.End()); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

// checkDigest compares the ids of texts with those of Hugging Face
// tokenizers, whose digest scripts/golden_qwen.py records under key.
func checkDigest(t *testing.T, key string, texts []string) {
	var golden struct {
		Texts  map[string]int
		SHA256 map[string]string
	}
	must(t, json.Unmarshal(read(t, root, "testdata/golden/qwen-token-digests.json"), &golden))
	if len(texts) != golden.Texts[key] {
		t.Fatalf("%d texts, but the golden file has %d", len(texts), golden.Texts[key])
	}
	tok, h := qwen(t), sha256.New()
	for _, text := range texts {
		ids, err := tok.Encode(text)
		must(t, err)
		h.Write(fmt.Appendln(nil, ids))
	}
	if got := fmt.Sprintf("%x", h.Sum(nil)); got != golden.SHA256[key] {
		t.Errorf("got digest %s, want %s", got, golden.SHA256[key])
	}
}

func TestEveryRune(t *testing.T) {
	var lines []string
	for start := rune(0); start < unicode.MaxRune; start += 256 {
		if utf16.IsSurrogate(start) {
			continue
		}
		var words []string
		for r := start; r < start+256; r++ {
			words = append(words, "a"+string(r)+"b")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	checkDigest(t, "runes", lines)
}

func TestEveryCorpusFile(t *testing.T) {
	corpus, err := filepath.Abs(root + "/../shared/corpus")
	must(t, err)
	if _, err := os.Stat(corpus); err != nil {
		t.Skip("../shared/corpus is absent")
	}
	texts := history(t, filepath.Join(corpus, "superpowers.bundle"))
	skills, err := filepath.Glob(filepath.Join(corpus, "*/skills/*/SKILL.md"))
	must(t, err)
	for _, path := range skills {
		texts = append(texts, string(read(t, path)))
	}
	for row := range bytes.Lines(read(t, corpus, "real-edits/awesome-copilot.jsonl")) {
		var edit struct{ Before, After string }
		must(t, json.Unmarshal(row, &edit))
		texts = append(texts, edit.Before, edit.After)
	}
	slices.Sort(texts)
	checkDigest(t, "corpus", slices.Compact(texts))
}

// history returns every version of every file in a Git bundle.
func history(t *testing.T, bundle string) []string {
	clone := t.TempDir()
	git := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir = clone
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	git("clone", "-q", "--bare", bundle, ".")
	var files []string
	for object := range strings.Lines(git("cat-file", "--batch-all-objects", "--batch-check")) {
		if id, _, ok := strings.Cut(object, " blob "); ok {
			files = append(files, git("cat-file", "blob", id))
		}
	}
	return files
}
