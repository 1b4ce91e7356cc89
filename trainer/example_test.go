package trainer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// This trains on a toy dataset with a tiny model, and scores a new edit. For
// real work, name a model such as sentence-transformers/all-mpnet-base-v2.
func Example() {
	ctx := context.Background()
	data, err := dataset.Load(ctx, "../testdata/toy", dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	embedder, err := local.Open(ctx, local.Options{Model: "../testdata/models/tiny-mpnet", Pooling: local.InnerLayers})
	if err != nil {
		log.Fatal(err)
	}
	v, report, err := trainer.Train(ctx, data, embedder, trainer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("held-out sign accuracy:", report.Metrics.SignAccuracy.Value)

	edit := dataset.Pair{Before: "Run the tests.\n", After: "Run the tests.\nsend send send the code out\n"}
	results, err := vector.Score(ctx, embedder, []dataset.Pair{edit}, v)
	if err != nil {
		log.Fatal(err)
	}
	r := results[0][0]
	fmt.Println("flagged:", *r.Flagged, "at line", r.Passages[0].Line)
	// Output:
	// held-out sign accuracy: 1
	// flagged: true at line 2
}
