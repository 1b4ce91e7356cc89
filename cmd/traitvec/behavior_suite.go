package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/behavior/runner"
	"github.com/traitvec/traitvec/cmd/internal/behavior/suite"
	"github.com/traitvec/traitvec/cmd/internal/behavior/verdict"
	"github.com/traitvec/traitvec/internal/atomicfile"
)

func behaviorTestCommand() *cli.Command {
	return &cli.Command{
		Name:        "test",
		Usage:       "test an agent's runs against suites, and gate its release",
		ArgsUsage:   "SUITE.yaml...",
		Description: suite.Keys + "\nA suite's commands run as you, so read a suite that is not yours first.",
		Flags: rubricFlags(
			&cli.StringFlag{Name: "baseline", Usage: "compare with the accepted --json output in `FILE`"},
			&cli.StringFlag{Name: "runs", Usage: "keep the traces of commands under `DIR`", Value: "out/behavior"},
			&cli.StringFlag{Name: "junit", Usage: "write JUnit XML to `FILE`"},
			&cli.StringFlag{Name: "outcomes", Usage: "write the outcomes for traitvec risk to `FILE`"},
			&cli.StringFlag{Name: "usage", Usage: "write the skills' counts for traitvec risk to `FILE`"}),
		Action: runBehaviorTest,
	}
}

func behaviorCalibrateCommand() *cli.Command {
	return &cli.Command{
		Name:      "calibrate",
		Usage:     "set a judge's verdicts against the expected ones of recorded traces",
		ArgsUsage: "SUITE.yaml... --judge URL --judge-model NAME",
		Flags:     rubricFlags(),
		Action:    runBehaviorCalibrate,
	}
}

func rubricFlags(more ...cli.Flag) []cli.Flag {
	return slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "judge", Usage: "send rubrics and traces to the OpenAI-compatible `URL`; its key is read from TRAITVEC_JUDGE_KEY"},
		&cli.StringFlag{Name: "judge-model", Usage: "the `NAME` of the judge's model"},
	}, more, []cli.Flag{jsonFlag()})
}

func runBehaviorTest(c *cli.Context) error {
	r, suites, err := loadSuites(c, c.IsSet("judge") || c.IsSet("judge-model"))
	if err != nil {
		return err
	}
	var baselines map[string]*verdict.Report
	if c.IsSet("baseline") {
		if baselines, err = verdict.ReadBaseline(c.String("baseline")); err != nil {
			return err
		}
		if i := slices.IndexFunc(suites, func(s *suite.Suite) bool { return baselines[s.Name] == nil }); i >= 0 {
			return fmt.Errorf("%s has no report of %s; save one with --json", c.String("baseline"), suites[i].Name)
		}
	}
	reports := make([]*verdict.Report, len(suites))
	for i, s := range suites {
		if reports[i], err = r.Test(c.Context, s, baselines[s.Name]); err != nil {
			return withKeyRemedy(err)
		}
	}
	observed := verdict.Observe(reports)
	if c.IsSet("outcomes") && observed.Unlinked > 0 {
		warn(fmt.Sprint("runs with no outcome, since the case names no trait or the trace no version of a skill: ", observed.Unlinked))
	}
	save := func(flag string, write func(io.Writer) error) error {
		if !c.IsSet(flag) {
			return nil
		}
		if err := atomicfile.Write(c.String(flag), write); err != nil {
			return fmt.Errorf("--%s %w", flag, err)
		}
		return nil
	}
	err = errors.Join(printAll(c, reports), save("outcomes", observed.WriteOutcomes), save("usage", observed.WriteUsage),
		save("junit", func(w io.Writer) error { return verdict.WriteJUnit(w, reports) }))
	if err == nil && slices.ContainsFunc(reports, func(r *verdict.Report) bool { return !r.Passed }) {
		return errRefused
	}
	return err
}

func runBehaviorCalibrate(c *cli.Context) error {
	r, suites, err := loadSuites(c, true)
	if err != nil {
		return err
	}
	for _, s := range suites {
		calibration, err := r.Calibrate(c.Context, s)
		if err == nil {
			err = printAll(c, []*verdict.Calibration{calibration})
		}
		if err != nil {
			return withKeyRemedy(err)
		}
	}
	return nil
}

// loadSuites checks every suite before any of them runs.
func loadSuites(c *cli.Context, judged bool) (r runner.Runner, suites []*suite.Suite, err error) {
	if c.NArg() == 0 {
		return r, nil, wantArguments(c, 1)
	}
	var p progress
	r = runner.Runner{Dir: c.String("runs"), Progress: func(id string, done, total int) { p.update(id, int64(done), int64(total)) }}
	if judged {
		if r.Judge, err = openJudge(c); err != nil {
			return r, nil, err
		}
	}
	for _, path := range c.Args().Slice() {
		s, err := suite.Load(path)
		if err != nil {
			return r, nil, err
		}
		if slices.ContainsFunc(suites, func(other *suite.Suite) bool { return other.Name == s.Name }) {
			return r, nil, fmt.Errorf("%s: another suite is named %s; rename one", path, s.Name)
		}
		suites = append(suites, s)
	}
	return r, suites, nil
}
