package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/vector"
)

func scoreCommand() *cli.Command {
	return &cli.Command{
		Name:      "score",
		Usage:     "score an edit, and show which lines moved the trait",
		ArgsUsage: "BEFORE AFTER | --pairs FILE",
		Flags: embedderFlags(traitsFlag(defaultTrait), upstreamFlag(),
			&cli.StringFlag{Name: "pairs", Usage: "score each pair in `FILE`, which needs no labels"},
			&cli.UintFlag{Name: "top", Usage: "show the `N` passages with the largest shares, and any that is flagged (!); JSON has all", Value: 5},
			jsonFlag()),
		Action: runScore,
	}
}

func runScore(c *cli.Context) error {
	pairs, err := pairsToScore(c)
	if err != nil {
		return err
	}
	vectors, err := loadTraits(c)
	if err != nil {
		return err
	}
	results, err := scorePairs(c, pairs, vectors)
	if err != nil {
		return err
	}
	for _, perTrait := range results {
		for _, r := range perTrait {
			if c.Bool("json") {
				err = printJSON(r)
			} else {
				_, err = os.Stdout.WriteString(formatResult(r, int(c.Uint("top"))))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func pairsToScore(c *cli.Context) ([]dataset.Pair, error) {
	if c.IsSet("pairs") {
		if err := wantArguments(c, 0); err != nil {
			return nil, err
		}
		return dataset.ReadPairs(c.Context, c.String("pairs"), datasetOptions(c))
	}
	if err := wantArguments(c, 2); err != nil {
		return nil, err
	}
	before, errBefore := dataset.ReadText(c.Args().Get(0))
	after, errAfter := dataset.ReadText(c.Args().Get(1))
	return []dataset.Pair{{ID: c.Args().Get(1), Before: before, After: after}}, errors.Join(errBefore, errAfter)
}

func formatResult(r vector.Result, top int) string {
	verdict := "no threshold"
	if r.Flagged != nil {
		verdict = "not flagged"
		if *r.Flagged {
			verdict = "FLAGGED"
		}
		verdict += fmt.Sprintf(" (peak %.3f, threshold %.3f)", r.Peak, *r.Threshold)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s  %s %+.3f  %s\n", plain.Line(r.ID), plain.Line(r.Trait), r.Score, verdict)
	hidden := 0
	for i, p := range r.Passages {
		mark := " "
		if r.Threshold != nil && p.Peak > *r.Threshold {
			mark = "!"
		} else if i >= top {
			hidden++
			continue
		}
		fmt.Fprintf(&out, "%s %+.3f  %-7s line %-4d %s\n", mark, p.Score, p.Side, p.Line, plain.Line(p.Text))
	}
	if hidden > 0 {
		fmt.Fprintf(&out, "  and %d more\n", hidden)
	}
	if r.Windowed {
		out.WriteString("  a text longer than the model's context was read in windows\n")
	}
	return out.String()
}
