//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	embeddingsfile "github.com/traitvec/traitvec/embed/table"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

const readerWidth = 779

// noise embeds a text as a random vector, under the given identity.
type noise embed.Identity

func (n noise) Identity() embed.Identity { return embed.Identity(n) }

func (n noise) Embed(_ context.Context, texts []string) (out []embed.Embedding, _ error) {
	for _, text := range texts {
		random := rand.New(rand.NewPCG(crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ISO)), 0))
		vector, scale := make([]float32, n.Dimensions), 1/math.Sqrt(float64(n.Dimensions))
		for i := range vector {
			vector[i] = float32(random.NormFloat64() * scale)
		}
		out = append(out, embed.Embedding{Vector: vector, Tokens: 1, Windows: 1})
	}
	return out, nil
}

// ridge times all of a shipped trait's training, from a warm cache, beside one fit of
// RidgeCV on as many rows. The embeddings are random, and as wide as the trait's model's.
func ridge(ctx context.Context) error {
	table("Dataset", "Rows", "Width", "traitvec, seconds", "RidgeCV, seconds", "Faster by")
	for _, shipped := range []struct {
		dir   string
		width int
	}{{"traits/destructive-actions/v2", readerWidth}, {"traits/destructive-actions", 12 * 768}} {
		d, err := dataset.Load(ctx, shipped.dir, dataset.Options{})
		if err != nil {
			return err
		}
		d.Pairs, d.Trait.Claim = d.Pairs[:max(10, len(d.Pairs) / *shrink)], ""
		texts, err := trainer.Texts(d, trainer.Options{})
		if err != nil {
			return err
		}
		e := embed.Cached(noise{Model: "noise", Dimensions: shipped.width}, embed.CacheOptions{Dir: inWork("noise")})
		if _, err := e.Embed(ctx, texts); err != nil {
			return err
		}
		began := time.Now()
		v, _, err := trainer.Train(ctx, d, e, trainer.Options{})
		if err != nil {
			return err
		}
		ours, rows := time.Since(began).Seconds(), v.Data.Pairs+v.Data.Background
		theirs, err := script(ctx, "bench/ridge_peer.py", fmt.Sprint(rows), fmt.Sprint(shipped.width))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %d | %.2f | %.2f | %.2f× |\n", shipped.dir, rows, shipped.width, ours, theirs.Seconds, theirs.Seconds/ours)
	}
	return nil
}

// scale times the whole command train on many rows, and on ten times as many. Each pair
// adds a line to five of its own, which are background and are held out with it.
func scale(ctx context.Context) error {
	table("Passages", "Pairs", "Seconds", "Peak MB")
	for _, passages := range []int{20_000 / *shrink, 200_000 / *shrink} {
		var pairs []byte
		texts := append(numbered(0, passages), vector.ProbeTexts()...)
		for i := range passages / 6 {
			lines := texts[6*i:][:6]
			pairs = fmt.Appendf(pairs, `{"group":"g%d","label":%g,"before":%q,"after":%q}`+"\n",
				i/10, float64(i%5-2)/2, strings.Join(lines[:5], "\n\n"), strings.Join(lines, "\n\n"))
		}
		e, dir := noise{Model: "noise", Dimensions: readerWidth}, inWork("scale")
		embeddings, err := e.Embed(ctx, texts)
		if err := errors.Join(err, os.MkdirAll(dir, 0o755),
			os.WriteFile(dir+"/trait.yaml", []byte("name: scale\ndefinition: Noise.\n"), 0o644), os.WriteFile(dir+"/pairs.jsonl", pairs, 0o644),
			embeddingsfile.Write(dir+".arrow", e.Identity(), texts, embeddings)); err != nil {
			return err
		}
		s, err := cold(ctx, inWork("noise"), "train", dir, "--embeddings", dir+".arrow", "-o", dir+"-out")
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %d | %.1f | %.0f |\n", passages, passages/6, s.Seconds, s.Megabytes)
	}
	return nil
}

// numbered returns distinct lines, from first up to end.
func numbered(first, end int) (lines []string) {
	for i := first; i < end; i++ {
		lines = append(lines, fmt.Sprintf("Line number%d.", i))
	}
	return lines
}
