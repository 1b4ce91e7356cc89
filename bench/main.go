//go:build unix

// Command bench measures traitvec beside its Python peers, in one run, and
// prints a Markdown table. Start it with bench/run, on a quiet machine.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/traitvec/traitvec/internal/kernel"
)

var (
	python = flag.String("python", "python3", "a Python with scripts/requirements.txt installed")
	work   = flag.String("work", "out/bench", "a folder for exported models and other inputs")
	edits  = flag.String("edits", "", "the pairs file whose changed lines are embedded")
	shape  = flag.String("qwen", "", "the folder of a Qwen3 model")
	rounds = flag.Int("rounds", 3, "how often the contenders take turns; the median is reported")
)

var benchmarks = map[string]func(context.Context) error{"encoder": encoder, "decoder": decoder, "ridge": ridge}

func main() {
	log.SetFlags(0)
	flag.Parse()
	run := benchmarks[flag.Arg(0)]
	if run == nil || flag.NArg() != 1 || *rounds < 1 {
		log.Fatal("usage: bench/run [FLAGS] encoder|decoder|ridge")
	}
	if err := os.MkdirAll(*work, 0o755); err != nil {
		log.Fatal(err)
	}
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // absent outside Linux
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
		processor = string(name[1])
	}
	fmt.Printf("%s, %d cores, %s kernels, median of %d\n\n", processor, runtime.GOMAXPROCS(0), kernel.Name(), *rounds)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// A sample is one measurement. Tokens and megabytes are 0 where not measured.
type sample struct{ Seconds, Tokens, Megabytes float64 }

type contender func() (sample, error)

// race lets the contenders take turns, and returns each one's median sample.
func race(contenders ...contender) ([]sample, error) {
	samples := make([][]sample, len(contenders))
	for range *rounds {
		for i, run := range contenders {
			s, err := run()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	var medians []sample
	for _, s := range samples {
		slices.SortFunc(s, func(a, b sample) int { return int(1e6 * (a.Seconds - b.Seconds)) })
		medians = append(medians, s[len(s)/2])
	}
	return medians, nil
}

// process times a whole command, and notes its peak resident memory.
func process(cmd *exec.Cmd) (sample, []byte, error) {
	start := time.Now()
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, failure.Stderr)
	}
	if err != nil {
		return sample{}, nil, err
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return sample{Seconds: time.Since(start).Seconds(), Megabytes: peak / 1e6}, out, nil
}

// peer runs a Python script, which may print a sample of its own as JSON.
func peer(ctx context.Context, args ...string) contender {
	return func() (sample, error) {
		cmd := exec.CommandContext(ctx, *python, args...)
		cmd.Env = append(os.Environ(), "HF_HUB_OFFLINE=1")
		s, out, err := process(cmd)
		if len(out) > 0 {
			err = json.Unmarshal(out, &s)
		}
		return s, err
	}
}

// cold runs a fresh build of traitvec with an empty embedding cache.
func cold(ctx context.Context, args ...string) (contender, error) {
	binary, cache := filepath.Join(*work, "traitvec"), filepath.Join(*work, "cache")
	_, _, err := process(exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/traitvec"))
	return func() (sample, error) {
		cmd := exec.CommandContext(ctx, binary, args...)
		cmd.Env = append(os.Environ(), "TRAITVEC_CACHE="+cache)
		s, _, err := process(cmd)
		return s, errors.Join(err, os.RemoveAll(cache))
	}, err
}

func writeJSON(name string, v any) (string, error) {
	path := filepath.Join(*work, name)
	data, err := json.Marshal(v)
	return path, errors.Join(err, os.WriteFile(path, data, 0o644))
}
