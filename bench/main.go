//go:build unix

// Command bench measures traitvec beside its peers, in one run, and prints
// Markdown tables. Start it with bench/run, on a quiet machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/traitvec/traitvec/internal/kernel"
)

const usage = `usage: bench/run [FLAGS] [SECTION...]

The sections are encoder, start, decoder, ridge and scale.
The default is all but scale.
`

var (
	python = flag.String("python", "python3", "a Python with scripts/requirements.txt installed")
	work   = flag.String("work", "out/bench", "a folder for exported models and other inputs")
	edits  = flag.String("edits", "traits/data-seeking", "the pairs file or dataset whose changed lines the encoder embeds; an even sample of them, from 2,500 up")
	model  = flag.String("model", "sentence-transformers/all-mpnet-base-v2", "the encoder: a hub name or folder, with mean pooling")
	qwen   = flag.String("qwen", "", "the decoder: a Qwen3 folder (default: random weights of the 0.6B's shape)")
	shrink = flag.Int("shrink", 1, "divide the size of every input by this, to try the harness")
)

var sections = map[string]func(context.Context) error{
	"encoder": encoder,
	"start":   start,
	"decoder": decoder,
	"ridge":   ridge,
	"scale":   scale,
}

func main() {
	log.SetFlags(0)
	flag.Usage = func() { log.Print(usage); flag.PrintDefaults() }
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(names []string) error {
	if len(names) == 0 {
		names = []string{"encoder", "start", "decoder", "ridge"}
	}
	for _, name := range names {
		if sections[name] == nil {
			return fmt.Errorf("no section %q\n%s", name, usage)
		}
	}
	if *shrink < 1 || *shrink > 100 {
		return errors.New("-shrink must be from 1 to 100")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := os.MkdirAll(*work, 0o755); err != nil {
		return err
	}
	if _, err := output(ctx, "go", "build", "-o", inWork("traitvec"), "./cmd/traitvec"); err != nil {
		return err
	}
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // absent outside Linux
	if name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); name != nil {
		processor = string(name[1])
	}
	fmt.Printf("%s, %d cores, %s kernels\n", processor, runtime.GOMAXPROCS(0), kernel.Name())
	if !kernel.HasInt8() {
		fmt.Println("\nThis processor has no fast precision, so fast is exact.")
	}
	for _, name := range names {
		began := time.Now()
		if err := sections[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		log.Printf("(%s took %.0f s)", name, time.Since(began).Seconds())
	}
	return nil
}

func inWork(name string) string { return filepath.Join(*work, name) }

// output runs a command, and returns what it prints.
func output(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, failure.Stderr)
	}
	return out, err
}

// table begins a Markdown table.
func table(columns ...string) {
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}
