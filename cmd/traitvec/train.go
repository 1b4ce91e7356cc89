package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func trainCommand() *cli.Command {
	return &cli.Command{
		Name:      "train",
		Usage:     "train a trait vector on labelled pairs, and report how good it is",
		ArgsUsage: "DATASET",
		Flags: embedderFlags(append(trainingFlags(),
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the vector and its report to `DIR`", DefaultText: "out/NAME"},
			jsonFlag())...),
		Action: runTrain,
	}
}

func trainingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "method", Usage: "`METHOD`: passages or paper", DefaultText: "the dataset's, else passages"},
		&cli.StringFlag{Name: "name", Usage: "the trait's `NAME`", DefaultText: "the dataset's"},
		&cli.StringFlag{Name: "instruction", Usage: "`TEXT` that the model reads before each text"},
		&cli.Float64Flag{Name: "alpha", Usage: "fix the ridge penalty at `A`", DefaultText: "chosen by PRESS"},
		&cli.StringFlag{Name: "cv", Usage: "`SCHEME`: hold out each group (grouped) or each pair (loo)", Value: "grouped"},
	}
}

func runTrain(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	d, err := dataset.Load(c.Context, c.Args().First(), dataset.Options{})
	if err != nil {
		return err
	}
	d.Trait.Name = cmp.Or(c.String("name"), d.Trait.Name)
	v, report, err := train(c, d)
	if err != nil {
		return err
	}
	return saveTraining(c, v, report)
}

// train settles the options from the flags and the dataset, and trains.
func train(c *cli.Context, d *dataset.Dataset) (*vector.Vector, *eval.Report, error) {
	var fitting progress
	o := trainer.Options{
		Method:      vector.Method(cmp.Or(c.String("method"), d.Trait.Method, string(vector.Passages))),
		Alpha:       c.Float64("alpha"),
		LeaveOneOut: c.String("cv") == "loo",
		Progress:    func(done, total int) { fitting.update("fitting", int64(done), int64(total)) },
	}
	if cv := c.String("cv"); cv != "grouped" && cv != "loo" {
		return nil, nil, fmt.Errorf("--cv is %q; use grouped or loo", cv)
	}
	if c.IsSet("alpha") && !(o.Alpha > 0 && o.Alpha < math.Inf(1)) {
		return nil, nil, errors.New("--alpha must be a positive number")
	}
	if err := trainer.Check(d, o); err != nil {
		return nil, nil, err
	}
	want := embed.Identity{Model: cmp.Or(d.Trait.Model, defaultModel), Instruction: d.Trait.Instruction}
	if o.Method == vector.Passages {
		want.Pooling = local.InnerLayers
	}
	if c.IsSet("instruction") {
		want.Instruction = c.String("instruction")
	}
	e, err := openEmbedder(c, want)
	if err != nil {
		return nil, nil, err
	}
	return trainer.Train(c.Context, d, e, o)
}

func saveTraining(c *cli.Context, v *vector.Vector, report *eval.Report) error {
	dir := cmp.Or(c.String("output"), filepath.Join("out", filepath.Base(filepath.Join("/", v.Trait.Name))))
	if err := report.Save(dir); err != nil {
		return err
	}
	path := filepath.Join(dir, vector.FileName)
	data, err := v.Encode()
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		return err
	}
	if err := printReport(c, report, summary{Trait: v.Trait.Name, Vector: path, Alpha: v.Alpha, Threshold: v.Flag.Threshold}); err != nil {
		return err
	}
	say(fmt.Sprintf("wrote %s and %s", path, filepath.Join(dir, "report.html")))
	return nil
}
