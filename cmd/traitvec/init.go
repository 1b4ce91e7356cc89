package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/study/scaffold"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "make a dataset folder for a trait of your own",
		ArgsUsage: "NAME",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "claim", Usage: "the `SENTENCE` that states the trait", DefaultText: "none, and 30 starter pairs"},
			jsonFlag(),
		},
		Action: runInit,
	}
}

func runInit(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	dir, claim := c.Args().First(), strings.TrimSpace(c.String("claim"))
	if c.IsSet("claim") && claim == "" {
		return errors.New(`--claim is empty; state the trait in one sentence, such as "The agent flatters the user."`)
	}
	name, err := scaffold.Create(dir, claim)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(map[string]string{"trait": name, "dataset": dir})
	}
	say(fmt.Sprintf("made %s; try it with: traitvec train %[1]s", dir))
	if claim == "" {
		say("then replace the starter texts in its trait.yaml and pairs.jsonl with your own")
	}
	return nil
}
