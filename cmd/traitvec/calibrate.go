package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/calibrate"
	"github.com/traitvec/traitvec/cmd/internal/study/results"
	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/vector"
)

func calibrateCommand() *cli.Command {
	return &cli.Command{
		Name:  "calibrate",
		Usage: "set a vector's threshold from a repository's history",
		Description: "VECTOR is a vector's path, and is rewritten, or a shipped trait's name. Nothing is retrained.\n" +
			"Each PATH, from the repository's folder, keeps the history to the skills at or under it.",
		ArgsUsage: "VECTOR [PATH...]",
		Flags: embedderFlags(
			&cli.StringFlag{Name: "repo", Usage: "read the history of the repository in `DIR`", Value: "."},
			&cli.Float64Flag{Name: "false-alarm-rate", Usage: "let the share `R` of commits fail", DefaultText: "the vector's"},
			&cli.IntFlag{Name: "last", Usage: "use only the newest `N` commits that change an agent file", DefaultText: "all"},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the calibrated vector to `PATH`, a .json file or a folder", DefaultText: "VECTOR"},
			&cli.BoolFlag{Name: "dry-run", Usage: "write nothing", DisableDefaultText: true},
			jsonFlag()),
		Action: runCalibrate,
	}
}

func runCalibrate(c *cli.Context) error {
	if c.NArg() == 0 {
		return wantArguments(c, 1)
	}
	if c.IsSet("last") && c.Int("last") < 1 {
		return errors.New("--last must be a positive number of commits")
	}
	name := c.Args().First()
	v, errVector := loadTrait(c, name)
	rate, errRate := falseAlarmRate(c)
	if err := cmp.Or(errRate, errVector); err != nil {
		return err
	}
	o := calibrate.Options{Rate: cmp.Or(rate, v.Flag.FalseAlarmRate), Paths: c.Args().Tail(), HeldOut: heldOutBeside(name, v)}
	commits, err := readCommits(c, o.Paths)
	if err != nil {
		return err
	}
	if c.IsSet("last") {
		commits = commits[max(0, len(commits)-c.Int("last")):]
	}
	if err := calibrate.Enough(len(commits), o.Rate); err != nil {
		return err
	}
	panel := scoring.NewPanel([]*vector.Vector{v}, opener(c))
	if err := calibrate.Score(c.Context, panel, commits); err != nil {
		return err
	}
	o.Precision = panel.Sources()[0].Precision
	calibrated, report, err := calibrate.Set(v, commits, o)
	if err != nil {
		return err
	}
	for _, note := range report.Notes {
		warn(note)
	}
	if now, err := loadTrait(c, name); err != nil || !reflect.DeepEqual(now, v) {
		return errors.Join(err, fmt.Errorf("%s changed while the commits were scored; calibrate again", name))
	}
	outcome, err := saveCalibrated(c, calibrated, report)
	if err != nil {
		return err
	}
	defer say(outcome)
	if c.Bool("json") {
		return printJSON(report)
	}
	_, err = fmt.Print(report)
	return err
}

// heldOutBeside returns the held-out predictions that training left beside a vector, if it did.
func heldOutBeside(name string, v *vector.Vector) []eval.Prediction {
	if _, _, shipped := scoring.Shipped(name); shipped {
		return nil
	}
	return results.HeldOut(name, v)
}

// falseAlarmRate is 0 if the flag is not given.
func falseAlarmRate(c *cli.Context) (float64, error) {
	rate := c.Float64("false-alarm-rate")
	if inRange := rate > 0 && rate < 1; c.IsSet("false-alarm-rate") && !inRange {
		return 0, errors.New("--false-alarm-rate must be above 0 and below 1; write 2% as 0.02")
	}
	return rate, nil
}

func readCommits(c *cli.Context, paths []string) ([]*calibrate.Commit, error) {
	edits, unreadable, err := history.ReadEdits(c.Context, c.String("repo"), paths)
	if err != nil {
		return nil, fmt.Errorf("--repo %s: %w", c.String("repo"), err)
	}
	if len(unreadable) > 0 {
		warn(fmt.Sprintf("%d versions have no text to score, and are left out; the first is %s", len(unreadable), unreadable[0].Unreadable))
	}
	return calibrate.Commits(edits), nil
}

// saveCalibrated writes the vector where the flags say, and returns what to tell the user.
func saveCalibrated(c *cli.Context, v *vector.Vector, report *calibrate.Report) (string, error) {
	path := c.String("output")
	trait, _, shipped := scoring.Shipped(c.Args().First())
	switch {
	case c.Bool("dry-run"):
		return "nothing was written", nil
	case path == "" && shipped:
		major, _, _ := strings.Cut(v.Trait.Version, ".")
		return fmt.Sprintf("a shipped vector is not rewritten; write a copy with -o, or put this in .traitvec.yaml:\n  thresholds: {%s: %v}",
			scoring.Pin(trait, major), report.Threshold), nil
	case path == "":
		path = c.Args().First()
	case filepath.Ext(path) != ".json":
		if err := os.MkdirAll(path, 0o777); err != nil {
			return "", err
		}
	}
	data, err := v.Encode()
	if err != nil {
		return "", err
	}
	report.Vector = results.File(path)
	return "wrote " + report.Vector, atomicfile.WriteBytes(report.Vector, data)
}
