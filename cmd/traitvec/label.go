package main

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/traitvec/traitvec/cmd/internal/study/label"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer"
)

func labelCommand() *cli.Command {
	return &cli.Command{
		Name:      "label",
		Usage:     "label a dataset's blank rows in the terminal, the most useful first",
		ArgsUsage: "DATASET",
		Flags: embedderFlags(
			&cli.BoolFlag{Name: "review", Usage: "ask again for the labels that the held-out scores contradict", DisableDefaultText: true},
			upstreamFlag(), jsonFlag()),
		Action: runLabel,
	}
}

func runLabel(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	path := c.Args().First()
	d, err := dataset.Load(c.Context, path, datasetOptions(c))
	if err != nil {
		return err
	}
	var s *label.Session
	var onScreen atomic.Bool
	switch {
	case c.Bool("review"):
		s, err = reviewSession(c, d)
	case len(d.Unlabelled) == 0:
		return fmt.Errorf("%s has no row with a blank label; add some with traitvec mine, or check the labels with --review", path)
	default:
		s, err = blanksSession(c, d, &onScreen)
	}
	if err != nil {
		return err
	}
	if s.Tally().Left > 0 && !c.Bool("json") && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		onScreen.Store(true)
		err = s.Terminal(c.Context, os.Stdin, os.Stdout)
	} else {
		err = s.Script(c.Context, os.Stdin, func(p dataset.Pair) error { return printQuestion(c, p) })
	}
	t := s.Tally()
	if c.Bool("json") && err == nil {
		return printJSON(t)
	}
	say(fmt.Sprintf("saved %d labels, skipped %d, %d left; %s has %d up, %d neutral and %d down", t.Saved, t.Skipped, t.Left, path, t.Up, t.Neutral, t.Down))
	return err
}

func printQuestion(c *cli.Context, p dataset.Pair) error {
	if c.Bool("json") {
		return printJSON(map[string]string{"id": p.ID, "before": p.Before, "after": p.After})
	}
	_, err := fmt.Println(label.Text(p))
	return err
}

// blanksSession shows the embedder's progress until the session has the screen.
func blanksSession(c *cli.Context, d *dataset.Dataset, onScreen *atomic.Bool) (*label.Session, error) {
	b, bar := backend(c), new(progress)
	b.Progress = func() func(string, int64, int64) {
		return func(task string, done, total int64) {
			if !onScreen.Load() {
				bar.update(task, done, total)
			}
		}
	}
	e, err := b.ForTraining(c.Context, d.Trait, methodFor(c, d), func(*embed.Identity) {})
	if err != nil {
		return nil, err
	}
	return label.Blanks(c.Context, d, e)
}

func reviewSession(c *cli.Context, d *dataset.Dataset) (*label.Session, error) {
	_, report, err := train(c, d, trainer.Options{Method: methodFor(c, d)})
	if err != nil {
		return nil, err
	}
	if len(report.Predictions) == 0 {
		return nil, fmt.Errorf("%s has too few labels to hold any out; label pairs in 3 or more groups first", c.Args().First())
	}
	var suspects []dataset.Pair
	for _, suspect := range eval.Suspects(report.Predictions) {
		suspects = append(suspects, d.Pairs[slices.IndexFunc(d.Pairs, func(p dataset.Pair) bool { return p.ID == suspect.ID })])
	}
	say(fmt.Sprintf("suspect labels: %d of %d", len(suspects), len(d.Pairs)))
	return label.Review(d, suspects)
}
