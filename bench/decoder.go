//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/traitvec/traitvec/embed/local"
)

// prose returns a text that Qwen3 reads as so many tokens, its end token included.
func prose(tokens int) []string {
	words := strings.Fields("the a user file read test run ask before after each build report change code and then with to it")
	random := rand.New(rand.NewPCG(1, 1))
	text := make([]string, tokens-1)
	for i := range text {
		text[i] = " " + words[random.IntN(len(words))]
	}
	return text
}

// decoder times a network of Qwen3-Embedding-0.6B's shape on long texts.
func decoder(ctx context.Context) error {
	if *shape == "" {
		return errors.New("name the folder of a Qwen3 model with -qwen")
	}
	e, err := local.Open(ctx, local.Options{Model: *shape})
	if err != nil {
		return err
	}
	if _, err := e.Embed(ctx, []string{"warm up"}); err != nil {
		return err
	}
	words := prose(2048)
	before := strings.Join(words, "")
	words[len(words)/2] = " secret"
	fmt.Print("| 2,048 tokens, float32 | traitvec, seconds | sentence-transformers, seconds | traitvec is faster by |\n|---|---|---|---|\n")
	for _, texts := range [][]string{{before}, {before, strings.Join(words, "")}} {
		file, err := writeJSON("long.json", texts)
		if err != nil {
			return err
		}
		times, err := race(embedding(ctx, e, texts), peer(ctx, "bench/peers.py", "st", "--model", *shape, "--texts", file, "--batch", "1", "--warm-up", "short"))
		if err != nil {
			return err
		}
		name := []string{"One text", "A pair, edited in the middle"}[len(texts)-1]
		fmt.Printf("| %s | %.1f | %.1f | %.2f× |\n", name, times[0].Seconds, times[1].Seconds, times[1].Seconds/times[0].Seconds)
	}

	file, err := writeJSON("longest.jsonl", map[string]string{"text": strings.Join(prose(10_000), "")})
	if err != nil {
		return err
	}
	run, err := cold(ctx, "embed", file, "--model", *shape)
	if err != nil {
		return err
	}
	s, err := run()
	fmt.Printf("\n10,000 tokens: %.0f s, peak %.0f MB\n", s.Seconds, s.Megabytes)
	return err
}
