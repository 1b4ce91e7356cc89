package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/server"
	"github.com/traitvec/traitvec/vector"
)

// embedderFlags returns flags, followed by those that choose an embedder.
func embedderFlags(flags ...cli.Flag) []cli.Flag {
	const model, remote = "Embedder:", "Embedding servers (the key is read from TRAITVEC_API_KEY):"
	return append(flags,
		&cli.StringFlag{Category: model, Name: "model", Usage: "hub name or folder of the `MODEL`; NAME@REVISION pins a revision", EnvVars: []string{"TRAITVEC_MODEL"}},
		&cli.StringFlag{Category: model, Name: "precision", Usage: "`PRECISION` in process: exact, or fast (int8 or bfloat16, where the processor has them)", Value: "exact", EnvVars: []string{"TRAITVEC_PRECISION"}},
		&cli.StringFlag{Category: model, Name: "embeddings", Usage: "read embeddings from a Parquet or Arrow `FILE`, and run no model"},
		&cli.Int64Flag{Category: model, Name: "cache-size", Usage: "keep the embedding cache under `MIB` mebibytes", Value: 4096, EnvVars: []string{"TRAITVEC_CACHE_SIZE"}},
		&cli.StringSliceFlag{Category: remote, Name: "server", Usage: "embed at `URL`; repeat to share the load [$TRAITVEC_SERVER, separated by spaces]"},
		&cli.StringFlag{Category: remote, Name: "api", Usage: "the servers' `API`: openai, ollama, tei or vertex", Value: "openai", EnvVars: []string{"TRAITVEC_API"}},
		&cli.StringFlag{Category: remote, Name: "served-as", Usage: "the model's `NAME` on the servers", DefaultText: "--model", EnvVars: []string{"TRAITVEC_SERVED_AS"}},
		&cli.IntFlag{Category: remote, Name: "concurrency", Usage: "keep at most `N` requests in flight at each server", Value: server.DefaultConcurrency},
		&cli.DurationFlag{Category: remote, Name: "timeout", Usage: "give up on an attempt after `TIME`", Value: server.DefaultTimeout},
	)
}

// checkEmbedderFlags refuses what [backend] could make nothing of.
func checkEmbedderFlags(c *cli.Context) error {
	if size := c.Int64("cache-size"); c.IsSet("cache-size") && (size < 1 || size > 1<<40) {
		return errors.New("--cache-size must be a positive number of mebibytes")
	}
	if precision := c.String("precision"); c.IsSet("precision") && precision != "exact" && precision != "fast" {
		return fmt.Errorf("--precision is %q; use exact or fast", precision)
	}
	if c.IsSet("embeddings") && c.String("embeddings") == "" {
		return errors.New("--embeddings is empty; name a file")
	}
	for _, flag := range []string{"server", "instruction", "dimensions"} {
		if c.IsSet("embeddings") && c.IsSet(flag) {
			return fmt.Errorf("--%s cannot change the vectors in an --embeddings file; leave one of them out", flag)
		}
	}
	return nil
}

// backend is what [embedderFlags] ask for.
func backend(c *cli.Context) scoring.Backend {
	urls := strings.Fields(os.Getenv("TRAITVEC_SERVER"))
	if c.IsSet("server") {
		urls = c.StringSlice("server")
	}
	return scoring.Backend{
		Model: c.String("model"), Fast: c.String("precision") == "fast", Embeddings: c.String("embeddings"), CacheBytes: c.Int64("cache-size") << 20,
		Server: server.Options{
			URLs: urls, API: c.String("api"), ServedAs: c.String("served-as"), Key: os.Getenv("TRAITVEC_API_KEY"),
			Concurrency: c.Int("concurrency"), Timeout: c.Duration("timeout"),
		},
		Warn: warnOf, Progress: func() func(string, int64, int64) { return new(progress).update },
	}
}

// opener opens the embedder that a vector was trained with.
func opener(c *cli.Context) func(*vector.Vector) (embed.Embedder, error) {
	return func(v *vector.Vector) (embed.Embedder, error) { return backend(c).For(c.Context, v) }
}
