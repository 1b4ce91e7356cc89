package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/experiments/paper"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func reproduceCommand() *cli.Command {
	return &cli.Command{
		Name:  "reproduce",
		Usage: "run a re-creation of the paper's experiment, and print its figures beside the paper's",
		Description: "Trains on 68 edits to real skills, with plain leave-one-out. The paper's own data is not public.\n" +
			"The method paper runs on " + scoring.PaperModel + " by default, and ours, passages, on the reader.\n" +
			"With --method both, the flags that choose a model are for the method paper alone.",
		Flags: embedderFlags(append(readingFlags(), upstreamFlag(), outputFlag(), jsonFlag(),
			&cli.StringFlag{Name: "method", Usage: "`METHOD`: paper, passages, or both side by side", Value: string(vector.Paper)},
			&cli.Float64Flag{Name: "alpha", Usage: "the ridge penalty `A`, which the paper does not give", Value: 1})...),
		Action: runReproduce,
	}
}

func runReproduce(c *cli.Context) error {
	if err := wantArguments(c, 0); err != nil {
		return err
	}
	methods := map[string][]vector.Method{"paper": {vector.Paper}, "passages": {vector.Passages}, "both": {vector.Paper, vector.Passages}}[c.String("method")]
	if methods == nil {
		return fmt.Errorf("--method is %q; use paper, passages or both", c.String("method"))
	}
	d, err := dataset.LoadFS(c.Context, paper.Files, datasetOptions(c))
	if err != nil {
		return err
	}
	var runs []paper.Run
	for _, method := range methods {
		run, err := reproduce(c, *d, method, len(methods) > 1)
		if err != nil {
			return err
		}
		runs = append(runs, run)
	}
	if c.Bool("json") {
		return nil
	}
	return paper.WriteRuns(os.Stdout, runs...)
}

// reproduce trains one method, beside the other or alone, and saves the result.
func reproduce(c *cli.Context, d dataset.Dataset, method vector.Method, beside bool) (paper.Run, error) {
	open := func() (embed.Embedder, error) { return trainingEmbedder(c, d.Trait, method) }
	if method == vector.Passages {
		d.Trait = paper.ForPassages(d.Trait)
		if b := backend(c); beside {
			b.Model, b.Embeddings, b.Server.URLs = "", "", nil
			open = func() (embed.Embedder, error) {
				return b.ForTraining(c.Context, d.Trait, method, func(*embed.Identity) {})
			}
		}
	}
	v, report, err := trainOn(c, &d, trainer.Options{Method: method, Alpha: c.Float64("alpha"), LeaveOneOut: true, RoutineThreshold: true}, open)
	if err != nil {
		return paper.Run{}, err
	}
	run := paper.Run{Method: string(method), Model: v.Embedder.Model, Rows: paper.Compare(report.Metrics)}
	dir := outputFolder(c, v)
	if beside && c.String("output") != "" {
		dir = filepath.Join(dir, string(method))
	}
	if err := saveTraining(c, dir, v, report, summary{Paper: run.Rows}); err != nil || c.Bool("json") {
		return run, err
	}
	say("Figure 1 is " + filepath.Join(dir, "figure1.png"))
	return run, nil
}
