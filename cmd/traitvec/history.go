package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/gitrepo"
	"github.com/traitvec/traitvec/vector"
)

func historyCommand() *cli.Command {
	return &cli.Command{
		Name:      "history",
		Usage:     "follow each skill's level through a repository's commits",
		ArgsUsage: "[PATH...]",
		Flags: embedderFlags(projectTraitsFlag(),
			&cli.StringFlag{Name: "html", Usage: "write a page with a chart for each skill to `FILE`"},
			&cli.StringFlag{Name: "csv", Usage: "write a row for each change and trait to `FILE`"},
			&cli.BoolFlag{Name: "deleted", Usage: "list deleted skills too, after the others"},
			jsonFlag()),
		Action: runHistory,
	}
}

func projectTraitsFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "trait", Aliases: []string{"t"}, Usage: "a shipped `TRAIT`'s name, a vector's path, or all; repeat for several", DefaultText: "those in .traitvec.yaml, or else all"}
}

func runHistory(c *cli.Context) error {
	traits, _, err := loadHistory(c, history.Need{Edits: true, Levels: true}, nil)
	if err != nil {
		return err
	}
	for flag, write := range map[string]func(io.Writer, []history.Trait) error{"html": history.WriteHTML, "csv": history.WriteCSV} {
		if c.IsSet(flag) {
			if err := atomicfile.Write(c.String(flag), func(w io.Writer) error { return write(w, traits) }); err != nil {
				return err
			}
			say("wrote " + c.String(flag))
		}
	}
	if !c.Bool("json") {
		_, err := fmt.Println(history.Text(traits, c.Bool("deleted")))
		return err
	}
	for _, t := range traits {
		for _, s := range t.Skills {
			for _, step := range s.Steps {
				if err := printJSON(struct {
					*history.Step
					scoring.Source
				}{step, t.Source}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// printAll prints each value as a line of JSON, or as a paragraph of text.
func printAll[T any](c *cli.Context, values []T) (err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		if c.Bool("json") {
			err = printJSON(values[i])
		} else {
			_, err = fmt.Println(values[i])
		}
	}
	return err
}

// loadHistory scores the history of the skills that the arguments name, or of all, under the working
// tree's configuration and approvals. It adds those at the paths in also, and returns the arguments
// as paths from the repository's root.
func loadHistory(c *cli.Context, need history.Need, also []string) (traits []history.Trait, paths []string, err error) {
	repo, err := gitrepo.Open(c.Context, ".")
	if err != nil {
		return nil, nil, err
	}
	defer repo.Close()
	if paths, err = repo.Paths(c.Args().Slice()); err != nil {
		return nil, nil, err
	}
	tree, err := project.Working(repo)
	if err != nil {
		return nil, nil, err
	}
	p, err := project.Load(tree, backend(c).DefaultVersion(c.Context))
	if err == nil && c.IsSet("trait") {
		err = p.Use(c.StringSlice("trait"))
	}
	if err != nil {
		return nil, nil, err
	}
	if len(paths) == 0 {
		also = nil
	}
	files, err := history.Read(repo, p, slices.Concat(paths, also))
	if err != nil {
		return nil, nil, err
	}
	scorer := scoring.NewPanel(p.Vectors, opener(c))
	traits, err = history.Score(files, p.Vectors, need, func(pairs []dataset.Pair) ([][]vector.Result, error) { return scorer.Score(c.Context, pairs) })
	for i := range traits {
		traits[i].Source = scorer.Sources()[i]
	}
	return traits, paths, err
}
