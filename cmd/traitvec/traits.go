package main

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/compare"
)

func traitsCommand() *cli.Command {
	return &cli.Command{
		Name:        "traits",
		Usage:       "list the shipped traits, their held-out figures, and how they correlate",
		Description: "Figures come with their 95% intervals. Only --pairs needs a model.",
		ArgsUsage:   "[--pairs FILE]",
		Flags: embedderFlags(traitsFlag(scoring.All), upstreamFlag(), jsonFlag(),
			&cli.StringFlag{Name: "pairs", Usage: "also correlate the traits' scores on the pairs in `FILE`"}),
		Action: runTraits,
	}
}

func runTraits(c *cli.Context) error {
	if err := wantArguments(c, 0); err != nil {
		return err
	}
	vectors, err := loadTraits(c)
	if err != nil {
		return err
	}
	results, err := scoreOptionalPairs(c, vectors)
	if err != nil {
		return err
	}
	entries := compare.List(c.Context, vectors, results)
	if !c.Bool("json") {
		return compare.WriteList(os.Stdout, entries, len(results))
	}
	for _, entry := range entries {
		if err := printJSON(entry); err != nil {
			return err
		}
	}
	return nil
}
