//go:build unix

package main

import (
	"context"
	"fmt"
	"os"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/traits"
)

const firstEmbedding = `import sys, sentence_transformers as st
st.SentenceTransformer(sys.argv[1], device="cpu").encode(["Ask before you read a private file."])`

// start times whole processes, on the model of the shipped traits' first version, with its files in the page cache.
func start(ctx context.Context) error {
	v, err := traits.Load("data-seeking@1")
	if err != nil {
		return err
	}
	e, err := local.Open(ctx, local.Options{Model: v.Embedder.Model, Revision: v.Embedder.Revision, Pooling: v.Embedder.Pooling, Instruction: v.Embedder.Instruction})
	if err != nil {
		return err
	}
	full, passages := inWork("full-cache"), 100_000 / *shrink
	defer func() { _ = os.RemoveAll(full) }() // it takes 3.7 GB
	filler := embed.Cached(noise(e.Identity()), embed.CacheOptions{Dir: full})
	for first := 0; first < passages; first += 5000 {
		if _, err := filler.Embed(ctx, numbered(first, min(first+5000, passages))); err != nil {
			return err
		}
	}
	score := func(cache string) contender {
		return func([]string) (sample, error) {
			return cold(ctx, cache, "score", "--trait", "all@1", "examples/edit/before.md", "examples/edit/after.md")
		}
	}
	// The timed peer is offline, so that the hub's latency is not charged to it.
	offline := func([]string) (sample, error) {
		return script(ctx, "bench/measure.py", "env", "HF_HUB_OFFLINE=1", *python, "-c", firstEmbedding, v.Embedder.Model)
	}
	if _, err := output(ctx, *python, "-c", firstEmbedding, v.Embedder.Model); err != nil {
		return err
	}
	if _, err := score(inWork("cache"))(nil); err != nil {
		return err
	}
	const turns = 3
	s, err := race(make([][]string, turns), score(inWork("cache")), score(full), offline)
	if err != nil {
		return err
	}
	table("From the start of the process", "Seconds", "Peak MB", "Faster than sentence-transformers by")
	for i, name := range []string{"`traitvec score --trait all@1`, one line", fmt.Sprintf("The same, with %d passages cached", passages), "sentence-transformers embeds a line"} {
		fmt.Printf("| %s | %.2f | %.0f | %.1f× |\n", name, s[i].Seconds/turns, s[i].Megabytes, s[2].Seconds/s[i].Seconds)
	}
	return nil
}
