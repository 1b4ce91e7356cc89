//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
)

// history compares the shipped traits' versions on a git repository, each from an empty cache.
func history(ctx context.Context) error {
	if *repository == "" {
		return errors.New("name a git repository of skills with -repository")
	}
	folder, err := filepath.Abs(*work)
	if err != nil {
		return err
	}
	cache := filepath.Join(folder, "history-cache")
	table("`traitvec history`, seconds", "Version 1", "Version 2", "Ratio")
	for _, precision := range []string{"exact", "fast"} {
		var all []contender
		for _, version := range []string{"all@1", "all@2"} {
			all = append(all, func([]string) (sample, error) {
				s, err := script(ctx, "bench/measure.py", "env", "-C", *repository, "TRAITVEC_CACHE="+cache,
					filepath.Join(folder, "traitvec"), "history", "--trait", version, "--precision", precision)
				return s, errors.Join(err, os.RemoveAll(cache))
			})
		}
		s, err := race(make([][]string, 1), all...)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.1f | %.1f | %.2f× |\n", precision, s[0].Seconds, s[1].Seconds, s[1].Seconds/s[0].Seconds)
	}
	return nil
}

// A verdict is one trait's judgment of one edit.
type verdict struct {
	Score   float64
	Flagged bool
}

// verdicts counts the flags that fast precision changes. It times nothing, so it uses the usual cache.
func verdicts(ctx context.Context) error {
	judge := func(kernels, precision string) (all []verdict, _ error) {
		out, err := output(ctx, "env", "TRAITVEC_KERNELS="+kernels, inWork("traitvec"), "score", "--pairs", *edits, "--trait", "all", "--precision", precision, "--json")
		for lines := json.NewDecoder(bytes.NewReader(out)); err == nil && lines.More(); {
			all = append(all, verdict{})
			err = lines.Decode(&all[len(all)-1])
		}
		return all, err
	}
	exact, err := judge("", "exact")
	if err != nil {
		return err
	}
	table(fmt.Sprintf("%d verdicts of the four traits, fast", len(exact)), "Flagged", "Changed from exact", "Largest change of a score")
	for _, kernels := range []string{"the best", "avx512", "avx2"} {
		fast, err := judge(kernels, "fast")
		if err != nil {
			return err
		}
		flagged, changed, largest := 0, 0, 0.0
		for i, v := range fast {
			if v.Flagged {
				flagged++
			}
			if v.Flagged != exact[i].Flagged {
				changed++
			}
			largest = max(largest, math.Abs(v.Score-exact[i].Score))
		}
		fmt.Printf("| Kernels: %s | %d | %d | %.3f |\n", kernels, flagged, changed, largest)
	}
	return nil
}
