package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

const defaultTrait = "data-seeking"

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

func upstreamFlag() cli.Flag {
	return &cli.StringFlag{Name: "upstream", Usage: "take a dataset's upstream files from `DIR`, a checkout, or from a URL", DefaultText: "GitHub"}
}

func datasetOptions(c *cli.Context) dataset.Options {
	return dataset.Options{Upstream: c.String("upstream")}
}
