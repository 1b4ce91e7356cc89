package vector

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
)

// A Method turns an edit into a diff vector.
type Method string

const (
	// Passages sums the embeddings of the added passages, less those of the
	// removed ones, over the root of their number.
	Passages Method = "passages"
	// Paper subtracts the whole texts' embeddings, and normalizes the difference.
	Paper Method = "paper"
)

func (m Method) validate() error {
	if m != Passages && m != Paper {
		return fmt.Errorf("unknown method %q: the methods are %s and %s", m, Passages, Paper)
	}
	return nil
}

// maxPassages is the most passages that one edit may change.
const maxPassages = 50_000

// A Diff is an embedded edit. It does not depend on any trait.
type Diff struct {
	method Method
	// passages and vectors correspond. For Paper there are no passages, and the
	// vectors are those of the texts before and after.
	passages []dataset.Passage
	vectors  [][]float32
	texts    []string
	// change numbers each passage's change, of which there are changes.
	change  []int
	changes int
	windows int
}

// NewDiff finds what an edit needs embedded. Pass the result to [Embed].
func NewDiff(m Method, p dataset.Pair) (Diff, error) {
	d := Diff{method: m}
	if m == Paper && p.Before != p.After {
		d.texts = []string{p.Before, p.After}
	}
	if m == Passages {
		passages := dataset.Changes(p.Before, p.After)
		if len(passages) > maxPassages {
			return d, fmt.Errorf("%s: the edit changes %d passages, and the limit is %d; split it", cmp.Or(p.Source, p.ID), len(passages), maxPassages)
		}
		d = PassageDiff(passages...)
	}
	return d, m.validate()
}

// PassageDiff is [NewDiff] for an edit that changes the given passages.
func PassageDiff(passages ...dataset.Passage) Diff {
	d := Diff{method: Passages, passages: passages}
	d.change, d.changes = numberChanges(passages)
	for _, p := range passages {
		d.texts = append(d.texts, p.Text)
	}
	return d
}

// Texts returns what [Embed] embeds for this edit.
func (d Diff) Texts() []string { return d.texts }

// Changes counts the changed passages, with a reworded one and the one that it
// replaces as one.
func (d Diff) Changes() int { return d.changes }

// Pool combines a number for each passage as [Diff.Vector] combines their embeddings.
func (d Diff) Pool(value func(text string) float64) (sum float64) {
	for _, p := range d.passages {
		sum += sign(p) * value(p.Text) / math.Sqrt(float64(len(d.passages)))
	}
	return sum
}

// Windowed reports whether a text was too long for the model, and so read in windows.
func (d Diff) Windowed() bool { return d.windows > 1 }

// Embed completes the diffs, with one call of the embedder.
func Embed(ctx context.Context, e embed.Embedder, diffs []Diff) error {
	index := map[string]int{}
	var texts []string
	for _, d := range diffs {
		for _, text := range d.texts {
			if _, seen := index[text]; !seen {
				index[text], texts = len(texts), append(texts, text)
			}
		}
	}
	if len(texts) == 0 {
		return nil
	}
	embeddings, err := e.Embed(ctx, texts)
	if err != nil {
		return err
	}
	for i := range diffs {
		d := &diffs[i]
		d.vectors = nil
		for _, text := range d.texts {
			embedding := embeddings[index[text]]
			d.vectors, d.windows = append(d.vectors, embedding.Vector), max(d.windows, embedding.Windows)
		}
	}
	return nil
}

func sign(p dataset.Passage) float64 {
	if p.Side == dataset.Removed {
		return -1
	}
	return 1
}

// Vector stores the diff vector, which is the edit's row in training, in dst, which has the embedder's width, and
// reports whether the embedder saw any change.
func (d Diff) Vector(dst []float64) (changed bool) {
	clear(dst)
	add := func(scale float64, vector []float32) {
		for i, value := range vector {
			dst[i] += float64(scale * float64(value))
		}
	}
	for i, p := range d.passages {
		add(sign(p)/math.Sqrt(float64(len(d.passages))), d.vectors[i])
	}
	if d.method == Paper && d.vectors != nil {
		add(1, d.vectors[1])
		add(-1, d.vectors[0])
	}
	length := floats.Norm(dst, 2)
	if d.method == Paper && length > 0 {
		floats.Scale(1/length, dst)
	}
	return length > 0
}
