package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/mine"
	"github.com/traitvec/traitvec/cmd/internal/track/history"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/secret"
	"github.com/traitvec/traitvec/vector"
)

func mineCommand() *cli.Command {
	return &cli.Command{
		Name:      "mine",
		Usage:     "turn a repository's history into pairs to label",
		ArgsUsage: "[PATH...] -o FILE",
		Flags: embedderFlags(
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the pairs to `FILE`, which ends in .csv or .jsonl"},
			&cli.StringFlag{Name: "repo", Usage: "read the repository at `DIR`, from which the paths then start", Value: "."},
			&cli.BoolFlag{Name: "split", Usage: "make a pair of each changed paragraph or list item, and not of each file that a commit changes", DisableDefaultText: true},
			&cli.IntFlag{Name: "limit", Usage: "write at most `N` pairs", Value: 200},
			&cli.StringFlag{Name: "trait", Aliases: []string{"t"}, Usage: "take the pairs that `TRAIT`, a vector's path or a shipped name, finds strongest and least certain", DefaultText: "none: at random"},
			&cli.IntFlag{Name: "sample", Usage: "let the trait choose among `N` pairs drawn at random, or --limit if that is more", Value: 1000},
			upstreamFlag(), jsonFlag()),
		Action: runMine,
	}
}

func runMine(c *cli.Context) (err error) {
	file, limit := c.String("output"), c.Int("limit")
	switch {
	case file == "":
		return errors.New("say where the pairs go, as in -o my-trait/pairs/mined.csv")
	case limit < 1 || c.Int("sample") < 1:
		return errors.New("--limit and --sample must be at least 1")
	case c.IsSet("sample") && !c.IsSet("trait"):
		return errors.New("--sample needs --trait; without one, --limit draws the sample")
	}
	known, err := mine.Prepare(c.Context, file, datasetOptions(c))
	if err != nil {
		return err
	}
	var v *vector.Vector
	if c.IsSet("trait") {
		if v, err = loadTrait(c, c.String("trait")); err != nil {
			return err
		}
	}
	edits, unreadable, err := history.ReadEdits(c.Context, c.String("repo"), c.Args().Slice())
	if err != nil {
		return err
	}
	if len(unreadable) > 0 {
		warn(fmt.Sprintf("versions left out as unreadable: %d, the first being %s", len(unreadable), unreadable[0].Unreadable))
	}
	rows, counts := mine.Find(edits, c.Bool("split"), known)
	found := fmt.Sprintf("%d edits gave %d pairs; left out: %d deleted files, %d repeats, %d already in the dataset", counts.Edits, counts.Found, counts.Deletions, counts.Repeats, counts.Known)
	if len(rows) == 0 {
		return errors.New("nothing to write: " + found)
	}
	say(found)
	var scores []float64
	if v != nil {
		rows = rows[:min(len(rows), max(limit, c.Int("sample")))]
		if scores, err = scoreRows(c, v, rows); err != nil {
			return err
		}
	}
	rows = mine.Choose(rows, scores, limit)
	if err := mine.Write(file, rows); err != nil {
		return err
	}
	return reportMined(c, rows, counts, len(scores))
}

func scoreRows(c *cli.Context, v *vector.Vector, rows []mine.Row) (scores []float64, _ error) {
	var pairs []dataset.Pair
	for _, r := range rows {
		pairs = append(pairs, r.Pair())
	}
	results, err := scoring.NewPanel([]*vector.Vector{v}, opener(c)).Score(c.Context, pairs)
	for _, r := range results {
		scores = append(scores, r[0].Score)
	}
	return scores, err
}

func reportMined(c *cli.Context, rows []mine.Row, counts mine.Counts, scored int) error {
	skills := map[string]bool{}
	var keyed []string
	for _, r := range rows {
		p := r.Pair()
		if skills[p.Group] = true; secret.Mask(p.Before) != p.Before || secret.Mask(p.After) != p.After {
			keyed = append(keyed, p.ID)
		}
	}
	if len(keyed) > 0 {
		warn(fmt.Sprintf("pairs with what looks like a key: %d, the first being %s; look before you share the file", len(keyed), keyed[0]))
	}
	if c.Bool("json") {
		return printJSON(struct {
			File string `json:"file"`
			mine.Counts
			Scored int `json:"scored"`
			Pairs  int `json:"pairs"`
			Groups int `json:"groups"`
		}{c.String("output"), counts, scored, len(rows), len(skills)})
	}
	how := "at random"
	if scored > 0 {
		how = fmt.Sprintf("ranked among %d", scored)
	}
	say(fmt.Sprintf("wrote %s: %d pairs from %d skills, %s", c.String("output"), len(rows), len(skills), how))
	return nil
}
