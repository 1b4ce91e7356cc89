package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/embed/server"
	"github.com/traitvec/traitvec/embed/table"
	"github.com/traitvec/traitvec/internal/hub"
	"github.com/traitvec/traitvec/vector"
)

// The default model is pinned, so that its vectors can be regenerated.
const (
	defaultModel    = "sentence-transformers/all-mpnet-base-v2"
	defaultRevision = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
	paperModel      = "Qwen/Qwen3-Embedding-8B"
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

// openEmbedder is [openBackend] behind the cache.
func openEmbedder(c *cli.Context, want embed.Identity) (embed.Embedder, error) {
	if size := c.Int64("cache-size"); size < 1 || size > 1<<40 {
		return nil, errors.New("--cache-size must be a positive number of mebibytes")
	}
	e, err := openBackend(c, want)
	if err != nil || c.IsSet("embeddings") {
		return e, err
	}
	var embedding progress
	o := embed.CacheOptions{
		MaxBytes: c.Int64("cache-size") << 20,
		Progress: func(done, total int64) { embedding.update("embedding", done, total) },
		Warn:     warnOf,
	}
	if urls := servers(c); len(urls) > 0 {
		o.Batch = 64 * len(urls) * c.Int("concurrency") // enough to keep every server busy
	}
	return embed.Cached(e, o), nil
}

// openBackend opens the embedder that want describes, as the flags amend it.
func openBackend(c *cli.Context, want embed.Identity) (embed.Embedder, error) {
	if c.IsSet("embeddings") {
		return openTable(c, want)
	}
	if model := c.String("model"); model != "" && model != want.Model {
		want.Model, want.Revision = model, ""
	}
	if name, revision, ok := hub.Split(want.Model); ok {
		want.Model, want.Revision = name, revision
	}
	if want.Model == defaultModel {
		want.Revision = cmp.Or(want.Revision, defaultRevision)
	}
	if urls := servers(c); len(urls) > 0 {
		if strings.HasPrefix(want.Pooling, local.InnerLayers+":") {
			return nil, errors.New("the vector uses the model's inner layers, which no server gives; leave out --server and TRAITVEC_SERVER")
		}
		return server.Open(c.Context, server.Options{
			URLs: urls, API: c.String("api"), ServedAs: c.String("served-as"), Key: os.Getenv("TRAITVEC_API_KEY"),
			Model: want.Model, Revision: want.Revision, Instruction: want.Instruction, Dimensions: want.Dimensions,
			Concurrency: c.Int("concurrency"), Timeout: c.Duration("timeout"), Warn: warnOf,
		})
	}
	precision := c.String("precision")
	if precision != "exact" && precision != "fast" {
		return nil, fmt.Errorf("--precision is %q; use exact or fast", precision)
	}
	var download progress
	return local.Open(c.Context, local.Options{
		Model: want.Model, Revision: want.Revision, Pooling: want.Pooling, Instruction: want.Instruction, Dimensions: want.Dimensions,
		Fast: precision == "fast", Warn: warnOf,
		Progress: func(file string, done, total int64) {
			download.update(fmt.Sprintf("downloading %s (%d MB)", file, total/1e6), done, total)
		},
	})
}

func servers(c *cli.Context) []string {
	if c.IsSet("server") {
		return c.StringSlice("server")
	}
	return strings.Fields(os.Getenv("TRAITVEC_SERVER"))
}

func openTable(c *cli.Context, want embed.Identity) (embed.Embedder, error) {
	for _, flag := range []string{"server", "instruction", "dimensions"} {
		if c.IsSet(flag) {
			return nil, fmt.Errorf("--%s cannot change the vectors in an --embeddings file; leave one of them out", flag)
		}
	}
	e, err := table.Open(c.String("embeddings"))
	if err != nil {
		return nil, err
	}
	if got := e.Identity().Instruction; want.Instruction != "" && got != want.Instruction {
		warn(fmt.Sprintf("%s was made with the instruction %q, and not the trait's", c.String("embeddings"), got))
	}
	return e, nil
}

// embedderFor opens the embedder that a vector was trained with.
func embedderFor(c *cli.Context, v *vector.Vector) (embed.Embedder, error) {
	e, err := openEmbedder(c, v.Embedder)
	if err != nil && v.Embedder.Revision == "" && c.String("model") == "" && !c.IsSet("embeddings") {
		err = fmt.Errorf("%w\n%s was not trained on a model from the hub; say where %s is with --model", err, v.Trait.Name, v.Embedder.Model)
	}
	return e, err
}
