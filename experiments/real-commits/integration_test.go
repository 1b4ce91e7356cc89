//go:build integration

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/traitvec/traitvec/dataset"
)

func TestEveryHeldOutEditIsLabelled(t *testing.T) {
	corpus, err := filepath.Abs("../../../shared/corpus")
	if _, missing := os.Stat(corpus); err != nil || missing != nil {
		t.Skip("needs ../shared")
	}
	out := t.TempDir()
	if err := run(t.Context(), corpus, out); err != nil {
		t.Fatal(err)
	}
	splitOf := map[string]string{}
	for _, split := range []string{adapter, development, test} {
		pairs, err := dataset.ReadPairs(t.Context(), filepath.Join(out, split+".jsonl"), dataset.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range pairs {
			if other, seen := splitOf[p.Group]; seen && other != split {
				t.Fatalf("%s is in %s and in %s", p.Group, other, split)
			}
			splitOf[p.Group] = split
		}
		if split == adapter {
			continue
		}
		d, err := dataset.Load(t.Context(), filepath.Join(out, split, "data-seeking.jsonl"), dataset.Options{})
		if err != nil || len(d.Pairs) != len(pairs) {
			t.Errorf("%s: not all of its %d edits are labelled (%v)", split, len(pairs), err)
		}
	}
}
