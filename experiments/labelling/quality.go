package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/traitvec/traitvec/eval"
)

const (
	mostLabels = 60
	// draws is the number of random orders that the chosen one is compared with.
	draws = 5
	// top is how many of the test's strongest scores are looked at.
	top = 50
)

var keys = map[float64]string{1: "U", 0.5: "u", 0: "n", -0.5: "d", -1: "D"}

// quality prints a trait's rows of the first table, and returns its vector of the most chosen labels.
func (s study) quality(ctx context.Context, trait string, pool, test []change) (vector string, _ error) {
	chosen, err := s.label(ctx, trait, pool)
	if err != nil {
		return "", err
	}
	var random [][]change
	for seed := range uint64(draws) {
		order := slices.Clone(pool)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		random = append(random, order)
	}
	if err := s.writeDataset(trait+"/test", trait, test, true); err != nil {
		return "", err
	}
	fmt.Printf("\n%s: %d of the pool's %d changes move it, and %d of the test's %d\n", trait, moving(pool, trait), len(pool), moving(test, trait), len(test))
	fmt.Printf("| Labels | Not neutral | Sign accuracy | Spearman | Right among the %d strongest |\n", top)
	for _, arm := range []struct {
		name   string
		labels int
		orders [][]change
	}{
		{"none", 0, [][]change{nil}},
		{"chosen", 20, [][]change{chosen}}, {"random", 20, random},
		{"chosen", mostLabels, [][]change{chosen}}, {"random", mostLabels, random},
		{"all", len(pool), [][]change{pool}},
	} {
		var columns [4][]float64
		for i, order := range arm.orders {
			figures, err := s.measure(ctx, fmt.Sprintf("%s/%s-%d-%d", trait, arm.name, arm.labels, i), trait, order[:arm.labels], test)
			if err != nil {
				return "", err
			}
			for j, figure := range figures {
				columns[j] = append(columns[j], figure)
			}
		}
		fmt.Printf("| %d, %s | %s | %s | %s | %s |\n", arm.labels, arm.name, spread(columns[0], "%.0f"), spread(columns[1], "%.0f%%"), spread(columns[2], "%.2f"), spread(columns[3], "%.0f"))
	}
	return fmt.Sprintf("%s/chosen-%d-0/out", trait, mostLabels), nil
}

// label answers the questions of traitvec label, and returns the changes in the order asked.
func (s study) label(ctx context.Context, trait string, pool []change) (asked []change, _ error) {
	if err := s.writeDataset(trait+"/pool", trait, pool, false); err != nil {
		return nil, err
	}
	cmd := s.command(ctx, "traitvec", "label", "--json", trait+"/pool")
	cmd.Stderr = os.Stderr
	answers, errIn := cmd.StdinPipe()
	questions, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return nil, err
	}
	var err error
	for next := json.NewDecoder(questions); len(asked) < mostLabels && err == nil; {
		var question change
		if err = next.Decode(&question); err == nil {
			c := pool[slices.IndexFunc(pool, func(c change) bool { return c.ID == question.ID })]
			asked = append(asked, c)
			_, err = io.WriteString(answers, keys[c.truth[trait]])
		}
	}
	err = errors.Join(err, answers.Close())
	_, errRest := io.Copy(io.Discard, questions)
	return asked, errors.Join(err, errRest, cmd.Wait())
}

// measure trains on some labels, and returns a row's figures on the test.
func (s study) measure(ctx context.Context, dir, trait string, labelled, test []change) (figures [4]float64, _ error) {
	if err := s.writeDataset(dir, trait, labelled, true); err != nil {
		return figures, err
	}
	if _, err := s.output(ctx, "traitvec", "train", dir, "-o", dir+"/out"); err != nil {
		return figures, err
	}
	results, err := traitvec[struct{ Score float64 }](ctx, s, "score", "--pairs", trait+"/test", "--trait", dir+"/out")
	if err != nil {
		return figures, err
	}
	var predictions []eval.Prediction
	for i, c := range test {
		predictions = append(predictions, eval.Prediction{Group: c.Group, Label: c.truth[trait], Score: results[i].Score})
	}
	m := eval.Measure(predictions, nil)
	return [4]float64{float64(moving(labelled, trait)), 100 * m.SignAccuracy.Value, m.Spearman.Value, float64(rightAtTop(predictions))}, nil
}

// rightAtTop counts, among the scores that are furthest from 0, those whose label has the same sign.
func rightAtTop(predictions []eval.Prediction) (right int) {
	sorted := slices.SortedStableFunc(slices.Values(predictions), func(a, b eval.Prediction) int { return cmp.Compare(math.Abs(b.Score), math.Abs(a.Score)) })
	for _, p := range sorted[:top] {
		if p.Score*p.Label > 0 {
			right++
		}
	}
	return right
}

func moving(changes []change, trait string) int {
	return len(slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.truth[trait] == 0 }))
}

// spread is the median, and of several values also their range.
func spread(values []float64, format string) string {
	if slices.Sort(values); len(values) == 1 {
		return fmt.Sprintf(format, values[0])
	}
	return fmt.Sprintf(format+" ("+format+" to "+format+")", values[len(values)/2], values[0], values[len(values)-1])
}
