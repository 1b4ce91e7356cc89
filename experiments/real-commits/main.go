// Command real-commits builds two datasets from real edits to public skills:
//
//	go run ./experiments/real-commits -superpowers CLONE -copilot FILE.jsonl -o DIR
//
// It joins labels.csv, which holds none of the skills' text, with the texts and
// writes DIR/development.jsonl and DIR/test.jsonl.
//
// The edits are model-labelled for the trait data-seeking, from their changed
// lines. They come from two sources:
//
//   - awesome-copilot: the rows of FILE.jsonl, by id. All are for development.
//   - superpowers: every modification of a SKILL.md, with or without a rename,
//     in the first-parent history of CLONE, by COMMIT:PATH. A skill is named
//     after its folder, following renames. The skills are sorted by number of
//     edits, most first, then by name, and dealt in turn to development and test.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/dataset"
)

//go:embed labels.csv
var labelsCSV string

const (
	header      = "source,id,skill,split,label"
	copilot     = "awesome-copilot"
	superpowers = "superpowers"
)

var splits = []string{"development", "test"}

// An edit is a row of labels.csv and, once it has its texts, of a dataset.
type edit struct {
	ID     string  `json:"id"`
	Skill  string  `json:"group"`
	Source string  `json:"kind"`
	Before string  `json:"before"`
	After  string  `json:"after"`
	Label  float64 `json:"label"`
	split  string
}

func main() {
	log.SetFlags(0)
	clone := flag.String("superpowers", "", "a clone of the superpowers history")
	pairs := flag.String("copilot", "", "the pairs file of awesome-copilot edits")
	out := flag.String("o", "", "the folder for development.jsonl and test.jsonl")
	flag.Parse()
	if *clone == "" || *pairs == "" || *out == "" || flag.NArg() != 0 {
		log.Fatal("usage: real-commits -superpowers CLONE -copilot FILE.jsonl -o DIR")
	}
	if err := run(context.Background(), labelsCSV, *clone, *pairs, *out); err != nil {
		log.Fatal(err)
	}
}

// run writes nothing unless it finds the texts of every labelled edit.
func run(ctx context.Context, labels, clone, pairsFile, out string) error {
	edits, err := parseLabels(labels)
	if err != nil {
		return err
	}
	if err := addCopilotTexts(ctx, edits, pairsFile); err != nil {
		return err
	}
	for _, e := range edits {
		if e.Source != superpowers {
			continue
		}
		if e.Before, e.After, err = commitTexts(ctx, clone, e.ID); err != nil {
			return fmt.Errorf("%s: edit %s: %w; give a full clone of the labelled history", clone, e.ID, err)
		}
	}
	return write(edits, out)
}

func parseLabels(text string) ([]*edit, error) {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("labels.csv: %w", err)
	}
	if len(rows) == 0 || !slices.Equal(rows[0], strings.Split(header, ",")) {
		return nil, fmt.Errorf("labels.csv:1: the header must be %s", header)
	}
	var edits []*edit
	seen := map[string]bool{}
	for i, row := range rows[1:] {
		e := &edit{Source: row[0], ID: row[1], Skill: row[2], split: row[3]}
		e.Label, err = strconv.ParseFloat(row[4], 64)
		switch inRange := e.Label >= -1 && e.Label <= 1; {
		case err != nil || !inRange:
			err = fmt.Errorf("label %q must be a number from -1 to 1", row[4])
		case e.Source != copilot && e.Source != superpowers:
			err = fmt.Errorf("source %q must be %s or %s", e.Source, copilot, superpowers)
		case !slices.Contains(splits, e.split):
			err = fmt.Errorf("split %q must be %s", e.split, strings.Join(splits, " or "))
		case e.ID == "" || e.Skill == "":
			err = errors.New("id and skill must be filled in")
		case seen[e.ID]:
			err = fmt.Errorf("id %q is labelled twice; keep one row", e.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("labels.csv:%d: %w", i+2, err)
		}
		seen[e.ID] = true
		edits = append(edits, e)
	}
	return edits, nil
}

// addCopilotTexts needs the file's ids to be exactly the labelled ones.
func addCopilotTexts(ctx context.Context, edits []*edit, path string) error {
	pairs, err := dataset.ReadPairs(ctx, path, dataset.Options{})
	if err != nil {
		return err
	}
	unused := map[string]dataset.Pair{}
	for _, p := range pairs {
		unused[p.ID] = p
	}
	for _, e := range edits {
		if e.Source != copilot {
			continue
		}
		p, ok := unused[e.ID]
		if !ok {
			return fmt.Errorf("%s: no edit %q; give the file that was labelled", path, e.ID)
		}
		e.Before, e.After = p.Before, p.After
		delete(unused, e.ID)
	}
	if len(unused) > 0 {
		return fmt.Errorf("%s: no label for %q; add rows to labels.csv", path, slices.Sorted(maps.Keys(unused)))
	}
	return nil
}

// commitTexts returns the file COMMIT:PATH as it is in the commit's first
// parent, under its old name if the commit renames it, and in the commit.
func commitTexts(ctx context.Context, clone, id string) (before, after string, err error) {
	commit, path, _ := strings.Cut(id, ":")
	changes, err := git(ctx, clone, "diff-tree", "-r", "-z", "--find-renames", "--name-status", "--diff-filter=MR", commit+"^", commit, "--")
	if err != nil {
		return "", "", err
	}
	// A change is the fields "M", PATH or "R" and a score, OLD, NEW.
	for fields := strings.Split(changes, "\x00"); len(fields) > 2; {
		last := 1
		if strings.HasPrefix(fields[0], "R") {
			last = 2
		}
		if fields[last] == path {
			if before, err = git(ctx, clone, "show", commit+"^:"+fields[1]); err != nil {
				return "", "", err
			}
			after, err = git(ctx, clone, "show", id)
			return before, after, err
		}
		fields = fields[last+1:]
	}
	return "", "", errors.New("the commit does not modify that file")
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

func write(edits []*edit, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, split := range splits {
		var rows bytes.Buffer
		for _, e := range edits {
			if e.split != split {
				continue
			}
			if err := json.NewEncoder(&rows).Encode(e); err != nil {
				return err
			}
		}
		if err := os.WriteFile(filepath.Join(dir, split+".jsonl"), rows.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
