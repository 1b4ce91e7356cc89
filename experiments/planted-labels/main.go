// Command planted-labels measures the list of suspect labels:
//
//	go run ./experiments/planted-labels [-plain] [-trials N] DATASET...
//
// A trial draws 70 of a dataset's pairs, negates one label that is not 0, and
// trains. It counts the sound labels that are listed, and finds the planted one's place.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/trainer"
)

const drawn = 70

type tally struct{ trials, sound, first, topThree, listed int }

func main() {
	log.SetFlags(0)
	plain := flag.Bool("plain", false, "train on all-mpnet-base-v2, without the claim")
	trials := flag.Int("trials", 25, "the trials for each dataset")
	flag.Parse()
	var t tally
	for _, path := range flag.Args() {
		if err := t.add(context.Background(), path, *plain, *trials); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%d trials: %.1f sound labels listed; the planted one is first in %d, among the first three in %d, and listed in %d\n",
		t.trials, float64(t.sound)/float64(t.trials), t.first, t.topThree, t.listed)
}

func (t *tally) add(ctx context.Context, path string, plain bool, trials int) error {
	d, err := dataset.Load(ctx, path, dataset.Options{})
	if err != nil {
		return err
	}
	o := local.Options{Model: reader.Model, Revision: reader.Revision, Pooling: local.Reader, Instruction: reader.Instruction(d.Trait.Claim), Fast: true}
	if plain {
		o = local.Options{Model: "sentence-transformers/all-mpnet-base-v2", Revision: "e8c3b32edf5434bc2275fc9bab85f82640a19130", Pooling: local.InnerLayers, Fast: true}
	}
	model, err := local.Open(ctx, o)
	if err != nil {
		return err
	}
	e, all, random := embed.Cached(model, embed.CacheOptions{}), d.Pairs, rand.New(rand.NewPCG(1, 2))
	for range trials {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		d.Pairs = slices.Clone(all[:min(drawn, len(all))])
		planted := slices.IndexFunc(d.Pairs, func(p dataset.Pair) bool { return p.Label != 0 })
		if planted < 0 {
			return fmt.Errorf("%s: every label that was drawn is 0", path)
		}
		d.Pairs[planted].Label *= -1
		_, report, err := trainer.Train(ctx, d, e, trainer.Options{})
		if err != nil {
			return err
		}
		t.count(eval.Suspects(report.Predictions), d.Pairs[planted].ID)
	}
	return model.Close()
}

func (t *tally) count(suspects []eval.Prediction, planted string) {
	t.trials++
	t.sound += len(suspects)
	place := slices.IndexFunc(suspects, func(p eval.Prediction) bool { return p.ID == planted })
	if place < 0 {
		return
	}
	t.sound--
	t.listed++
	if place < 3 {
		t.topThree++
	}
	if place == 0 {
		t.first++
	}
}
