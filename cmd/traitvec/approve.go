package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/track/gate"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/internal/gitrepo"
	"github.com/traitvec/traitvec/internal/plain"
)

func approveCommand() *cli.Command {
	return &cli.Command{
		Name:      "approve",
		Usage:     "accept files as they are now, with a reason, in " + project.ApprovalsFile,
		ArgsUsage: "--reason WHY PATH... | --reason WHY --all",
		Flags: embedderFlags(append(comparisonFlags(),
			&cli.StringFlag{Name: "reason", Usage: "say `WHY` this is accepted"},
			&cli.StringFlag{Name: "by", Usage: "record `WHO` accepts it", DefaultText: "git's author"},
			&cli.StringFlag{Name: "expires", Usage: "let it count until `DAY`, such as 2030-01-31, or for a number of days, such as 90d"},
			&cli.BoolFlag{Name: "all", Usage: "accept every change, and give a baseline to each agent file that has none", DisableDefaultText: true},
			&cli.StringSliceFlag{Name: "level", Usage: "record a baseline with the reviewed level `TRAIT=VALUE`; repeat for several", DefaultText: "0"},
			&cli.StringFlag{Name: "digest", Usage: "accept the content with the `DIGEST` that check printed, which need not be here; PATH is from the top"},
			&cli.StringFlag{Name: "as", Usage: "with --digest, the `KIND` of approval: edit, baseline or removal", Value: string(project.Edit)},
			&cli.StringSliceFlag{Name: "finding", Usage: "with --digest, also accept the finding with the `ID` that check printed, whatever else changes; repeat for several"},
			&cli.StringFlag{Name: "folder", Usage: "approve in `DIR`, without git; PATH is from there"},
			jsonFlag())...),
		Action: runApprove,
	}
}

func runApprove(c *cli.Context) error {
	switch {
	case c.Bool("all") == c.Args().Present():
		return fmt.Errorf("usage: %s %s; see %[1]s --help", c.Command.HelpName, c.Command.ArgsUsage)
	case c.IsSet("digest") && c.NArg() != 1, (c.IsSet("as") || c.IsSet("finding")) && !c.IsSet("digest"):
		return errors.New("--digest takes one path, and --as and --finding need --digest; copy the command that check prints")
	}
	if !c.IsSet("folder") {
		return inRepository(c, "to approve in a plain folder, use --folder DIR", func(repo *gitrepo.Repo, s *gate.Comparison, paths []string) error {
			tree, err := project.Working(repo)
			if err != nil {
				return err
			}
			s.Policy, s.Base = tree, ""
			return approve(c, s, paths)
		})
	}
	s, err := folderComparison(c, c.String("folder"), c.String("folder"))
	if err != nil {
		return err
	}
	paths := c.Args().Slice()
	for i := range paths {
		paths[i] = filepath.ToSlash(filepath.Clean(paths[i]))
	}
	return approve(c, s, paths)
}

func approve(c *cli.Context, s *gate.Comparison, paths []string) error {
	levels, errLevels := parseLevels(c.StringSlice("level"))
	terms := gate.Terms{Reason: c.String("reason"), By: cmp.Or(c.String("by"), s.User()), Expires: c.String("expires"), Levels: levels}
	if err := errors.Join(errLevels, terms.Resolve(s.Today)); err != nil {
		return err
	}
	p, err := s.Load(backend(c).DefaultVersion(c.Context))
	if err != nil {
		return err
	}
	var lasting map[string][]string
	if !c.IsSet("digest") {
		if lasting, err = s.Lasting(c.Context, p, paths, opener(c)); err != nil {
			return err
		}
	}
	approvals := []project.Approval{{
		Path: filepath.ToSlash(filepath.Clean(c.Args().First())), Kind: project.Kind(c.String("as")), Digest: c.String("digest"), Findings: c.StringSlice("finding"),
	}}
	err = p.UpdateApprovals(c.Context, s.Policy, func() (changed bool, err error) {
		if !c.IsSet("digest") {
			if approvals, err = s.Approvals(p, paths, lasting, len(levels) > 0); err != nil || len(approvals) == 0 {
				return false, err
			}
		}
		return true, s.Record(p, approvals, terms)
	})
	if err != nil {
		return err
	}
	if len(approvals) == 0 {
		say("Nothing to approve.")
		return nil
	}
	for _, a := range approvals {
		if c.Bool("json") {
			err = printJSON(a)
		} else {
			_, err = fmt.Printf("approved  %-8s  %s\n", a.Kind, plain.Line(a.Path))
		}
		if err != nil {
			return err
		}
	}
	counts := "once it is on the base branch."
	if len(p.Approvers) > 0 {
		counts = "once an approver has reviewed it."
	}
	say("Now commit " + project.ApprovalsFile + ". For check --base it counts " + counts)
	return nil
}

func parseLevels(flags []string) (map[string]float64, error) {
	levels := map[string]float64{}
	for _, flag := range flags {
		trait, value, _ := strings.Cut(flag, "=")
		level, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(level) || math.IsInf(level, 0) {
			return nil, fmt.Errorf("--level %s: write a trait and a number, such as %s=0.5", flag, defaultTrait)
		}
		levels[trait] = level
	}
	return levels, nil
}
