package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/study/calibrate"
	"github.com/traitvec/traitvec/cmd/internal/study/verify"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/vector"
)

func verifyCommand() *cli.Command {
	command := &cli.Command{
		Name:        "verify",
		Usage:       "retrain a stored vector, and exit 1 if it differs or a metric is under its floor",
		Description: "The method, the embedder, its precision and the validation scheme are the stored vector's. Nothing is written but the cache.",
		ArgsUsage:   "DATASET",
		Flags: embedderFlags(upstreamFlag(), backgroundFlag(), jsonFlag(),
			&cli.StringFlag{Name: "vector", Usage: "the stored vector's `PATH`", DefaultText: "DATASET/" + vector.FileName},
			&cli.StringFlag{Name: "repo", Usage: "repeat the vector's calibration on the repository in `DIR`"},
			&cli.Float64Flag{Name: "tolerance", Usage: "let the weights differ by the share `T` of their length", Value: verify.DefaultTolerance}),
		Action: runVerify,
	}
	for _, flag := range command.Flags {
		if f, ok := flag.(*cli.StringFlag); ok && f.Name == "precision" {
			f.EnvVars, f.DefaultText = nil, "the vector's"
		}
	}
	return command
}

func runVerify(c *cli.Context) error {
	if err := wantArguments(c, 1); err != nil {
		return err
	}
	tolerance := c.Float64("tolerance")
	if inRange := tolerance >= 0 && tolerance < 1; !inRange {
		return errors.New("--tolerance must be at least 0 and below 1")
	}
	d, err := loadDataset(c, c.Args().First())
	if err != nil {
		return err
	}
	path := cmp.Or(c.String("vector"), filepath.Join(c.Args().First(), vector.FileName))
	stored, err := vector.Load(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("there is no vector at %s; train one, and name it with --vector", path)
	} else if err != nil {
		return err
	}
	if !c.IsSet("precision") && stored.Embedder.Precision() == "fast" {
		if err := c.Set("precision", "fast"); err != nil {
			return err
		}
	}
	o := verify.Options{Open: opener(c), Tolerance: tolerance, Progress: fittingProgress()}
	if c.IsSet("repo") {
		if stored.Flag.Calibration == nil {
			return fmt.Errorf("%s was not calibrated; leave out --repo", path)
		}
		o.History = func(paths []string) ([]*calibrate.Commit, error) { return readCommits(c, paths) }
	}
	report, err := verify.Run(c.Context, d, stored, o)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		err = printJSON(report)
	} else {
		_, err = os.Stdout.WriteString(formatVerification(path, report))
	}
	if err == nil && !report.Verified {
		return errRefused
	}
	return err
}

func formatVerification(path string, r *verify.Report) string {
	out := plain.Line(path)
	switch {
	case !r.Verified:
		out += ": NOT VERIFIED\n"
	case r.Identical:
		out += ": verified; retraining gives the same bytes\n"
	case len(r.NotCompared) > 0:
		out += fmt.Sprintf(": weights verified; a fit at the stored alpha differs by %.2g of their length\n", *r.Distance)
	default:
		out += fmt.Sprintf(": verified within the tolerance of %g; the bytes differ, and the weights by %.2g of their length\n", r.Tolerance, *r.Distance)
	}
	for _, d := range r.Differences {
		out += fmt.Sprintf("  %s: %s\n", d.What, plain.Line(d.Detail))
	}
	if r.Verified && r.Calibration == verify.Recorded {
		out += "  The threshold was calibrated after training, and agrees with its record; --repo would check that against the history.\n"
	} else if r.Verified && r.Calibration == verify.Repeated {
		out += "  The threshold was calibrated after training, and the same commits give it again.\n"
	}
	if len(r.NotCompared) > 0 {
		out += "  Not compared, since another procedure validated this vector: the choice of alpha, the threshold and the held-out figures.\n" +
			"  The threshold was only checked against the stored figures, and those against the floors. Train again to have all compared.\n"
	}
	return out + "  " + plain.Line(fmt.Sprintf("%s, model %s, precision %s", strings.TrimSpace(r.Trait+" "+r.Version), r.Model, r.Precision)) + "\n"
}
