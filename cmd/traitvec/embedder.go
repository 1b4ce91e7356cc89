package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

// The default model is pinned, so that its vectors can be regenerated.
const (
	defaultModel    = "sentence-transformers/all-mpnet-base-v2"
	defaultRevision = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
	defaultTrait    = "data-seeking"
)

// embedderFlags returns flags, followed by those that choose an embedder.
func embedderFlags(flags ...cli.Flag) []cli.Flag {
	const category = "Embedder:"
	return append(flags,
		&cli.StringFlag{Category: category, Name: "model", Usage: "hub name or folder of the `MODEL`; NAME@REVISION pins a revision", EnvVars: []string{"TRAITVEC_MODEL"}},
		&cli.Int64Flag{Category: category, Name: "cache-size", Usage: "keep the embedding cache under `MIB` mebibytes", Value: 4096, EnvVars: []string{"TRAITVEC_CACHE_SIZE"}},
	)
}

// openEmbedder opens the embedder that want describes, as the flags amend it.
func openEmbedder(c *cli.Context, want embed.Identity) (embed.Embedder, error) {
	if model := c.String("model"); model != "" && model != want.Model {
		want.Model, want.Revision = model, ""
	}
	if _, err := os.Stat(want.Model); err != nil && strings.Contains(want.Model, "@") {
		want.Model, want.Revision, _ = strings.Cut(want.Model, "@")
	}
	if want.Model == defaultModel && want.Revision == "" {
		want.Revision = defaultRevision
	}
	var download, embedding progress
	e, err := local.Open(c.Context, local.Options{
		Model: want.Model, Revision: want.Revision, Pooling: want.Pooling, Instruction: want.Instruction,
		Progress: func(file string, done, total int64) {
			download.update(fmt.Sprintf("downloading %s (%d MB)", file, total/1e6), done, total)
		},
	})
	if err != nil {
		return nil, err
	}
	if size := c.Int64("cache-size"); size < 1 || size > 1<<40 {
		return nil, errors.New("--cache-size must be a positive number of mebibytes")
	}
	return embed.Cached(e, embed.CacheOptions{
		MaxBytes: c.Int64("cache-size") << 20,
		Progress: func(done, total int64) { embedding.update("embedding", done, total) },
		Warn:     func(err error) { warn(err.Error()) },
	}), nil
}

// embedderFor opens the embedder that a vector was trained with.
func embedderFor(c *cli.Context, v *vector.Vector) (embed.Embedder, error) {
	e, err := openEmbedder(c, v.Embedder)
	if err != nil && v.Embedder.Revision == "" && c.String("model") == "" {
		err = fmt.Errorf("%w\n%s was not trained on a model from the hub; say where %s is with --model", err, v.Trait.Name, v.Embedder.Model)
	}
	return e, err
}

func traitFlag() cli.Flag {
	return &cli.StringFlag{Name: "trait", Aliases: []string{"t"}, Usage: "a shipped `TRAIT`'s name, or a vector's path", Value: defaultTrait}
}

func loadTrait(name string) (*vector.Vector, error) {
	if slices.Contains(traits.Names(), name) {
		return traits.Load(name)
	}
	v, err := vector.Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is neither a vector's path nor a shipped trait (%s)", name, strings.Join(traits.Names(), ", "))
	}
	return v, err
}
