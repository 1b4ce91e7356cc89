//go:build integration

package model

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

	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/internal/hub"
	"github.com/traitvec/traitvec/internal/reader"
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

// checkDigests compares the ids of lines with those of Hugging Face
// tokenizers, whose digests scripts/golden.py records under key.
func checkDigests(t *testing.T, key string, lines []string) {
	var golden struct {
		Lines  map[string]int
		SHA256 map[string]map[string]string
	}
	must(t, json.Unmarshal(read(t, root, "testdata/golden/token-digests.json"), &golden))
	if len(lines) != golden.Lines[key] || len(golden.SHA256) == 0 {
		t.Fatalf("%d lines, but the golden file has %d, for %d models", len(lines), golden.Lines[key], len(golden.SHA256))
	}
	for name, want := range golden.SHA256 {
		t.Run(name, func(t *testing.T) {
			repo, err := hub.Open(t.Context(), name, hub.Options{})
			must(t, err)
			path, err := repo.Fetch(t.Context(), "tokenizer.json")
			must(t, err)
			var r Reader
			kind := network.WordPiece
			if name == reader.Model {
				kind = network.Unigram
			}
			must(t, r.load(kind, read(t, path)))
			h := sha256.New()
			for _, line := range lines {
				ids, err := r.encode(line)
				must(t, err)
				h.Write(fmt.Appendln(nil, ids))
			}
			if got := fmt.Sprintf("%x", h.Sum(nil)); got != want[key] {
				t.Errorf("got digest %s, want %s", got, want[key])
			}
		})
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
	checkDigests(t, "runes", lines)
}

func TestEveryCorpusLine(t *testing.T) {
	corpus, err := filepath.Abs(root + "/../shared/corpus")
	must(t, err)
	if _, err := os.Stat(corpus); err != nil {
		t.Skip("../shared/corpus is absent")
	}
	texts := []string{history(t, filepath.Join(corpus, "superpowers.bundle"))}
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
	lines := slices.Sorted(strings.SplitSeq(strings.Join(texts, "\n"), "\n"))
	checkDigests(t, "corpus", slices.Compact(lines))
}

// history returns every version of every file in a Git bundle.
func history(t *testing.T, bundle string) string {
	clone := t.TempDir()
	git := func(stdin string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), "git", args...)
		cmd.Dir, cmd.Stdin = clone, strings.NewReader(stdin)
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	git("", "clone", "-q", "--bare", bundle, ".")
	var blobs strings.Builder
	for object := range strings.Lines(git("", "cat-file", "--batch-all-objects", "--batch-check")) {
		if id, _, ok := strings.Cut(object, " blob "); ok {
			blobs.WriteString(id + "\n")
		}
	}
	return git(blobs.String(), "cat-file", "--batch=")
}
