// Command labelling measures the loop from a claim to a calibrated gate, for two traits on two real histories:
//
//	go run ./experiments/labelling -corpus DIR -o OUT
//
// DIR holds superpowers.bundle and compound-engineering.bundle, and OUT must not exist.
// It runs the traitvec on PATH as a user would, and prints the tables of docs/labelling.md.
//
// Each history is cut in two by time. The pool is 300 changes that mine draws from each older half.
// The test is 700 from the newer halves, those whose ids have the lowest SHA-256: 250 and 450.
// labels.csv names them all, holds none of their text, and is model-labelled.
package main

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed labels.csv */trait.yaml
var files embed.FS

var traits = []string{"verifying", "falling-back"}

// A history's older half ends with the commit cut.
type history struct{ name, cut string }

var histories = []history{
	{"superpowers", "83cb6df6e72cab44e0041cd80cf53e41c4b04c8b"},
	{"compound-engineering", "474b550a6165639c4925cb526798a06c4a8dad5a"},
}

// A study runs commands in its folder.
type study struct{ dir string }

func main() {
	log.SetFlags(0)
	corpus := flag.String("corpus", "", "the folder of the bundles")
	out := flag.String("o", "", "the folder to work in")
	flag.Parse()
	if *corpus == "" || *out == "" || flag.NArg() != 0 {
		log.Fatal("usage: labelling -corpus DIR -o OUT")
	}
	if err := (study{*out}).run(context.Background(), *corpus); err != nil {
		log.Fatal(err)
	}
}

func (s study) run(ctx context.Context, corpus string) error {
	pool, test, err := s.mine(ctx, corpus)
	if err != nil {
		return err
	}
	for _, trait := range traits {
		vector, err := s.quality(ctx, trait, pool, test)
		if err != nil {
			return err
		}
		for _, h := range histories {
			if err := s.falseAlarms(ctx, h, vector); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s study) path(name string) string { return filepath.Join(s.dir, name) }

func (s study) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "TRAITVEC_PRECISION=fast")
	return cmd
}

func (s study) output(ctx context.Context, name string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := s.command(ctx, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

// traitvec returns the objects that a command prints.
func traitvec[T any](ctx context.Context, s study, args ...string) ([]T, error) {
	out, err := s.output(ctx, "traitvec", slices.Concat(args, []string{"--json"})...)
	if err != nil {
		return nil, err
	}
	return decode[T](out)
}

func decode[T any](lines []byte) (values []T, _ error) {
	for line := range bytes.Lines(lines) {
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
