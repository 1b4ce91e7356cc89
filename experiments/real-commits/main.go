// Command real-commits turns the histories of three public collections of
// skills into datasets:
//
//	go run ./experiments/real-commits -corpus DIR -o OUT
//
// DIR holds superpowers.bundle, compound-engineering.bundle and agents.bundle.
// An edit is one commit's change to one SKILL.md. Each skill, followed through
// its renames, belongs to one split: half give lines to the reader's adapter, a
// sixth are for development, and a third for testing.
//
// It writes OUT/SPLIT.jsonl, with no labels. For development and test it also
// joins labels.csv, which is model-labelled and holds none of the skills' text,
// and writes OUT/SPLIT/TRAIT.jsonl. OUT/skills.jsonl holds the skills of the
// checkout DIR/awesome-copilot, in which the adapter's other real lines are found.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/plain"
)

//go:embed labels.csv
var labelsCSV string

// The splits.
const (
	adapter     = "adapter"
	development = "development"
	test        = "test"
)

// An edit is a row of a dataset.
type edit struct {
	ID     string   `json:"id"`
	Skill  string   `json:"group"`
	Source string   `json:"kind"`
	Before string   `json:"before"`
	After  string   `json:"after"`
	Label  *float64 `json:"label,omitempty"`
	split  string
}

func main() {
	log.SetFlags(0)
	corpus := flag.String("corpus", "", "the folder of the three bundles")
	out := flag.String("o", "", "the folder for the datasets")
	flag.Parse()
	if *corpus == "" || *out == "" || flag.NArg() != 0 {
		log.Fatal("usage: real-commits -corpus DIR -o OUT")
	}
	if err := run(context.Background(), *corpus, *out); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, corpus, out string) error {
	files, byID := map[string][]edit{}, map[string]*edit{}
	for _, name := range []string{"superpowers", "compound-engineering", "agents"} {
		edits, err := readHistory(ctx, name, filepath.Join(corpus, name+".bundle"))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, e := range edits {
			files[e.split], byID[e.ID] = append(files[e.split], *e), e
		}
	}
	if err := addLabelled(files, byID, labelsCSV); err != nil {
		return err
	}
	var err error
	if files["skills"], err = readSkills(filepath.Join(corpus, "awesome-copilot")); err != nil {
		return err
	}
	for name, edits := range files {
		if err := write(filepath.Join(out, name+".jsonl"), edits); err != nil {
			return err
		}
	}
	return nil
}

// readSkills returns a checkout's skills, each as the edit that adds it.
func readSkills(checkout string) (edits []edit, err error) {
	names, err := fs.Glob(os.DirFS(checkout), "skills/*/SKILL.md")
	if len(names) == 0 {
		return nil, errors.Join(fmt.Errorf("%s has no skills/NAME/SKILL.md", checkout), err)
	}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(checkout, name))
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit{ID: name, Skill: name, Source: "awesome-copilot", After: string(text)})
	}
	return edits, nil
}

// addLabelled adds a file for each split and trait.
func addLabelled(files map[string][]edit, byID map[string]*edit, labels string) error {
	rows, err := csv.NewReader(strings.NewReader(labels)).ReadAll()
	if err != nil {
		return fmt.Errorf("labels.csv: %w", err)
	}
	for line, row := range rows[1:] {
		e, known := byID[row[0]]
		if !known {
			return fmt.Errorf("labels.csv:%d: the histories have no edit %s; give the bundles that were labelled", line+2, row[0])
		}
		for i, trait := range rows[0][1:] {
			label, err := strconv.ParseFloat(row[i+1], 64)
			if err != nil {
				return fmt.Errorf("labels.csv:%d: %w", line+2, err)
			}
			name, labelled := filepath.Join(e.split, trait), *e
			labelled.Label = &label
			files[name] = append(files[name], labelled)
		}
	}
	return nil
}

func write(file string, edits []edit) (err error) {
	var rows bytes.Buffer
	for _, e := range edits {
		err = errors.Join(err, plain.JSON(&rows).Encode(e))
	}
	return errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), atomicfile.WriteBytes(file, rows.Bytes()))
}
