package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/features"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/embed/table"
	"github.com/traitvec/traitvec/trainer"
)

func embedCommand() *cli.Command {
	return &cli.Command{
		Name:  "embed",
		Usage: "print embeddings or a vector's features, or store or list what a dataset needs embedded",
		Description: "Each line of FILE.jsonl is a JSON object with a \"text\". The output is JSON, one object a line.\n" +
			"Without --trait, a text gets the model's standard embedding, and --pairs stands for what training embeds.",
		ArgsUsage: "FILE.jsonl | --pairs DATASET -o FILE | --pairs DATASET --list | --pairs FILE --trait TRAIT",
		Flags: embedderFlags(append(readingFlags(), methodFlag(), upstreamFlag(), backgroundFlag(), jsonFlag(),
			&cli.StringFlag{Name: "trait", Aliases: []string{"t"}, Usage: "give the features that the weights of `TRAIT` multiply: a shipped trait, or a vector's path"},
			&cli.StringFlag{Name: "pairs", Usage: "embed what training on `DATASET` would, or with --trait what scoring it would"},
			&cli.BoolFlag{Name: "list", Usage: "print the texts that --pairs needs, and run no model", DisableDefaultText: true},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write a .parquet or .arrow `FILE` for --embeddings"})...),
		Action: runEmbed,
	}
}

func checkEmbedFlags(c *cli.Context) error {
	for _, flag := range []string{"instruction", "dimensions", "method", "background"} {
		if c.IsSet("trait") && c.IsSet(flag) {
			return fmt.Errorf("--%s cannot change what a trained vector reads; leave out that or --trait", flag)
		}
	}
	output, pairs := c.String("output"), c.IsSet("pairs")
	switch {
	case c.Bool("list") && (!pairs || output != ""):
		return errors.New("--list needs --pairs, and prints to standard output; leave out -o")
	case pairs && output == "" && !c.Bool("list") && !c.IsSet("trait"):
		return errors.New("--pairs needs -o FILE, a .parquet or .arrow file to write, or --list, or --trait")
	case output != "":
		if err := table.CheckPath(output); err != nil {
			return err
		}
	}
	if pairs {
		return wantArguments(c, 0)
	}
	return wantArguments(c, 1)
}

func runEmbed(c *cli.Context) error {
	if err := checkEmbedFlags(c); err != nil {
		return err
	}
	switch {
	case c.IsSet("trait"):
		return embedForTrait(c)
	case c.IsSet("pairs"):
		return embedForTraining(c)
	}
	texts, err := dataset.ReadTexts(c.Args().First())
	if err != nil {
		return err
	}
	return embedTexts(c, texts, func() (embed.Embedder, error) {
		return backend(c).Open(c.Context, embed.Identity{Model: scoring.DefaultModel, Instruction: c.String("instruction"), Dimensions: c.Int("dimensions")})
	})
}

func embedForTrait(c *cli.Context) error {
	v, err := loadTrait(c, c.String("trait"))
	if err != nil {
		return err
	}
	open := func() (embed.Embedder, error) {
		e, err := backend(c).For(c.Context, v)
		if err != nil {
			return nil, err
		}
		return e, v.Accepts(c.Context, e)
	}
	if !c.IsSet("pairs") {
		texts, err := dataset.ReadTexts(c.Args().First())
		if err != nil {
			return err
		}
		return embedTexts(c, texts, open)
	}
	pairs, err := dataset.ReadPairs(c.Context, c.String("pairs"), datasetOptions(c))
	if err != nil {
		return err
	}
	edits, err := features.Cut(v, pairs)
	if err != nil {
		return err
	}
	if c.Bool("list") || c.String("output") != "" {
		return embedTexts(c, edits.Texts(), open)
	}
	e, err := open()
	if err != nil {
		return err
	}
	return edits.Each(c.Context, e, func(edit features.Edit) error { return printJSON(edit) })
}

func embedForTraining(c *cli.Context) error {
	d, err := loadDataset(c, c.String("pairs"))
	if err != nil {
		return err
	}
	var e embed.Embedder
	onReader := features.NamesReader(cmp.Or(c.String("model"), d.Trait.Model)) && len(backend(c).Server.URLs) == 0
	if !c.Bool("list") {
		if e, err = trainingEmbedder(c, d.Trait, methodFor(c, d)); err != nil {
			return err
		}
		onReader = e.Identity().Pooling == local.Reader
	}
	if !onReader {
		d.Trait.Claim = ""
	}
	texts, err := trainer.Texts(d, trainer.Options{Method: methodFor(c, d), LeaveOneOut: true, RoutineThreshold: true})
	if err != nil {
		return err
	}
	return embedTexts(c, texts, func() (embed.Embedder, error) { return e, nil })
}

// embedTexts lists the texts, stores their embeddings or prints them, as the flags say.
func embedTexts(c *cli.Context, texts []string, open func() (embed.Embedder, error)) error {
	if c.Bool("list") {
		return printEach(features.List(texts))
	}
	e, err := open()
	if err != nil {
		return err
	}
	if output := c.String("output"); output != "" {
		return storeEmbeddings(c, e, texts, output)
	}
	for chunk := range slices.Chunk(texts, 1<<13) {
		embeddings, err := e.Embed(c.Context, chunk)
		if err == nil {
			err = printEach(embeddings)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func storeEmbeddings(c *cli.Context, e embed.Embedder, texts []string, path string) error {
	embeddings, err := e.Embed(c.Context, texts)
	if err != nil {
		return err
	}
	if err := table.Write(path, e.Identity(), texts, embeddings); err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(map[string]any{"file": path, "texts": len(texts), "embedder": e.Identity()})
	}
	say(fmt.Sprintf("wrote the embeddings of %d texts to %s", len(texts), path))
	return nil
}
