//go:build unix

package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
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
	"github.com/traitvec/traitvec/trainer"
)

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

// numbered returns distinct lines, from first up to end.
func numbered(first, end int) (lines []string) {
	for i := first; i < end; i++ {
		lines = append(lines, fmt.Sprintf("Line number%d.", i))
	}
	return lines
}

// ridge times all of training, from a warm cache, beside RidgeCV's fit alone.
// The rows are as wide as the default model's.
func ridge(ctx context.Context, pairs int) error {
	pairs, background := pairs / *shrink, 5000 / *shrink
	d, texts := &dataset.Dataset{}, numbered(0, pairs+background)
	labels := make([]float64, len(texts))
	for i := range pairs {
		labels[i] = float64(i%5-2)/2.5 + 0.1
		d.Pairs = append(d.Pairs, dataset.Pair{Group: fmt.Sprint(i / 10), After: texts[i], Label: labels[i]})
	}
	d.Background = []dataset.File{{Text: strings.Join(texts[pairs:], "\n")}}
	e := embed.Cached(noise{Model: "noise", Dimensions: 12 * 768}, embed.CacheOptions{Dir: inWork("noise")})
	rows, err := e.Embed(ctx, texts)
	if err != nil {
		return err
	}
	var matrix []byte
	for _, row := range rows {
		matrix, _ = binary.Append(matrix, binary.LittleEndian, row.Vector) // fails only on a type of no fixed size
	}
	matrixFile, labelsFile := inWork("matrix.f32"), inWork("labels.json")
	targets, err := json.Marshal(labels)
	if err := errors.Join(err, os.WriteFile(matrixFile, matrix, 0o644), os.WriteFile(labelsFile, targets, 0o644)); err != nil {
		return err
	}
	began := time.Now()
	if _, _, err := trainer.Train(ctx, d, e, trainer.Options{}); err != nil {
		return err
	}
	ours := time.Since(began).Seconds()
	theirs, err := script(ctx, "bench/ridge_peer.py", matrixFile, labelsFile)
	if err != nil {
		return err
	}
	table(fmt.Sprintf("Pairs, with %d background lines", background), "traitvec, seconds", "RidgeCV, seconds")
	fmt.Printf("| %d | %.1f | %.1f |\n", pairs, ours, theirs.Seconds)
	return nil
}
