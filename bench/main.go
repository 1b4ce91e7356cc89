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

The sections, of which the first five are the default:
  reader    the reader beside transformers and ONNX Runtime, and with lesser kernels
  encoder   an encoder beside sentence-transformers and ONNX Runtime
  start     a cold one-line score
  decoder   Qwen3 beside sentence-transformers and Ollama
  ridge     training beside scikit-learn
  scale     training on ten times the rows
  history   the shipped traits' two versions on -repository
  verdicts  the flags that fast precision changes on -edits
  growth    more cores, and more lines
  long      Qwen3 on a long pair, and on 10,000 tokens
`

var (
	python     = flag.String("python", "python3", "a Python with scripts/requirements.txt installed")
	work       = flag.String("work", "out/bench", "a folder for exported models and other inputs")
	edits      = flag.String("edits", "traits/data-seeking", "the pairs file or dataset of whose changed lines about 500 are embedded")
	model      = flag.String("model", "sentence-transformers/all-mpnet-base-v2", "the encoder: a hub name or folder, with mean pooling")
	qwen       = flag.String("qwen", "", "the decoder: a Qwen3 folder (default: random weights of the 0.6B's shape)")
	repository = flag.String("repository", "", "a git repository of skills")
	serve      = flag.String("serve", "", "be a peer of another run, at this precision")
	shrink     = flag.Int("shrink", 1, "divide the size of every input by this, to try the harness")
)

var sections = map[string]func(context.Context) error{
	"reader":   func(ctx context.Context) error { return encoder(ctx, readerName) },
	"encoder":  func(ctx context.Context) error { return encoder(ctx, *model) },
	"history":  history,
	"verdicts": verdicts,
	"growth":   growth,
	"long":     long,
	"start":    start,
	"decoder":  decoder,
	"ridge":    ridge,
	"scale":    scale,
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
	if *serve != "" {
		return answer(context.Background(), *serve == "fast")
	}
	if len(names) == 0 {
		names = []string{"reader", "encoder", "start", "decoder", "ridge"}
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
	} else {
		fmt.Printf("Fast precision uses the %s kernels.\n", kernel.FastName())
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
