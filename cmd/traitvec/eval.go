package main

import (
	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/trainer"
)

func evalCommand() *cli.Command {
	return &cli.Command{
		Name:      "eval",
		Usage:     "measure a trained vector on labelled pairs",
		ArgsUsage: "DATASET",
		Flags: embedderFlags(append(baselineFlags(), traitFlag(), upstreamFlag(),
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the full report to `DIR`"},
			jsonFlag())...),
		Action: runEval,
	}
}

func runEval(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	v, err := loadTrait(c, c.String("trait"))
	if err != nil {
		return err
	}
	d, err := readDataset(c, c.Args().First())
	if err != nil {
		return err
	}
	baselines, err := planBaselines(c, v.Trait, d.Pairs)
	if err != nil {
		return err
	}
	e, err := backend(c).For(c.Context, v)
	if err != nil {
		return err
	}
	report, err := trainer.Evaluate(c.Context, v, e, d.Pairs)
	if err != nil {
		return err
	}
	report.Rubric = d.Trait.Rubric
	notes, err := scoring.SeenNote(v.Embedder, d.Pairs)
	if report.Notes = append(report.Notes, notes...); err != nil {
		return err
	}
	for _, run := range baselines {
		b, err := run()
		if err != nil {
			return err
		}
		report.Baselines = append(report.Baselines, b)
	}
	if dir := c.String("output"); dir != "" {
		if err := report.Save(dir); err != nil {
			return err
		}
	}
	return printReport(c, v, report, summary{})
}
