//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
)

const encoderModel = "sentence-transformers/all-mpnet-base-v2"

// encoder compares start-up, then throughput on the lines that real edits changed.
func encoder(ctx context.Context) error {
	if *edits == "" {
		return errors.New("name a pairs file with -edits")
	}
	pairs, err := dataset.ReadPairs(ctx, *edits, dataset.Options{})
	if err != nil {
		return err
	}
	var texts []string
	for _, p := range pairs {
		texts = append(texts, changedLines(p)...)
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	file, err := writeJSON("texts.json", texts)
	if err != nil {
		return err
	}
	// The peers run offline, so that the hub's latency is not charged to them.
	if _, _, err := process(exec.CommandContext(ctx, *python, "bench/peers.py", "first", "--model", encoderModel)); err != nil {
		return err
	}
	score, err := cold(ctx, "score", "examples/edit/before.md", "examples/edit/after.md")
	if err != nil {
		return err
	}
	if _, err := score(); err != nil {
		return err
	}
	starts, err := race(score, peer(ctx, "bench/peers.py", "first", "--model", encoderModel))
	if err != nil {
		return err
	}

	e, err := local.Open(ctx, local.Options{Model: encoderModel})
	if err != nil {
		return err
	}
	if _, err := e.Embed(ctx, []string{"warm up"}); err != nil {
		return err
	}
	rates, err := race(embedding(ctx, e, texts),
		peer(ctx, "bench/peers.py", "st", "--model", encoderModel, "--texts", file),
		peer(ctx, "bench/peers.py", "onnx", "--model", encoderModel, "--texts", file, "--work", *work))
	if err != nil {
		return err
	}
	fmt.Printf("| %d lines, %.0f tokens, float32 | Tokens/s | traitvec is faster by |\n|---|---|---|\n", len(texts), rates[0].Tokens)
	rate := func(i int) float64 { return rates[i].Tokens / rates[i].Seconds }
	for i, name := range []string{"traitvec", "sentence-transformers", "ONNX Runtime"} {
		fmt.Printf("| %s | %.0f | %.2f× |\n", name, rate(i), rate(0)/rate(i))
	}
	fmt.Print("\n| From the start of the process | Seconds | Peak MB | traitvec is faster by |\n|---|---|---|---|\n")
	for i, name := range []string{"traitvec scores a one-line edit", "sentence-transformers embeds a line"} {
		fmt.Printf("| %s | %.2f | %.0f | %.1f× |\n", name, starts[i].Seconds, starts[i].Megabytes, starts[i].Seconds/starts[0].Seconds)
	}
	return nil
}

// changedLines compares the two sides as multisets of lines.
func changedLines(p dataset.Pair) []string {
	var order, changed []string
	balance := map[string]int{}
	for side, text := range []string{p.Before, p.After} {
		for line := range strings.Lines(text) {
			if line = strings.Join(strings.Fields(line), " "); line != "" {
				balance[line], order = balance[line]+2*side-1, append(order, line)
			}
		}
	}
	for _, line := range order {
		for range max(balance[line], -balance[line]) {
			changed = append(changed, line)
		}
		delete(balance, line)
	}
	return changed
}

func embedding(ctx context.Context, e embed.Embedder, texts []string) contender {
	return func() (sample, error) {
		start := time.Now()
		out, err := e.Embed(ctx, texts)
		s := sample{Seconds: time.Since(start).Seconds()}
		for _, embedding := range out {
			s.Tokens += float64(embedding.Tokens)
		}
		return s, err
	}
}
