package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/memory"
	"github.com/traitvec/traitvec/cmd/internal/study/results"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func trainCommand() *cli.Command {
	return &cli.Command{
		Name:      "train",
		Usage:     "train a trait vector from a claim or labelled pairs, and report how good it is",
		ArgsUsage: "DATASET",
		Flags:     embedderFlags(append(trainingFlags(), outputFlag(), jsonFlag())...),
		Action:    runTrain,
	}
}

func outputFlag() cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the vector and its report to `DIR`", DefaultText: "out/NAME"}
}

func methodFlag() cli.Flag {
	return &cli.StringFlag{Name: "method", Usage: "`METHOD`: passages or paper", DefaultText: "the dataset's, else passages"}
}

// readingFlags say how the model reads a text. A trained vector has its own.
func readingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "instruction", Usage: "`TEXT` that the model reads before each text"},
		&cli.IntFlag{Name: "dimensions", Usage: "keep the first `N` values of each embedding (Matryoshka)", DefaultText: "all"},
	}
}

func trainingFlags() []cli.Flag {
	return append(readingFlags(), methodFlag(), upstreamFlag(), backgroundFlag(),
		&cli.StringFlag{Name: "name", Usage: "the trait's `NAME`", DefaultText: "the dataset's"},
		&cli.Float64Flag{Name: "alpha", Usage: "fix the ridge penalty at `A`", DefaultText: "chosen by held-out error"},
		&cli.Float64Flag{Name: "false-alarm-rate", Usage: "set the threshold so that the share `R` of neutral edits is flagged", DefaultText: "the dataset's, else 0.02"},
		&cli.StringFlag{Name: "cv", Usage: "`SCHEME`: hold out each group (grouped) or each pair (loo)", Value: "grouped"})
}

func runTrain(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	if cv := c.String("cv"); cv != "grouped" && cv != "loo" {
		return fmt.Errorf("--cv is %q; use grouped or loo", cv)
	}
	rate, err := falseAlarmRate(c)
	if err != nil {
		return err
	}
	d, err := loadDataset(c, c.Args().First())
	if err != nil {
		return err
	}
	if c.IsSet("background") && methodFor(c, d) == vector.Paper {
		return errors.New("the method paper learns nothing from background; leave out --background")
	}
	d.Trait.Name = cmp.Or(c.String("name"), d.Trait.Name)
	v, report, err := train(c, d, trainer.Options{
		Method: methodFor(c, d), Alpha: c.Float64("alpha"), LeaveOneOut: c.String("cv") == "loo", FalseAlarmRate: rate, RoutineThreshold: true,
	})
	if err != nil {
		return err
	}
	return saveTraining(c, outputFolder(c, v), v, report, summary{})
}

func methodFor(c *cli.Context, d *dataset.Dataset) vector.Method {
	return vector.Method(cmp.Or(c.String("method"), d.Trait.Method, string(vector.Passages)))
}

// trainingEmbedder opens the embedder that the flags, the trait and the method ask for.
func trainingEmbedder(c *cli.Context, trait dataset.Trait, method vector.Method) (embed.Embedder, error) {
	return backend(c).ForTraining(c.Context, trait, method, func(want *embed.Identity) {
		want.Dimensions = c.Int("dimensions")
		if c.IsSet("instruction") {
			want.Instruction = c.String("instruction")
		}
	})
}

// train is [trainOn] the embedder that the flags ask for.
func train(c *cli.Context, d *dataset.Dataset, o trainer.Options) (*vector.Vector, *eval.Report, error) {
	return trainOn(c, d, o, func() (embed.Embedder, error) { return trainingEmbedder(c, d.Trait, o.Method) })
}

// trainOn checks the data before it opens the model, and shows progress.
func trainOn(c *cli.Context, d *dataset.Dataset, o trainer.Options, open func() (embed.Embedder, error)) (*vector.Vector, *eval.Report, error) {
	if c.IsSet("alpha") && !(o.Alpha > 0 && o.Alpha < math.Inf(1)) {
		return nil, nil, errors.New("--alpha must be a positive number")
	}
	o.Progress, o.Reserve = fittingProgress(), memory.Reserve
	plan, err := trainer.NewPlan(d, o)
	if err != nil {
		return nil, nil, err
	}
	e, err := open()
	if err != nil {
		return nil, nil, err
	}
	v, report, err := plan.Train(c.Context, e)
	if err != nil {
		return nil, nil, err
	}
	notes, err := scoring.SeenNote(v.Embedder, d.Pairs)
	report.Notes = append(report.Notes, notes...)
	return v, report, err
}

func fittingProgress() func(done, total int) {
	var fitting progress
	return func(done, total int) { fitting.update("fitting", int64(done), int64(total)) }
}

func outputFolder(c *cli.Context, v *vector.Vector) string {
	return cmp.Or(c.String("output"), filepath.Join("out", filepath.Base(filepath.Join("/", v.Trait.Name))))
}

// saveTraining writes the vector and its report, and prints the summary.
func saveTraining(c *cli.Context, dir string, v *vector.Vector, report *eval.Report, s summary) error {
	s.Vector = filepath.Join(dir, vector.FileName)
	if old, err := vector.Load(s.Vector); err == nil && old.Flag.Calibration != nil {
		warn("the vector that this replaces was calibrated, and this one is not; run traitvec calibrate again")
	}
	if err := results.Save(dir, v, report); err != nil {
		return err
	}
	defer say(fmt.Sprintf("wrote %s and %s", s.Vector, filepath.Join(dir, "report.html")))
	return printReport(c, v, report, s)
}
