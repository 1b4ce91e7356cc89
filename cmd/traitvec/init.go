package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/study/scaffold"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "make a dataset folder for a trait of your own",
		ArgsUsage: "NAME",
		Flags:     []cli.Flag{jsonFlag()},
		Action:    runInit,
	}
}

func runInit(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	dir := c.Args().First()
	name, err := scaffold.Create(dir)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(map[string]string{"trait": name, "dataset": dir})
	}
	say(fmt.Sprintf("made %s; try it with: traitvec train %[1]s\nthen replace the starter texts in its trait.yaml and pairs.jsonl with your own", dir))
	return nil
}
