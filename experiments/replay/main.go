// Command replay asks the gate about every commit of some repositories, and counts those that it would have blocked:
//
//	go run ./experiments/replay -traitvec ./traitvec -findings findings.jsonl REPOSITORY... [-- FLAG...]
//
// A repository is a folder or a bundle. Each commit of its first-parent history but the first is checked
// out in a temporary clone, and judged by `traitvec check --base PARENT` with the flags. The counts are
// printed as a table in Markdown. -sample N takes the N commits of each whose IDs sort first.
// docs/gate.md has that of three public collections of skills.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/plain"
)

func main() {
	log.SetFlags(0)
	program := flag.String("traitvec", "traitvec", "the program to run")
	findings := flag.String("findings", "", "a file for every finding and note, as JSON Lines")
	sample := flag.Int("sample", math.MaxInt, "the most commits to take of each repository")
	flag.Parse()
	sources, flags := flag.Args(), []string(nil)
	if i := slices.Index(sources, "--"); i >= 0 {
		sources, flags = sources[:i], sources[i+1:]
	}
	if len(sources) == 0 || *sample < 1 {
		log.Fatal("usage: replay [-traitvec PROGRAM] [-sample N] [-findings FILE] REPOSITORY... [-- FLAG...]")
	}
	if err := run(*program, flags, sources, *sample, *findings); err != nil {
		log.Fatal(err)
	}
}

func run(program string, flags, sources []string, sample int, findingsFile string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if program, err = exec.LookPath(program); err != nil {
		return err
	}
	if program, err = filepath.Abs(program); err != nil {
		return err
	}
	var histories []history
	for _, source := range sources {
		h, err := replay(ctx, source, sample, append([]string{program, "check", "--json"}, flags...))
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		histories = append(histories, h)
	}
	if fmt.Print(table(histories)); findingsFile == "" {
		return nil
	}
	return atomicfile.Write(findingsFile, func(w io.Writer) error {
		out := plain.JSON(w)
		for _, h := range histories {
			for _, c := range h.commits {
				for _, f := range c.findings {
					if err := out.Encode(f); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

// replay runs the command line check on each commit.
func replay(ctx context.Context, source string, sample int, check []string) (h history, err error) {
	h.name = strings.TrimSuffix(filepath.Base(source), ".bundle")
	clone, err := os.MkdirTemp("", "replay-")
	if err != nil {
		return h, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(clone)) }()
	if _, err := output(ctx, ".", "git", "clone", "--quiet", "--", source, clone); err != nil {
		return h, err
	}
	listed, err := output(ctx, clone, "git", "rev-list", "--first-parent", "--reverse", "HEAD")
	if err != nil {
		return h, err
	}
	ids, parents := strings.Fields(string(listed)), map[string]string{}
	for i := 1; i < len(ids); i++ {
		parents[ids[i]] = ids[i-1]
	}
	ids = slices.Sorted(maps.Keys(parents))[:min(sample, len(parents))] // an ID is a hash, so this is as good as a draw
	for i, id := range ids {
		if _, err := output(ctx, clone, "git", "checkout", "--quiet", "--force", "--detach", id); err != nil {
			return h, err
		}
		rows, err := output(ctx, clone, slices.Concat(check, []string{"--base", parents[id]})...)
		exit, exited := errors.AsType[*exec.ExitError](err)
		blocked := exited && exit.ExitCode() == 1
		if err != nil && !blocked {
			return h, fmt.Errorf("at %s: %w", id, err)
		}
		c, err := readCommit(h.name, id, blocked, rows)
		if err != nil {
			return h, fmt.Errorf("at %s: %w", id, err)
		}
		if h.commits = append(h.commits, c); (i+1)%50 == 0 {
			log.Printf("%s: %d of %d commits", h.name, i+1, len(ids))
		}
	}
	return h, nil
}

func output(ctx context.Context, dir string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(args[0]), args[1], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, err
}
