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
	"github.com/traitvec/traitvec/internal/kernel"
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

// readCorpus takes an even sample of the lines that the edits changed.
func readCorpus(ctx context.Context) (corpus, error) {
	c := corpus{length: map[string]int{}}
	pairs, err := dataset.ReadPairs(ctx, *edits, dataset.Options{})
	if err != nil {
		return c, err
	}
	for _, p := range pairs {
		c.lines = append(c.lines, changedLines(p)...)
	}
	if len(c.lines) == 0 {
		return c, fmt.Errorf("%s changes no line", *edits)
	}
	slices.Sort(c.lines)
	c.lines = slices.Compact(c.lines)
	c.lines = every(*shrink*(1+len(c.lines)/550), c.lines)
	return c, nil
}

// An entrant is a contender with a name, and at last its total.
type entrant struct {
	name string
	run  contender
	sample
}

// encoder measures a model's throughput on the lines that edits changed.
func encoder(ctx context.Context, model string) error {
	c, err := readCorpus(ctx)
	if err != nil {
		return err
	}
	f := field{ctx: ctx, model: model}
	defer f.close()
	exact, fast := &entrant{name: "traitvec, exact", run: f.ours(false)}, &entrant{name: "traitvec, fast", run: f.ours(true)}
	ours := []*entrant{exact, fast}
	if model == readerName {
		ours = append(ours, f.slowerKernels()...)
	}
	peers := []peer{f.peer("torch-float32"), f.peer("onnx-float32"), f.peer("torch-bfloat16"), f.peer("onnx-int8")}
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
	trials := c.parts(8)
	var others []*entrant
	for i, name := range []string{"PyTorch, float32", "ONNX Runtime, float32", "PyTorch, bfloat16", "ONNX Runtime, dynamic int8"} {
		run, tokens, err := c.tune(peers[i], trials[len(trials)/2])
		if err != nil {
			return err
		}
		others = append(others, &entrant{name: fmt.Sprintf("%s (%d tokens a batch)", name, tokens), run: run})
	}
	if err := enter([][]string{c.lines[len(c.lines)-1:]}, ours); err != nil { // warms up
		return err
	}

	flops := 2 * facts.Weights
	limits := []*entrant{{name: "Our kernel alone, on one matrix", run: linearRate(flops, false)}, {name: "One tile in the first-level cache", run: tileRate(flops)}}
	fastLimit := &entrant{name: "Our int8 kernel alone, on one matrix", run: linearRate(flops, true)}
	// Each of ours runs between those that it is compared with.
	if err := enter(c.parts(8), slices.Concat([]*entrant{others[0], limits[0], exact, limits[1], others[1], others[2], fast, fastLimit, others[3]}, ours[2:])); err != nil {
		return err
	}
	table(fmt.Sprintf("%s: %d lines, %.0f tokens", model, len(c.lines), exact.Tokens), "Tokens/s", "Exact is faster by", "Fast is faster by", "Median cosine to exact", "Least")
	for _, e := range slices.Concat(ours, others) {
		fmt.Printf("| %s | %.0f | %.2f× | %.2f× | %s |\n", e.name, e.rate(), exact.rate()/e.rate(), fast.rate()/e.rate(), e.cosines(exact.sample))
	}
	table("Matrix products, all cores", "Billion operations/s", "As tokens/s", "Share that exact, or fast, reaches")
	for i, e := range append(limits, fastLimit) {
		fmt.Printf("| %s | %.0f | %.0f | %.0f%% |\n", e.name, e.rate()*flops/1e9, e.rate(), 100*ours[i/len(limits)].rate()/e.rate())
	}
	return nil
}

// slowerKernels are ours as lesser processors run it, as far as this one can stand in for them.
func (f *field) slowerKernels() (some []*entrant) {
	if kernel.HasTiles() {
		some = append(some, &entrant{name: "traitvec, fast, without AMX", run: f.oursOn("avx512", "fast")})
	}
	if kernel.Name() == "avx512" {
		for _, precision := range []string{"exact", "fast"} {
			some = append(some, &entrant{name: "traitvec, " + precision + ", AVX2 alone", run: f.oursOn("avx2", precision)})
		}
	}
	return some
}

// enter races the entrants, and gives each its total.
func enter(inputs [][]string, entrants []*entrant) error {
	var all []contender
	for _, e := range entrants {
		all = append(all, e.run)
	}
	totals, err := race(inputs, all...)
	for i, total := range totals {
		entrants[i].sample = total
	}
	return err
}

// tune finds the number of tokens in a batch with which a peer is fastest on the trial.
func (c corpus) tune(p peer, trial []string) (best contender, tokens int, _ error) {
	if err := p(trial[:1+len(trial)/4], 32, &sample{}); err != nil { // warms up
		return nil, 0, err
	}
	least := math.Inf(1)
	for _, n := range []int{512, 1024, 2048} {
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

// growth compares one core with two, for the reader, and a small input with ten times its lines, for the encoder.
func growth(ctx context.Context) error {
	c, err := readCorpus(ctx)
	if err != nil {
		return err
	}
	f := field{ctx: ctx, model: readerName}
	defer f.close()
	all := []*entrant{{name: "traitvec, exact", run: f.ours(false)}, {name: "traitvec, fast", run: f.ours(true)}}
	if f.err != nil {
		return f.err
	}
	on := func(n int, run contender) contender {
		return func(lines []string) (sample, error) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
			return run(lines)
		}
	}
	lines := every(2, c.lines)
	if err := enter([][]string{{strings.Repeat("word ", 150)}}, all); err != nil { // warms up
		return err
	}
	table("The reader's tokens/s", "One core", "Two cores", "Ratio")
	for _, e := range all {
		s, err := race(slices.Collect(slices.Chunk(lines, 1+len(lines)/3)), on(1, e.run), on(2, e.run))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f | %.0f | %.2f× |\n", e.name, s[0].rate(), s[1].rate(), s[1].rate()/s[0].rate())
	}
	table("`traitvec embed`, cold", "Seconds", "Peak MB")
	for _, some := range [][]string{every(10, lines), lines} {
		s, err := coldEmbed(ctx, *model, some)
		if err != nil {
			return err
		}
		fmt.Printf("| %d lines | %.2f | %.0f |\n", len(some), s.Seconds, s.Megabytes)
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
