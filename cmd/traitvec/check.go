package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/track/gate"
	"github.com/traitvec/traitvec/cmd/internal/track/gate/render"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "score what changed in a repository's agent files, and exit 1 if it needs review",
		ArgsUsage: "[PATH...] | --folders BEFORE AFTER",
		Flags: embedderFlags(append(comparisonFlags(),
			&cli.BoolFlag{Name: "folders", Usage: "compare two folders, under the first one's configuration and approvals", DisableDefaultText: true},
			projectTraitsFlag(),
			&cli.StringFlag{Name: "format", Usage: "print `FORMAT`: text, json, sarif, markdown or github", Value: "text"},
			jsonFlag())...),
		Action: runCheck,
	}
}

func comparisonFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "base", Usage: "compare with where the branch left `REV`", DefaultText: "HEAD"},
		&cli.BoolFlag{Name: "staged", Usage: "read the index, and not the working tree", DisableDefaultText: true},
	}
}

func runCheck(c *cli.Context) error {
	name := c.String("format")
	if c.Bool("json") {
		if c.IsSet("format") && name != "json" {
			return errors.New("--json and --format disagree; leave one of them out")
		}
		name = "json"
	}
	format, err := render.Named(name)
	if err != nil {
		return err
	}
	if c.Bool("folders") {
		if err := wantArguments(c, 2); err != nil {
			return err
		}
		s, err := folderComparison(c, c.Args().Get(0), c.Args().Get(1))
		if err != nil {
			return err
		}
		return check(c, s, nil, format)
	}
	return inRepository(c, "to compare two folders, use --folders BEFORE AFTER", func(_ *gitrepo.Repo, s *gate.Comparison, paths []string) error {
		return check(c, s, paths, format)
	})
}

func check(c *cli.Context, s *gate.Comparison, paths []string, format render.Format) error {
	p, err := s.Load(backend(c).DefaultVersion(c.Context))
	if err != nil {
		return err
	}
	if c.IsSet("trait") {
		if err := p.Use(c.StringSlice("trait")); err != nil {
			return err
		}
	}
	report := render.Report{Version: version()}
	if report.Report, err = s.Check(c.Context, p, paths, opener(c)); err != nil {
		return err
	}
	if c.Bool("folders") {
		report.Folder = s.Base
	}
	out, err := format(report)
	if err != nil {
		return err
	}
	if c.Bool("json") || c.String("format") == "json" {
		for _, name := range report.Policy {
			warn(report.PolicyNote(name))
		}
	}
	if _, err = os.Stdout.WriteString(out); err == nil && report.Failed() > 0 {
		return errRefused
	}
	return err
}

// inRepository calls run with what [comparisonFlags] choose, and the arguments as paths from the top.
func inRepository(c *cli.Context, withoutGit string, run func(*gitrepo.Repo, *gate.Comparison, []string) error) error {
	if c.IsSet("base") && c.String("base") == "" {
		return errors.New("--base is empty; name the branch that the change is for")
	}
	repo, err := gitrepo.Open(c.Context, ".")
	if err != nil {
		return fmt.Errorf("%w\n%s", err, withoutGit)
	}
	defer repo.Close()
	paths := c.Args().Slice()
	for i := range paths {
		if paths[i], err = repo.Path(paths[i]); err != nil {
			return err
		}
	}
	s, err := gate.InRepo(repo, c.String("base"), c.Bool("staged"))
	if err != nil {
		return err
	}
	s.Warn = warn
	return run(repo, s, paths)
}

func folderComparison(c *cli.Context, before, after string) (*gate.Comparison, error) {
	if c.IsSet("base") || c.IsSet("staged") {
		return nil, errors.New("--base and --staged are for a repository, and not for folders; leave them out")
	}
	s, err := gate.InFolders(before, after)
	s.Warn = warn
	return s, err
}
