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

// A Diff is an edit, ready to be embedded. It serves all vectors of one method and rule.
type Diff struct {
	id     string
	method Method
	// texts and vectors correspond. They are those of the passages, and then of
	// the witnesses. For Paper they are the texts before and after.
	passages []dataset.Passage
	texts    []string
	vectors  [][]float32
	matching
	windows int
}

// NewDiff finds what an edit needs embedded, by the vector's method and rule.
// Pass the result to [ScoreDiffs], or to [Embed] and then to [Vector.Apply].
func (v *Vector) NewDiff(p dataset.Pair) (Diff, error) {
	d, rule := Diff{id: p.ID, method: v.Method}, v.rule()
	if err := rule.validate(v.Method); err != nil || p.Before == p.After {
		return d, err
	}
	if v.Method == Paper {
		d.texts = []string{p.Before, p.After}
		return d, nil
	}
	after := rule.Split(p.After)
	changed := dataset.Compare(rule.Split(p.Before), after)
	if len(changed) > maxPassages {
		return d, fmt.Errorf("%s: the edit changes %d passages, and the limit is %d; split it", cmp.Or(p.Source, p.ID), len(changed), maxPassages)
	}
	d.setPassages(changed, matchers[rule.Rewording].match(changed, after))
	return d, nil
}

// NewDiff is [Vector.NewDiff] by the method's first rule. A vector of another
// rule can score the result, but does better with a diff of its own.
func NewDiff(m Method, p dataset.Pair) (Diff, error) { return (&Vector{Method: m}).NewDiff(p) }

// PassageDiff is [NewDiff] for an edit that changes the given passages.
func PassageDiff(passages ...dataset.Passage) Diff {
	d := Diff{method: Passages}
	d.setPassages(passages, matchRewordings(passages, nil))
	return d
}

func (d *Diff) setPassages(passages []dataset.Passage, m matching) {
	d.passages, d.matching = passages, m
	for _, p := range passages {
		d.texts = append(d.texts, p.Reading())
	}
	for _, w := range m.witnesses {
		d.texts = append(d.texts, w.text)
	}
}

// Texts returns what [Embed] embeds for this edit.
func (d Diff) Texts() []string { return d.texts }

// Passages returns the changed passages, which the caller must not modify. The method Paper has none.
func (d Diff) Passages() []dataset.Passage { return d.passages }

// Changes counts the changed passages, with a reworded one and the one that it
// replaces as one.
func (d Diff) Changes() int { return d.changes }

// Pool combines a number for each passage as [Diff.Vector] combines their embeddings.
func (d Diff) Pool(value func(text string) float64) (sum float64) {
	for _, p := range d.passages {
		sum += sign(p) * value(p.Reading()) / math.Sqrt(float64(len(d.passages)))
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
