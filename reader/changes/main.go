// Command changes prints a dataset as the reader sees it, for reader/train.py:
//
//	go run ./reader/changes DATASET
//
// Each line is one pair, with the passages that it changes. A dataset folder's
// background follows, as pairs that add each file.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/traitvec/traitvec/dataset"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: changes DATASET")
	}
	pairs, err := read(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	out := json.NewEncoder(os.Stdout)
	for _, p := range pairs {
		changes := dataset.Compare(dataset.PassagesInContext(p.Before), dataset.PassagesInContext(p.After))
		if err := out.Encode(map[string]any{"id": p.ID, "group": p.Group, "kind": p.Kind, "label": p.Label, "passages": append([]dataset.Passage{}, changes...)}); err != nil {
			log.Fatal(err)
		}
	}
}

// read takes a folder with its labels, and a lone file without.
func read(ctx context.Context, path string) ([]dataset.Pair, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return dataset.ReadPairs(ctx, path, dataset.Options{})
	}
	d, err := dataset.Load(ctx, path, dataset.Options{})
	if err != nil {
		return nil, err
	}
	for _, file := range d.Background {
		d.Pairs = append(d.Pairs, dataset.Pair{ID: file.Name, Group: file.Name, Kind: "background", After: file.Text})
	}
	return d.Pairs, nil
}
