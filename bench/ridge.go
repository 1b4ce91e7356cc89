//go:build unix

package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc64"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/trainer"
)

// noise embeds a text as a random vector as wide as the default model's.
type noise struct{}

const noiseWidth = 12 * 768

func (noise) Identity() embed.Identity { return embed.Identity{Model: "noise", Dimensions: noiseWidth} }

func (noise) Embed(_ context.Context, texts []string) (out []embed.Embedding, _ error) {
	for _, text := range texts {
		random := rand.New(rand.NewPCG(crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ISO)), 0))
		vector := make([]float32, noiseWidth)
		for i := range vector {
			vector[i] = float32(random.NormFloat64() / math.Sqrt(noiseWidth))
		}
		out = append(out, embed.Embedding{Vector: vector, Tokens: 1, Windows: 1})
	}
	return out, nil
}

// ridge times all of training, from a warm cache, beside RidgeCV's fit alone.
func ridge(ctx context.Context) error {
	fmt.Print("| Pairs, with 5,000 background lines | traitvec, seconds | RidgeCV, seconds |\n|---|---|---|\n")
	for _, pairs := range []int{1000, 10_000} {
		d, texts := &dataset.Dataset{}, make([]string, pairs+5000)
		labels := make([]float64, len(texts))
		for i := range texts {
			texts[i] = fmt.Sprintf("Line number%d.", i)
			if i < pairs {
				labels[i] = float64(i%5-2)/2.5 + 0.1
				d.Pairs = append(d.Pairs, dataset.Pair{Group: fmt.Sprint(i / 10), After: texts[i], Label: labels[i]})
			}
		}
		d.Background = []dataset.File{{Text: strings.Join(texts[pairs:], "\n")}}
		e := embed.Cached(noise{}, embed.CacheOptions{Dir: filepath.Join(*work, "noise")})
		rows, err := e.Embed(ctx, texts)
		if err != nil {
			return err
		}
		var matrix []byte
		for _, row := range rows {
			matrix, _ = binary.Append(matrix, binary.LittleEndian, row.Vector) // fails only on a type of no fixed size
		}
		file := filepath.Join(*work, "matrix.f32")
		targets, err := writeJSON("labels.json", labels)
		if err := errors.Join(err, os.WriteFile(file, matrix, 0o644)); err != nil {
			return err
		}
		times, err := race(func() (sample, error) {
			start := time.Now()
			_, _, err := trainer.Train(ctx, d, e, trainer.Options{})
			return sample{Seconds: time.Since(start).Seconds()}, err
		}, peer(ctx, "bench/ridge_peer.py", file, targets))
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.1f | %.1f |\n", pairs, times[0].Seconds, times[1].Seconds)
	}
	return nil
}
