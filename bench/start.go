//go:build unix

package main

import (
	"context"
	"fmt"
	"os"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/traits"
)

// firstAnswer leaves out the adapter, which would only add to the peer's time.
const firstAnswer = `import sys, torch, transformers as t
pair = t.AutoTokenizer.from_pretrained(sys.argv[1])("Ask before you read a private file.", sys.argv[2], return_tensors="pt")
with torch.inference_mode(): t.AutoModelForSequenceClassification.from_pretrained(sys.argv[1])(**pair)`

// start times whole processes, on the shipped traits, with the models' files in the page cache.
func start(ctx context.Context) error {
	v, err := traits.Load("data-seeking@2")
	if err != nil {
		return err
	}
	e, err := local.Open(ctx, local.Options{Model: v.Embedder.Model, Revision: v.Embedder.Revision, Pooling: v.Embedder.Pooling, Instruction: v.Embedder.Instruction})
	if err != nil {
		return err
	}
	full, passages := inWork("full-cache"), 100_000 / *shrink
	defer func() { _ = os.RemoveAll(full) }()
	filler := embed.Cached(noise(e.Identity()), embed.CacheOptions{Dir: full})
	for first := 0; first < passages; first += 5000 {
		if _, err := filler.Embed(ctx, numbered(first, min(first+5000, passages))); err != nil {
			return err
		}
	}
	score := func(cache string, args ...string) contender {
		return func([]string) (sample, error) {
			return cold(ctx, cache, append([]string{"score", "examples/edit/before.md", "examples/edit/after.md", "--trait"}, args...)...)
		}
	}
	// The timed peer is offline, so that the hub's latency is not charged to it.
	peer := func(offline string) contender {
		return func([]string) (sample, error) {
			return script(ctx, "bench/measure.py", "env", "HF_HUB_OFFLINE="+offline, *python, "-c", firstAnswer, reader.Model, reader.SharedClaim)
		}
	}
	all := []*entrant{
		{name: "transformers gives its first answer", run: peer("0")},
		{name: "`traitvec score --trait all`, one line", run: score(inWork("cache"), "all")},
		{name: fmt.Sprintf("The same, with %d passages cached", passages), run: score(full, "all")},
		{name: "With `--precision fast`", run: score(inWork("cache"), "all", "--precision", "fast")},
		{name: "With `--trait all@1`", run: score(inWork("cache"), "all@1")},
	}
	if err := enter(make([][]string, 1), all); err != nil { // downloads, and warms up
		return err
	}
	const turns = 3
	all[0].run = peer("1")
	if err := enter(make([][]string, turns), all); err != nil {
		return err
	}
	table("From the start of the process", "Seconds", "Peak MB", "Faster than transformers by")
	for _, e := range all {
		fmt.Printf("| %s | %.2f | %.0f | %.1f× |\n", e.name, e.Seconds/turns, e.Megabytes, all[0].Seconds/e.Seconds)
	}
	return nil
}
