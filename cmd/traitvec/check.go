package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/track/gate"
	"github.com/traitvec/traitvec/cmd/internal/track/report"
	"github.com/traitvec/traitvec/internal/gitrepo"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "score what changed in a repository's agent files, and exit 1 if it needs review",
		ArgsUsage: "[PATH...] | --folders BEFORE AFTER",
		Flags: embedderFlags(slices.Concat(comparisonFlags(), []cli.Flag{
			&cli.BoolFlag{Name: "folders", Usage: "compare two folders, under the first one's configuration and approvals", DisableDefaultText: true},
			projectTraitsFlag(),
			&cli.BoolFlag{Name: "warn-only", Usage: "report what would fail as warnings, and exit 0", DisableDefaultText: true},
			&cli.StringSliceFlag{Name: "reviewer", Usage: "the `ACCOUNT` has approved the last commit, so an approver's lets the change's own approvals count; repeat for several"},
			&cli.StringFlag{Name: "author", Usage: "with --reviewer, the `ACCOUNT` that made the change"},
		}, formatFlags())...),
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
	show, err := reportPrinter(c)
	if err != nil {
		return err
	}
	if c.IsSet("reviewer") && (c.String("author") == "" || !c.IsSet("base") && !c.Bool("folders")) {
		return errors.New("--reviewer needs --base, and --author, whose own review does not count; add them")
	}
	if c.Bool("folders") {
		if err := wantArguments(c, 2); err != nil {
			return err
		}
		s, err := folderComparison(c, c.Args().Get(0), c.Args().Get(1))
		if err != nil {
			return err
		}
		return check(c, s, nil, show)
	}
	return inRepository(c, "to compare two folders, use --folders BEFORE AFTER", func(_ *gitrepo.Repo, s *gate.Comparison, paths []string) error {
		return check(c, s, paths, show)
	})
}

func check(c *cli.Context, s *gate.Comparison, paths []string, show func(report.Report) error) error {
	p, err := s.Load(backend(c).DefaultVersion(c.Context))
	if err != nil {
		return err
	}
	if c.IsSet("trait") {
		if err := p.Use(c.StringSlice("trait")); err != nil {
			return err
		}
	}
	s.WarnOnly, s.Author, s.Reviewers = c.Bool("warn-only"), c.String("author"), c.StringSlice("reviewer")
	r, err := s.Check(c.Context, p, paths, opener(c))
	if err != nil {
		return err
	}
	return show(r.Printable())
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
