package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/cmd/internal/track/risk"
)

func riskCommand() *cli.Command {
	return &cli.Command{
		Name:      "risk",
		Usage:     "turn the skills' levels into the probability of a violation",
		ArgsUsage: "[PATH...]",
		Flags: embedderFlags(projectTraitsFlag(),
			&cli.StringFlag{Name: "map", Usage: "read a top-down map from `FILE`, with rows of level and probability", DefaultText: "an uncalibrated convention"},
			&cli.StringFlag{Name: "outcomes", Usage: "fit the map to `FILE`, with rows of trait, violated, and level or else path and sha256"},
			&cli.StringFlag{Name: "usage", Usage: "weigh the skills by `FILE`, with rows of path and count", DefaultText: "equally"},
			jsonFlag()),
		Action: runRisk,
	}
}

func runRisk(c *cli.Context) error {
	var in risk.Inputs
	var errMap, errOutcomes, errUsage error
	if c.IsSet("map") {
		in.Maps, errMap = risk.ReadMaps(c.String("map"))
	}
	if c.IsSet("outcomes") {
		in.Outcomes, errOutcomes = risk.ReadOutcomes(c.String("outcomes"))
	}
	if c.IsSet("usage") {
		in.Usage, errUsage = risk.ReadUsage(c.String("usage"))
	}
	if err := errors.Join(errMap, errOutcomes, errUsage); err != nil {
		return err
	}
	ran := in.OutcomePaths()
	traits, paths, err := loadHistory(c, history.Need{Scan: true, Levels: len(ran) > 0}, ran)
	if err != nil {
		return err
	}
	in.Paths = paths
	reports, err := risk.Assess(traits, in)
	if err != nil {
		return err
	}
	for _, r := range reports {
		for _, note := range r.Notes {
			warn(r.Trait + ": " + note)
		}
	}
	return printAll(c, reports)
}
