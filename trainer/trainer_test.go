package trainer_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

func toy(t *testing.T) (*dataset.Dataset, embed.Embedder) {
	t.Helper()
	d, err := dataset.Load(t.Context(), "../testdata/toy", dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	e, err := local.Open(t.Context(), local.Options{Model: "../testdata/models/tiny-mpnet", Pooling: local.InnerLayers})
	if err != nil {
		t.Fatal(err)
	}
	return d, e
}

func train(t *testing.T, d *dataset.Dataset, e embed.Embedder, o trainer.Options) (*vector.Vector, *eval.Report) {
	t.Helper()
	v, report, err := trainer.Train(t.Context(), d, e, o)
	if err != nil {
		t.Fatal(err)
	}
	return v, report
}

func TestSameBytesForAnyThreadsAndCache(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	d, e := toy(t)
	cached := embed.Cached(e, embed.CacheOptions{Dir: t.TempDir(), Batch: 7})
	var first []byte
	for i, e := range []embed.Embedder{e, cached, cached} {
		runtime.GOMAXPROCS(1 + 3*i)
		v, _ := train(t, d, e, trainer.Options{})
		data, err := v.Encode()
		if i == 0 {
			first = data
		}
		if err != nil || !bytes.Equal(data, first) {
			t.Fatalf("run %d differs (%v)", i, err)
		}
	}
}

// unused is an embedder that must not be asked for anything.
type unused struct {
	words
	t *testing.T
}

func (u unused) Embed(context.Context, []string) ([]embed.Embedding, error) {
	u.t.Error("texts were embedded")
	return nil, errors.ErrUnsupported
}

func TestMemoryIsReservedBeforeEmbedding(t *testing.T) {
	refusal := errors.New("no room")
	_, _, err := trainer.Train(t.Context(), entangled(4, 5000), unused{t: t}, trainer.Options{Reserve: func(bytes int64) error {
		if embeddings, square := int64(4*48*5000), int64(8*5000*5000); bytes < embeddings || bytes > square/2 {
			t.Errorf("%d bytes were asked for", bytes)
		}
		return refusal
	}})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
}

func TestThreshold(t *testing.T) {
	d, e := toy(t)
	d.Trait.FalseAlarmRate = 0.25
	v, report := train(t, d, e, trainer.Options{})
	var peaks []float64
	for _, p := range report.Predictions {
		if p.Label == 0 {
			peaks = append(peaks, p.Peak)
		}
	}
	slices.Sort(peaks)
	if want := peaks[9]; len(peaks) != 12 || *v.Flag.Threshold != want { // ⌈13 × 0.75⌉ = 10
		t.Errorf("threshold %g of %v", *v.Flag.Threshold, peaks)
	}

	d.Trait.FalseAlarmRate = 0.02
	if v, report = train(t, d, e, trainer.Options{}); v.Flag.Threshold != nil || report.Predictions[0].Flagged != nil {
		t.Error("12 neutral edits set a threshold for 2%")
	}
}
