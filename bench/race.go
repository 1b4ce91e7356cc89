//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/reader"
)

// A sample is what one turn measured, or the sum of several. What was not measured is zero.
type sample struct {
	Seconds, Tokens, Megabytes float64
	// Vectors has one for each text: nil if we read that text in windows, since peers cut it.
	Vectors [][]float32
}

func (s sample) rate() float64 { return s.Tokens / s.Seconds }

// cosines gives the median and the least cosine to exact, as two cells of a table.
func (s sample) cosines(exact sample) string {
	var c []float64
	for i, v := range exact.Vectors {
		if v != nil {
			c = append(c, embed.Cosine(v, s.Vectors[i]))
		}
	}
	if len(c) == 0 {
		return " | "
	}
	slices.Sort(c)
	return fmt.Sprintf("%.6f | %.6f", c[len(c)/2], c[0])
}

type contender func(texts []string) (sample, error)

// race lets the contenders take turns on each input, so that a machine whose
// speed drifts treats them alike. It returns each one's total, and its peak memory.
func race(inputs [][]string, contenders ...contender) ([]sample, error) {
	totals := make([]sample, len(contenders))
	for _, texts := range inputs {
		for i, run := range contenders {
			s, err := run(texts)
			if err != nil {
				return nil, err
			}
			t := totals[i]
			totals[i] = sample{t.Seconds + s.Seconds, t.Tokens + s.Tokens, max(t.Megabytes, s.Megabytes), append(t.Vectors, s.Vectors...)}
		}
	}
	return totals, nil
}

const readerName = "reader"

// A field holds the contenders that stay loaded between turns.
type field struct {
	ctx context.Context
	// model is a hub name, a folder or readerName.
	model string
	// err is the first failure to open one.
	err     error
	closers []func()
}

func (f *field) close() {
	for _, end := range f.closers {
		end()
	}
}

// ours embeds in this process, with no cache.
func (f *field) ours(fast bool) contender {
	if f.err != nil {
		return nil
	}
	o := local.Options{Model: f.model, Fast: fast}
	if f.model == readerName {
		o.Model, o.Revision, o.Pooling = reader.Model, reader.Revision, local.Reader
	}
	e, err := local.Open(f.ctx, o)
	if f.err = err; err != nil {
		return nil
	}
	f.closers = append(f.closers, func() { _ = e.Close() })
	return func(texts []string) (sample, error) {
		began := time.Now()
		out, err := e.Embed(f.ctx, texts)
		s := sample{Seconds: time.Since(began).Seconds()}
		for _, embedding := range out {
			if embedding.Windows > 1 {
				embedding.Vector = nil
			}
			s.Tokens, s.Vectors = s.Tokens+float64(embedding.Tokens), append(s.Vectors, embedding.Vector)
		}
		return s, err
	}
}

// A peer sends a request to a running bench/peers.py, and decodes its reply.
type peer func(texts []string, batch int, reply any) error

// peer starts one of bench/peers.py.
func (f *field) peer(name string) peer {
	return f.start(name, *python, "bench/peers.py", name, f.model, *work)
}

// oursOn is ours with other kernels, which takes a process of its own.
func (f *field) oursOn(kernels, precision string) contender {
	return f.start(kernels, "env", "TRAITVEC_KERNELS="+kernels, os.Args[0], "-model", f.model, "-serve", precision).batched(func([]string) int { return 1 })
}

// answer is the other end of oursOn.
func answer(ctx context.Context, fast bool) error {
	f := field{ctx: ctx, model: *model}
	defer f.close()
	run, requests := f.ours(fast), json.NewDecoder(os.Stdin)
	for f.err == nil {
		var request struct{ Texts []string }
		if err := requests.Decode(&request); err != nil {
			return err
		}
		s, err := run(request.Texts)
		f.err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(s))
	}
	return f.err
}

// start runs a peer. It is suspended after each reply, so its threads may spin
// as they like in its own turns, and cannot in the others'.
func (f *field) start(name string, args ...string) peer {
	if f.err != nil {
		return nil
	}
	cmd := exec.CommandContext(f.ctx, args[0], args[1:]...)
	signal := func(s syscall.Signal) error { return syscall.Kill(-cmd.Process.Pid, s) }
	cmd.Cancel = func() error { return signal(syscall.SIGKILL) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var log bytes.Buffer
	cmd.Stderr = &log
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if f.err = errors.Join(inErr, outErr, cmd.Start()); f.err != nil {
		return nil
	}
	end := func() {
		if cmd.ProcessState == nil {
			_, _ = cmd.Cancel(), cmd.Wait()
		}
	}
	f.closers = append(f.closers, end)
	requests, replies := json.NewEncoder(in), json.NewDecoder(out)
	return func(texts []string, batch int, reply any) error {
		request := map[string]any{"texts": texts, "batch": batch}
		if err := errors.Join(signal(syscall.SIGCONT), requests.Encode(request), replies.Decode(reply)); err != nil {
			end()
			return fmt.Errorf("peer %s: %w\n%s", name, err, &log)
		}
		return signal(syscall.SIGSTOP)
	}
}

// batched embeds in batches whose size depends on the texts.
func (p peer) batched(size func(texts []string) int) contender {
	return func(texts []string) (s sample, err error) {
		err = p(texts, size(texts), &s)
		return s, err
	}
}

// script runs a Python script that prints a sample as JSON.
func script(ctx context.Context, args ...string) (s sample, err error) {
	out, err := output(ctx, append([]string{*python}, args...)...)
	if err == nil {
		err = json.Unmarshal(out, &s)
	}
	return s, err
}

// cold times a run of traitvec on the given cache, and then takes out of the
// cache the embeddings that it added.
func cold(ctx context.Context, cache string, args ...string) (sample, error) {
	pattern := filepath.Join(cache, "*.arrow")
	before, globErr := filepath.Glob(pattern)
	s, err := script(ctx, append([]string{"bench/measure.py", "env", "TRAITVEC_CACHE=" + cache, inWork("traitvec")}, args...)...)
	after, _ := filepath.Glob(pattern)
	for _, file := range after {
		if !slices.Contains(before, file) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return s, errors.Join(globErr, err)
}

// coldEmbed is the command embed, from start to end.
func coldEmbed(ctx context.Context, model string, texts []string) (sample, error) {
	var lines []byte
	for _, text := range texts {
		line, _ := json.Marshal(map[string]string{"text": text}) // strings cannot fail
		lines = append(append(lines, line...), '\n')
	}
	if err := os.WriteFile(inWork("texts.jsonl"), lines, 0o644); err != nil {
		return sample{}, err
	}
	return cold(ctx, inWork("cache"), "embed", inWork("texts.jsonl"), "--model", model)
}
