package vector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/internal/kernel"
)

// A Result is what one trait makes of one edit.
type Result struct {
	ID    string `json:"id"`
	Trait string `json:"trait"`
	// Score is how far the edit moves the trait, on the scale of the labels.
	Score float64 `json:"score"`
	// Peak is the statistic that is compared with Threshold.
	Peak      float64  `json:"peak"`
	Threshold *float64 `json:"threshold"`
	// Flagged is nil if the vector has no threshold.
	Flagged *bool `json:"flagged"`
	// Passages are the changed passages, largest share first. The method Paper has none.
	Passages []Share `json:"passages"`
	// Windowed is set if a text was too long for the model, and so read in windows.
	Windowed bool `json:"windowed,omitempty"`
	// Err says why [Vector.Apply] could not score a diff. Score and Peak are then NaN, and the edit counts as flagged.
	Err error `json:"-"`
}

// A Share is one passage's part in a result.
type Share struct {
	dataset.Passage
	// Score is the passage's share. The shares add up to the edit's score.
	Score float64 `json:"score"`
	// Rise is the weights' product with the passage's embedding, negated if it was
	// removed. For a reworded passage it is the sum over both wordings.
	Rise float64 `json:"rise"`
	// Relevance says, from 0 to 1, how much the passage concerns the trait.
	Relevance float64 `json:"relevance"`
	// Peak is what the vector's rule makes of the change, for the flag. The edit's peak is the largest of these.
	Peak float64 `json:"peak"`
}

// Score returns, for each pair, one result for each vector. Labels are ignored.
// The vectors must share a method and a rule, and accept the embedder, which
// then reads each text once for all of them.
func Score(ctx context.Context, e embed.Embedder, pairs []dataset.Pair, vectors ...*Vector) ([][]Result, error) {
	diffs, errs := make([]Diff, len(pairs)), make([]error, len(pairs))
	if len(vectors) > 0 {
		kernel.Parallel(runtime.GOMAXPROCS(0), len(pairs), func(_, i int) { diffs[i], errs[i] = vectors[0].NewDiff(pairs[i]) })
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return ScoreDiffs(ctx, e, diffs, vectors...)
}

// ScoreDiffs is [Score] for what [Vector.NewDiff] has made of the pairs.
func ScoreDiffs(ctx context.Context, e embed.Embedder, diffs []Diff, vectors ...*Vector) ([][]Result, error) {
	const chunk = 8192 // embeddings in memory at a time
	for _, v := range vectors {
		if v.Method != vectors[0].Method || v.rule() != vectors[0].rule() {
			return nil, fmt.Errorf("%s and %s have different methods or rules; score them separately", v.Trait.Name, vectors[0].Trait.Name)
		}
		if err := v.Accepts(ctx, e); err != nil {
			return nil, err
		}
	}
	results, errs := make([][]Result, len(diffs)), make([]error, len(diffs))
	for first := 0; first < len(diffs); {
		var some []Diff
		for texts := 0; texts < chunk && first+len(some) < len(diffs); {
			d := diffs[first+len(some)]
			some, texts = append(some, d), texts+len(d.texts)
		}
		if err := Embed(ctx, e, some); err != nil {
			return nil, err
		}
		kernel.Parallel(runtime.GOMAXPROCS(0), len(some), func(_, i int) {
			for _, v := range vectors {
				r := v.Apply(some[i])
				results[first+i], errs[first+i] = append(results[first+i], r), cmp.Or(errs[first+i], r.Err)
			}
		})
		first += len(some)
	}
	return results, cmp.Or(errs...)
}

// Apply scores a diff that was embedded by an embedder that v accepts. If the
// diff cannot be scored, the result has an Err.
func (v *Vector) Apply(d Diff) Result {
	r := Result{ID: d.id, Trait: v.Trait.Name, Threshold: v.Flag.Threshold, Passages: []Share{}, Windowed: d.Windowed()}
	switch r.Err = v.canApply(d); {
	case r.Err != nil:
		r.Score, r.Peak = math.NaN(), math.NaN()
	case d.method == Paper:
		if diff := make([]float64, len(v.Weights)); d.Vector(diff) {
			r.Score = dot(v.Weights, diff) + v.Intercept
		}
		r.Peak = r.Score
	default:
		v.addShares(&r, d)
	}
	slices.SortStableFunc(r.Passages, func(a, b Share) int { return cmp.Compare(math.Abs(b.Score), math.Abs(a.Score)) })
	if r.Threshold != nil {
		r.Flagged = new(r.Err != nil || r.Peak > *r.Threshold)
	}
	return r
}

func (v *Vector) canApply(d Diff) error {
	switch {
	case d.method == "":
		return errors.New("the diff is empty; make one with NewDiff")
	case d.method != cmp.Or(v.Method, d.method):
		return fmt.Errorf("the diff is of the method %s, and the vector of %s", d.method, v.Method)
	case len(d.vectors) < len(d.texts):
		return errors.New("the diff is not embedded; pass it to Embed first")
	case len(d.vectors) > 0 && len(d.vectors[0]) != len(v.Weights):
		return fmt.Errorf("the diff has %d dimensions, and the vector %d; embed it with the vector's own embedder", len(d.vectors[0]), len(v.Weights))
	case d.method == Passages:
		return v.rule().validate(Passages)
	}
	return nil
}

func (v *Vector) addShares(r *Result, d Diff) {
	changes, own := make([]change, d.changes), make([]float64, len(d.passages))
	for i, p := range d.passages {
		c, value := &changes[d.change[i]], dot(v.Weights, d.vectors[i])
		if own[i] = sign(p) * value; p.Side == dataset.Removed {
			c.removed = value
		} else {
			c.added = value
		}
		c.relevance = max(c.relevance, min(1, dot(v.Flag.Relevance, d.vectors[i])))
	}
	for i, w := range d.witnesses {
		c := &changes[w.change]
		c.standing = min(c.standing, dot(v.Weights, d.vectors[len(d.passages)+i]))
	}
	rule := v.rule()
	weights, divisor := poolings[rule.Pooling](changes)
	for i, p := range d.passages {
		c := changes[d.change[i]]
		s := Share{Passage: p, Score: own[i] * weights[d.change[i]] / divisor, Rise: c.rise(), Relevance: c.relevance, Peak: peaks[rule.Peak](c)}
		r.Passages = append(r.Passages, s)
		r.Score += s.Score
		r.Peak = max(r.Peak, s.Peak)
	}
}

// dot gives the same bits on every processor: the conversion forbids fusing.
func dot[T float32 | float64](weights []float32, x []T) (sum float64) {
	for i, w := range weights {
		sum += float64(float64(w) * float64(x[i]))
	}
	return sum
}
