package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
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
			&cli.StringSliceFlag{Name: "claim", Usage: "score the trait that one `SENTENCE` states, with no training; repeat for several"},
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
	vectors, err := vectorsToScore(c)
	if err != nil {
		return err
	}
	scorer := scoring.NewPanel(vectors, opener(c))
	results, err := scorer.Score(c.Context, pairs)
	if err != nil {
		return err
	}
	sources := scorer.Sources()
	for _, perTrait := range results {
		for i, r := range perTrait {
			if c.Bool("json") {
				err = printJSON(scoreRow{r, sources[i]})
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

// A scoreRow is a result with what gave it.
type scoreRow struct {
	vector.Result
	scoring.Source
}

// vectorsToScore returns the traits and then the claims. A claim takes the place of the default trait.
func vectorsToScore(c *cli.Context) (vectors []*vector.Vector, err error) {
	if c.IsSet("trait") || !c.IsSet("claim") {
		if vectors, err = loadTraits(c); err != nil {
			return nil, err
		}
	}
	for _, claim := range c.StringSlice("claim") {
		v, err := backend(c).FromClaim(c.Context, claim)
		if err != nil {
			return nil, fmt.Errorf("--claim: %w", err)
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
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
		fmt.Fprintf(&out, "%s %+.3f  %-7s line %-4d %s\n", mark, p.Score, p.Side, p.Line, plain.Line(p.Source))
	}
	if hidden > 0 {
		fmt.Fprintf(&out, "  and %d more\n", hidden)
	}
	if r.Windowed {
		out.WriteString("  a text longer than the model's context was read in windows\n")
	}
	return out.String()
}
