package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/behavior/spec"
	"github.com/traitvec/traitvec/internal/plain"
)

func behaviorCommand() *cli.Command {
	const about = "PATH is a project (by default, this folder), its .agents/behaviors, a spec's folder or a BEHAVIOR.md.\n" +
		"Exits 1 if a spec is invalid."
	return &cli.Command{
		Name:  "behavior",
		Usage: "test what an agent really does, against BEHAVIOR.md specs",
		Subcommands: []*cli.Command{
			{
				Name: "validate", Usage: "check specs against the AgentBehavior format", Description: about,
				ArgsUsage: "[PATH]", Flags: []cli.Flag{jsonFlag()}, Action: withSpecs(printDiagnostics),
			},
			{
				Name: "list", Usage: "list the valid specs", Description: about,
				ArgsUsage: "[PATH]", Flags: []cli.Flag{jsonFlag()}, Action: withSpecs(printSpecs),
			},
			behaviorTestCommand(), behaviorCalibrateCommand(),
		},
	}
}

// withSpecs returns an action that finds the specs, shows them, and refuses if one is invalid.
func withSpecs(show func(*cli.Context, []spec.Spec, []spec.Diagnostic) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.NArg() > 1 {
			return wantArguments(c, 1)
		}
		specs, diagnostics, err := spec.Discover(cmp.Or(c.Args().First(), "."))
		if err != nil {
			return err
		}
		if err := show(c, specs, diagnostics); err != nil || spec.Valid(diagnostics) {
			return err
		}
		return errRefused
	}
}

func printDiagnostics(c *cli.Context, specs []spec.Spec, diagnostics []spec.Diagnostic) error {
	if c.Bool("json") {
		return printJSON(map[string]any{"valid": spec.Valid(diagnostics), "specs": specs, "diagnostics": diagnostics})
	}
	count := map[string]int{}
	for _, d := range diagnostics {
		count[d.Severity]++
		fmt.Println(plain.Line(d.String()))
	}
	_, err := fmt.Printf("Valid specs: %d. Errors: %d. Warnings: %d.\n", len(specs), count[spec.Error], count[spec.Warning])
	return err
}

func printSpecs(c *cli.Context, specs []spec.Spec, diagnostics []spec.Diagnostic) error {
	for _, d := range diagnostics {
		say(plain.Line(d.String()))
	}
	for _, s := range specs {
		if !c.Bool("json") {
			fmt.Printf("%s  %s\n  %s\n", s.Name, plain.Line(s.Location), plain.Line(strings.Join(strings.Fields(s.Description), " ")))
		} else if err := printJSON(s); err != nil {
			return err
		}
	}
	return nil
}
