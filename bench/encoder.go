//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/dataset"
)

// A corpus is distinct lines, sorted by their number of tokens.
type corpus struct {
	lines  []string
	length map[string]int
}

func (c corpus) tokens(lines []string) (n int) {
	for _, line := range lines {
		n += c.length[line]
	}
	return n
}

// parts cuts the lines into about n runs with as many tokens each. The lines of
// a run have similar lengths, so a peer pads no more than in one whole pass.
func (c corpus) parts(n int) (parts [][]string) {
	total, first, sum := c.tokens(c.lines), 0, 0
	for i, line := range c.lines {
		if sum += c.length[line]; sum*n >= total*(len(parts)+1) {
			parts, first = append(parts, c.lines[first:i+1]), i+1
		}
	}
	return parts
}

// every returns every nth line.
func every(n int, lines []string) (some []string) {
	for chunk := range slices.Chunk(lines, n) {
		some = append(some, chunk[len(chunk)/2])
	}
	return some
}

// encoder measures throughput on the lines that edits changed.
func encoder(ctx context.Context) error {
	pairs, err := dataset.ReadPairs(ctx, *edits, dataset.Options{})
	if err != nil {
		return err
	}
	c := corpus{length: map[string]int{}}
	for _, p := range pairs {
		c.lines = append(c.lines, changedLines(p)...)
	}
	if len(c.lines) == 0 {
		return fmt.Errorf("%s changes no line", *edits)
	}
	slices.Sort(c.lines)
	c.lines = slices.Compact(c.lines)
	c.lines = every(*shrink*(1+len(c.lines)/2500), c.lines)

	f := field{ctx: ctx, model: *model}
	defer f.close()
	exact, fast := f.ours(false), f.ours(true)
	peers := []peer{f.peer("st-float32"), f.peer("st-bfloat16"), f.peer("onnx-float32"), f.peer("onnx-int8")}
	if f.err != nil {
		return f.err
	}
	var facts struct {
		Lengths []int
		Weights float64
	}
	for _, p := range peers { // waits until all have loaded
		if err := p(c.lines, 0, &facts); err != nil {
			return err
		}
	}
	for i, line := range c.lines {
		c.length[line] = facts.Lengths[i]
	}
	slices.SortStableFunc(c.lines, func(a, b string) int { return c.length[a] - c.length[b] })
	trials := c.parts(24)
	trial := trials[len(trials)/2]
	tuned, batches := make([]contender, len(peers)), make([]int, len(peers))
	for i, p := range peers {
		if tuned[i], batches[i], err = c.tune(p, trial); err != nil {
			return err
		}
	}
	if _, err := race([][]string{trial}, exact, fast); err != nil { // warms up
		return err
	}

	// Each of ours runs between the peers that it is compared with.
	flops := 2 * facts.Weights
	s, err := race(c.parts(8), tuned[0], linearRate(flops), exact, tileRate(flops), tuned[2], tuned[1], fast, tuned[3])
	if err != nil {
		return err
	}
	ours, oursFast := s[2], s[6]
	table(fmt.Sprintf("%d lines, %.0f tokens", len(c.lines), ours.Tokens), "Tokens/s", "Exact is faster by", "Fast is faster by", "Median cosine to exact", "Least")
	row := func(name string, s sample) {
		fmt.Printf("| %s | %.0f | %.2f× | %.2f× | %s |\n", name, s.rate(), ours.rate()/s.rate(), oursFast.rate()/s.rate(), s.cosines(ours))
	}
	row("traitvec, exact", ours)
	row("traitvec, fast", oursFast)
	for i, name := range []string{"sentence-transformers, float32", "sentence-transformers, bfloat16", "ONNX Runtime, float32", "ONNX Runtime, dynamic int8"} {
		row(fmt.Sprintf("%s (%d tokens a batch)", name, batches[i]), []sample{s[0], s[5], s[4], s[7]}[i])
	}
	table("Float32 matrix products, all cores", "GFLOP/s", "As tokens/s", "Share that exact reaches")
	for i, name := range []string{"In exact embedding", "Our kernel alone, on one matrix", "One tile in the first-level cache (the ceiling)"} {
		rate := []sample{ours, s[1], s[3]}[i].rate()
		fmt.Printf("| %s | %.0f | %.0f | %.0f%% |\n", name, rate*flops/1e9, rate, 100*ours.rate()/rate)
	}
	if err := cores(c.parts(8), exact, tileRate(flops)); err != nil {
		return err
	}
	return c.growth(ctx)
}

// tune finds the number of tokens in a batch with which a peer is fastest on the trial.
func (c corpus) tune(p peer, trial []string) (best contender, tokens int, _ error) {
	if err := p(trial, 32, &sample{}); err != nil { // warms up
		return nil, 0, err
	}
	least := math.Inf(1)
	for _, n := range []int{256, 512, 1024, 2048} {
		run := p.batched(func(lines []string) int { return 1 + n*len(lines)/c.tokens(lines) })
		s, err := run(trial)
		if err != nil {
			return nil, 0, err
		}
		if s.Seconds < least {
			best, tokens, least = run, n, s.Seconds
		}
	}
	return best, tokens, nil
}

// cores compares one core with two, for embedding and for the ceiling.
func cores(inputs [][]string, exact, ceiling contender) error {
	on := func(n int, run contender) contender {
		return func(lines []string) (sample, error) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
			return run(lines)
		}
	}
	s, err := race(inputs, on(1, exact), on(2, exact), on(1, ceiling), on(2, ceiling))
	if err != nil {
		return err
	}
	table("Tokens/s", "One core", "Two cores", "Ratio")
	for i, name := range []string{"traitvec, exact", "The ceiling"} {
		one, two := s[2*i].rate(), s[2*i+1].rate()
		fmt.Printf("| %s | %.0f | %.0f | %.2f× |\n", name, one, two, two/one)
	}
	return nil
}

// growth runs the command embed on a small input, and on ten times its lines.
func (c corpus) growth(ctx context.Context) error {
	large := every(8, c.lines)
	table("`traitvec embed`, cold", "Tokens", "Seconds", "Peak MB")
	for _, lines := range [][]string{every(10, large), large} {
		s, err := coldEmbed(ctx, *model, lines)
		if err != nil {
			return err
		}
		fmt.Printf("| %d lines | %d | %.2f | %.0f |\n", len(lines), c.tokens(lines), s.Seconds, s.Megabytes)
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
