//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// prose returns words that Qwen3 reads as so many tokens, its end token included.
// Each number gives a different first word, which defeats Ollama's prompt cache.
func prose(number, tokens int) []string {
	words := strings.Fields("the a user file read test run ask before after each build report change code and then with to it")
	random := rand.New(rand.NewPCG(1, uint64(number)))
	text := []string{" " + words[number]}
	for range tokens / *shrink - 2 {
		text = append(text, " "+words[random.IntN(len(words))])
	}
	return text
}

func text(number, tokens int) []string { return []string{strings.Join(prose(number, tokens), "")} }

// decoder times a Qwen3 network on long texts.
func decoder(ctx context.Context) error {
	folder, err := qwenFolder(ctx)
	if err := errors.Join(err, installOllama(ctx)); err != nil {
		return err
	}
	f := field{ctx: ctx, model: folder}
	defer f.close()
	alone := func(name string) contender { return f.peer(name).batched(func([]string) int { return 1 }) }
	// Each of ours runs beside the peers that it is compared with.
	all := []contender{f.ours(false), alone("torch-float32"), alone("torch-bfloat16"), f.ours(true), alone("ollama")}
	if f.err != nil {
		return f.err
	}
	if _, err := race([][]string{text(0, 64)}, all...); err != nil { // warms up
		return err
	}
	for _, inputs := range [][][]string{{text(1, 512), text(2, 512)}, {text(3, 2048)}} {
		s, err := race(inputs, all...)
		if err != nil {
			return err
		}
		exact, fast, turns := s[0], s[3], float64(len(inputs))
		table(fmt.Sprintf("Qwen3, %.0f tokens", exact.Tokens/turns), "Seconds", "Exact is faster by", "Fast is faster by", "Median cosine to exact", "Least")
		for i, name := range []string{"traitvec, exact", "sentence-transformers, float32", "sentence-transformers, bfloat16", "traitvec, fast", "Ollama, Q8_0"} {
			fmt.Printf("| %s | %.2f | %.2f× | %.2f× | %s |\n", name, s[i].Seconds/turns, s[i].Seconds/exact.Seconds, s[i].Seconds/fast.Seconds, s[i].cosines(exact))
		}
	}
	return nil
}

// long times a Qwen3 network on a pair that shares its first half, and on one very long text.
func long(ctx context.Context) error {
	folder, err := qwenFolder(ctx)
	if err != nil {
		return err
	}
	f := field{ctx: ctx, model: folder}
	defer f.close()
	all := []contender{f.ours(false), f.peer("torch-float32").batched(func([]string) int { return 1 })}
	if f.err != nil {
		return f.err
	}
	if _, err := race([][]string{text(0, 64)}, all...); err != nil { // warms up
		return err
	}
	words := prose(4, 2048)
	before := strings.Join(words, "")
	words[len(words)/2] = " secret"
	s, err := race([][]string{{before, strings.Join(words, "")}}, all...)
	if err != nil {
		return err
	}
	table(fmt.Sprintf("Qwen3, a pair of %.0f tokens each, edited in the middle", s[0].Tokens/2), "Seconds", "Exact is faster by")
	for i, name := range []string{"traitvec, exact", "sentence-transformers, float32"} {
		fmt.Printf("| %s | %.2f | %.2f× |\n", name, s[i].Seconds, s[i].Seconds/s[0].Seconds)
	}

	f.close()
	longest, err := coldEmbed(ctx, folder, text(5, 10_000))
	if err != nil {
		return err
	}
	table("Qwen3, `traitvec embed`, cold", "Seconds", "Peak MB")
	fmt.Printf("| %d tokens | %.1f | %.0f |\n", 10_000 / *shrink, longest.Seconds, longest.Megabytes)
	return nil
}

// qwenFolder makes the default model, if it is missing.
func qwenFolder(ctx context.Context) (folder string, err error) {
	folder = cmp.Or(*qwen, inWork("qwen3-shape"))
	if _, missing := os.Stat(filepath.Join(folder, "model.safetensors")); missing != nil && *qwen == "" {
		_, err = output(ctx, *python, "scripts/qwen_model.py", folder)
	}
	return folder, err
}

func installOllama(ctx context.Context) error {
	if _, err := exec.LookPath("ollama"); err == nil {
		return nil
	}
	if _, err := output(ctx, ".ci/servers", inWork("servers")); err != nil {
		return fmt.Errorf("put ollama or micromamba on PATH: %w", err)
	}
	bin, err := filepath.Abs(inWork("servers/bin"))
	return errors.Join(err, os.Setenv("PATH", os.Getenv("PATH")+":"+bin))
}
