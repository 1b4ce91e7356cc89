package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

const (
	defaultTrait = "data-seeking"
	allTraits    = "all"
)

func traitFlag() cli.Flag {
	return &cli.StringFlag{Name: "trait", Aliases: []string{"t"}, Usage: "a shipped `TRAIT`'s name, or a vector's path", Value: defaultTrait}
}

func loadTrait(name string) (*vector.Vector, error) {
	if slices.Contains(traits.Names(), name) {
		return traits.Load(name)
	}
	v, err := vector.Load(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is neither a vector's path nor a shipped trait (%s)", name, strings.Join(traits.Names(), ", "))
	}
	return v, err
}

// traitsFlag is [traitFlag] for a command that takes several.
func traitsFlag(byDefault string) cli.Flag {
	return &cli.StringSliceFlag{Name: "trait", Aliases: []string{"t"}, Usage: "a shipped `TRAIT`'s name, a vector's path, or all for every shipped trait; repeat for several", Value: cli.NewStringSlice(byDefault)}
}

// loadTraits loads what [traitsFlag] names, in order. A name given twice counts once.
func loadTraits(c *cli.Context) (vectors []*vector.Vector, err error) {
	var names []string
	for _, name := range c.StringSlice("trait") {
		if name == allTraits {
			names = append(names, traits.Names()...)
		} else {
			names = append(names, name)
		}
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		v, err := loadTrait(name)
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

// opener is [embedderFor] with the flags bound.
func opener(c *cli.Context) func(*vector.Vector) (embed.Embedder, error) {
	return func(v *vector.Vector) (embed.Embedder, error) { return embedderFor(c, v) }
}

// scorePairs returns, for each pair, one result for each vector.
func scorePairs(c *cli.Context, pairs []dataset.Pair, vectors []*vector.Vector) ([][]vector.Result, error) {
	p, err := scoring.OpenPanel(vectors, opener(c))
	if err != nil {
		return nil, err
	}
	return p.Score(c.Context, pairs)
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
	return scorePairs(c, pairs, vectors)
}

func backgroundFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "background", Usage: "add the text files under `DIR` to the dataset's background; repeat for several"}
}

// loadDataset loads a dataset for training, with what [backgroundFlag] adds.
func loadDataset(c *cli.Context, path string) (*dataset.Dataset, error) {
	d, err := dataset.Load(c.Context, path, datasetOptions(c))
	if err != nil {
		return nil, err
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
