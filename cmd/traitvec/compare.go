package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/study/compare"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/vector"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:  "compare",
		Usage: "set vectors side by side, and test each against the first",
		Description: "Each is a shipped trait's name or a vector's path. Only --pairs needs a model.\n" +
			"The paired test is on labelled --pairs, or else on the held-out predictions of vectors that were trained on the same data.",
		ArgsUsage: "A B [C...]",
		Flags: embedderFlags(upstreamFlag(), jsonFlag(),
			&cli.StringFlag{Name: "pairs", Usage: "score the pairs in `FILE`, and list the verdicts that differ"}),
		Action: runCompare,
	}
}

func runCompare(c *cli.Context) error {
	var names []string
	for _, name := range c.Args().Slice() {
		names = append(names, scoring.Expand([]string{name})...)
	}
	if len(names) < 2 {
		return wantArguments(c, 2)
	}
	vectors, errs := make([]*vector.Vector, len(names)), make([]error, len(names))
	for i, name := range names {
		vectors[i], errs[i] = loadTrait(c, name)
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	results, err := scoreOptionalPairs(c, vectors)
	if err != nil {
		return err
	}
	comparisons := compare.WithFirst(c.Context, vectors, results, labelledToCompare(c, names, vectors, results))
	if c.Bool("json") {
		return printEach(comparisons)
	}
	return compare.Write(os.Stdout, comparisons)
}

// labelledToCompare returns what the paired tests are on, and says what it lacks for them.
func labelledToCompare(c *cli.Context, names []string, vectors []*vector.Vector, results [][]vector.Result) *compare.Labelled {
	if !c.IsSet("pairs") {
		heldOut := make([][]eval.Prediction, len(vectors))
		for i, v := range vectors {
			if v.Data.Digest != vectors[0].Data.Digest {
				continue
			}
			if heldOut[i] = heldOutBeside(names[i], v); i > 0 && (len(heldOut[0]) == 0 || len(heldOut[i]) == 0) {
				say(fmt.Sprintf("no paired test of %s: that takes labelled --pairs, or beside both vectors the report.json of their training", names[i]))
			}
		}
		return compare.HeldOut(heldOut)
	}
	d, err := dataset.Load(c.Context, c.String("pairs"), datasetOptions(c))
	if err == nil && len(d.Pairs) == 0 {
		err = errors.New(c.String("pairs") + " has none")
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		say("no paired test, which needs labels: " + cause)
		return nil
	}
	for i, v := range vectors {
		if seen := v.Data.Count(d.Pairs); seen > 0 {
			warn(fmt.Sprintf("%s was trained on %d of the %d labelled pairs, so the test flatters it", names[i], seen, len(d.Pairs)))
		}
	}
	return compare.Scored(d.Pairs, results)
}
