package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/draft"
	"github.com/traitvec/traitvec/cmd/internal/study/scaffold"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

const defaultTrait = "data-seeking"

func traitFlag() cli.Flag {
	return &cli.StringFlag{Name: "trait", Aliases: []string{"t"}, Usage: "a shipped `TRAIT`'s NAME or NAME@VERSION, or a vector's path", Value: defaultTrait}
}

func loadTrait(c *cli.Context, name string) (*vector.Vector, error) {
	if _, version, shipped := scoring.Shipped(name); shipped && version == "" {
		name = scoring.Pin(name, backend(c).DefaultVersion(c.Context))
	}
	return scoring.Load(name)
}

// traitsFlag is [traitFlag] for a command that takes several.
func traitsFlag(byDefault string) cli.Flag {
	return &cli.StringSliceFlag{Name: "trait", Aliases: []string{"t"}, Usage: "a shipped `TRAIT`'s NAME or NAME@VERSION, a vector's path, or all for every shipped trait; repeat for several", Value: cli.NewStringSlice(byDefault)}
}

// loadTraits loads what [traitsFlag] names, in order. A name given twice counts once.
func loadTraits(c *cli.Context) (vectors []*vector.Vector, err error) {
	for _, name := range scoring.Expand(c.StringSlice("trait")) {
		v, err := loadTrait(c, name)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

// scoreOptionalPairs scores the file that --pairs names. Without one it opens no model.
func scoreOptionalPairs(c *cli.Context, vectors []*vector.Vector) ([][]vector.Result, error) {
	if !c.IsSet("pairs") {
		return nil, nil
	}
	pairs, err := dataset.ReadPairs(c.Context, c.String("pairs"), datasetOptions(c))
	if err != nil {
		return nil, err
	}
	return scoring.NewPanel(vectors, opener(c)).Score(c.Context, pairs)
}

func backgroundFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "background", Usage: "add the text files under `DIR` to the dataset's background; repeat for several"}
}

// readDataset loads a dataset for its labels, and says how many rows have none.
func readDataset(c *cli.Context, path string) (*dataset.Dataset, error) {
	d, err := dataset.Load(c.Context, path, datasetOptions(c))
	switch {
	case err != nil || len(d.Unlabelled) == 0:
	case len(d.Pairs) == 0 && d.Trait.Claim == "":
		return nil, fmt.Errorf("%s: no row has a label; give each a number from -1 to 1, or run traitvec label", path)
	default:
		warn(fmt.Sprintf("left out for a blank label: %d of the %d rows, the first at %s", len(d.Unlabelled), len(d.Unlabelled)+len(d.Pairs), d.Unlabelled[0].Source))
	}
	return d, err
}

// loadDataset loads a dataset for training, with what [backgroundFlag] adds.
func loadDataset(c *cli.Context, path string) (*dataset.Dataset, error) {
	d, err := readDataset(c, path)
	if err != nil {
		return nil, err
	}
	for _, warning := range append(scaffold.Leftovers(d), draft.Undisclosed(d)...) {
		warn(warning)
	}
	for _, dir := range c.StringSlice("background") {
		files, err := dataset.ReadFiles(dir)
		if err != nil {
			return nil, fmt.Errorf("--background: %w", err)
		}
		d.Background = append(d.Background, files...)
	}
	return d, nil
}

func upstreamFlag() cli.Flag {
	return &cli.StringFlag{Name: "upstream", Usage: "take a dataset's upstream files from `DIR`, a checkout, or from a URL", DefaultText: "GitHub"}
}

func datasetOptions(c *cli.Context) dataset.Options {
	return dataset.Options{Upstream: c.String("upstream")}
}
