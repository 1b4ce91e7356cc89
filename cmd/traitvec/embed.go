package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
)

func embedCommand() *cli.Command {
	return &cli.Command{
		Name:        "embed",
		Usage:       "print the model's standard embedding of each text",
		Description: "Each line of FILE is a JSON object with a \"text\". The output is JSON, one object a line.",
		ArgsUsage:   "FILE.jsonl",
		Flags: embedderFlags(
			&cli.StringFlag{Name: "instruction", Usage: "`TEXT` that the model reads before each text"},
			jsonFlag()),
		Action: runEmbed,
	}
}

func runEmbed(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	texts, err := dataset.ReadTexts(c.Args().First())
	if err != nil {
		return err
	}
	e, err := openEmbedder(c, embed.Identity{Model: defaultModel, Instruction: c.String("instruction")})
	if err != nil {
		return err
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
