package main

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/study/compare"
	"github.com/traitvec/traitvec/vector"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:        "compare",
		Usage:       "show two vectors' cosine, their metrics, and the verdicts that change",
		Description: "A and B are each a shipped trait's name or a vector's path. Only --pairs needs a model.",
		ArgsUsage:   "A B",
		Flags: embedderFlags(upstreamFlag(), jsonFlag(),
			&cli.StringFlag{Name: "pairs", Usage: "list the pairs in `FILE` that only one of the two flags"}),
		Action: runCompare,
	}
}

func runCompare(c *cli.Context) error {
	if err := wantArguments(c, 2); err != nil {
		return err
	}
	a, errA := loadTrait(c, c.Args().Get(0))
	b, errB := loadTrait(c, c.Args().Get(1))
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	results, err := scoreOptionalPairs(c, []*vector.Vector{a, b})
	if err != nil {
		return err
	}
	comparison := compare.Two(c.Context, a, b, results)
	if c.Bool("json") {
		return printJSON(comparison)
	}
	return comparison.Write(os.Stdout)
}
