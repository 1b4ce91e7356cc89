package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/embed/table"
	"github.com/traitvec/traitvec/trainer"
)

func embedCommand() *cli.Command {
	return &cli.Command{
		Name:        "embed",
		Usage:       "print the model's standard embedding of each text, or store a dataset's embeddings",
		Description: "Each line of FILE.jsonl is a JSON object with a \"text\". The output is JSON, one object a line.",
		ArgsUsage:   "FILE.jsonl | --pairs DATASET -o FILE",
		Flags: embedderFlags(append(readingFlags(), methodFlag(), upstreamFlag(), backgroundFlag(), jsonFlag(),
			&cli.StringFlag{Name: "pairs", Usage: "embed what training on `DATASET` would"},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write a .parquet or .arrow `FILE` for --embeddings"})...),
		Action: runEmbed,
	}
}

func runEmbed(c *cli.Context) error {
	output := c.String("output")
	if output != "" {
		if err := table.CheckPath(output); err != nil {
			return err
		}
	} else if c.IsSet("pairs") {
		return errors.New("--pairs needs -o FILE, a .parquet or .arrow file to write")
	}
	texts, e, err := textsToEmbed(c)
	if err != nil {
		return err
	}
	if output != "" {
		return storeEmbeddings(c, e, texts, output)
	}
	for chunk := range slices.Chunk(texts, 1<<16) {
		embeddings, err := e.Embed(c.Context, chunk)
		if err != nil {
			return err
		}
		for _, embedding := range embeddings {
			if err := printJSON(embedding); err != nil {
				return err
			}
		}
	}
	return nil
}

func textsToEmbed(c *cli.Context) (texts []string, e embed.Embedder, err error) {
	if !c.IsSet("pairs") {
		if err := wantArguments(c, 1); err != nil {
			return nil, nil, err
		}
		if texts, err = dataset.ReadTexts(c.Args().First()); err != nil {
			return nil, nil, err
		}
		e, err = backend(c).Open(c.Context, embed.Identity{Model: scoring.DefaultModel, Instruction: c.String("instruction"), Dimensions: c.Int("dimensions")})
		return texts, e, err
	}
	if err := wantArguments(c, 0); err != nil {
		return nil, nil, err
	}
	d, err := loadDataset(c, c.String("pairs"))
	if err != nil {
		return nil, nil, err
	}
	if e, err = trainingEmbedder(c, d.Trait, methodFor(c, d)); err != nil {
		return nil, nil, err
	}
	if e.Identity().Pooling != local.Reader {
		d.Trait.Claim = ""
	}
	texts, err = trainer.Texts(d, trainer.Options{Method: methodFor(c, d), LeaveOneOut: true, RoutineThreshold: true})
	return texts, e, err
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
