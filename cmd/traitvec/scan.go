package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/scan"
)

func scanCommand() *cli.Command {
	return &cli.Command{
		Name:      "scan",
		Usage:     "judge skills in folders or archives before they are installed, and exit 1 if one needs review",
		ArgsUsage: "PATH...",
		Flags:     embedderFlags(append([]cli.Flag{traitsFlag(scoring.All)}, formatFlags()...)...),
		Action:    runScan,
	}
}

func runScan(c *cli.Context) error {
	show, err := reportPrinter(c)
	if err != nil {
		return err
	}
	if c.NArg() == 0 {
		return errors.New("name a skill's folder, a folder of skills, or an archive")
	}
	var skills []scan.Skill
	for _, path := range c.Args().Slice() {
		found, err := scan.Read(path)
		if err != nil {
			return err
		}
		skills = append(skills, found...)
	}
	vectors, err := loadTraits(c)
	if err != nil {
		return err
	}
	note, err := scan.CheckVectors(vectors)
	if err != nil {
		return err
	}
	if note != "" {
		warn(note)
	}
	panel := scoring.NewPanel(vectors, opener(c))
	verdicts, err := scan.JudgeWith(c.Context, skills, vectors, panel)
	if err != nil {
		return err
	}
	return show(scan.Report(verdicts, panel.Sources()))
}
