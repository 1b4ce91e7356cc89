package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/experiments/paper"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func reproduceCommand() *cli.Command {
	return &cli.Command{
		Name:  "reproduce",
		Usage: "run a re-creation of the paper's experiment, and print its figures beside the paper's",
		Description: "Trains the method paper on 68 edits to real skills, with plain leave-one-out.\n" +
			"The default model is " + scoring.PaperModel + ". The paper's own data is not public.",
		Flags: embedderFlags(append(readingFlags(), upstreamFlag(), outputFlag(), jsonFlag(),
			&cli.Float64Flag{Name: "alpha", Usage: "the ridge penalty `A`, which the paper does not give", Value: 1})...),
		Action: runReproduce,
	}
}

func runReproduce(c *cli.Context) error {
	if err := wantArguments(c, 0); err != nil {
		return err
	}
	d, err := dataset.LoadFS(c.Context, paper.Files, datasetOptions(c))
	if err != nil {
		return err
	}
	v, report, err := train(c, d, trainer.Options{Method: vector.Paper, Alpha: c.Float64("alpha"), LeaveOneOut: true})
	if err != nil {
		return err
	}
	rows := paper.Compare(report.Metrics)
	dir, err := saveTraining(c, v, report, summary{Paper: rows})
	if err != nil || c.Bool("json") {
		return err
	}
	say(fmt.Sprintf("Figure 1 is %s", filepath.Join(dir, "figure1.png")))
	return paper.WriteTable(os.Stdout, v.Embedder.Model, rows)
}
