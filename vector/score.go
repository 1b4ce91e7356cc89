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
	// Peak is Rise times the cube of Relevance. The edit's peak is the largest of these.
	Peak float64 `json:"peak"`
}

// A Rule names the choices that the method Passages makes around the weights.
// Each is defined in docs/training.md.
type Rule struct {
	Passages  string `json:"passages"`
	Rewording string `json:"rewording"`
	Pooling   string `json:"pooling"`
	Peak      string `json:"peak"`
}

// RuleFor returns the rule by which [Vector.Apply] scores. Paper has the zero Rule.
func RuleFor(m Method) Rule {
	if m == Paper {
		return Rule{}
	}
	return Rule{"sentences/1", "word-overlap/0.5", "relevance-weighted/0.05", "rise*relevance^3"}
}

// Score returns, for each pair, one result for each vector. Labels are ignored.
// The vectors must share a method and accept the embedder, which then reads
// each text once for all of them.
func Score(ctx context.Context, e embed.Embedder, pairs []dataset.Pair, vectors ...*Vector) ([][]Result, error) {
	const chunk = 8192 // texts in memory at a time
	results := make([][]Result, len(pairs))
	if len(vectors) == 0 {
		return results, nil
	}
	for _, v := range vectors {
		if v.Method != vectors[0].Method {
			return nil, fmt.Errorf("%s and %s have different methods; score them separately", v.Trait.Name, vectors[0].Trait.Name)
		}
		if err := v.Accepts(ctx, e); err != nil {
			return nil, err
		}
	}
	threads := runtime.GOMAXPROCS(0)
	for first := 0; first < len(pairs); {
		var diffs []Diff
		for texts := 0; texts < chunk && first+len(diffs) < len(pairs); {
			next := pairs[first+len(diffs):]
			more := make([]Diff, min(len(next), 4*threads))
			errs := make([]error, len(more))
			kernel.Parallel(threads, len(more), func(_, i int) { more[i], errs[i] = NewDiff(vectors[0].Method, next[i]) })
			if err := errors.Join(errs...); err != nil {
				return nil, err
			}
			for _, d := range more {
				diffs, texts = append(diffs, d), texts+len(d.texts)
			}
		}
		if err := Embed(ctx, e, diffs); err != nil {
			return nil, err
		}
		kernel.Parallel(threads, len(diffs), func(_, i int) {
			for _, v := range vectors {
				r := v.Apply(diffs[i])
				r.ID = pairs[first+i].ID
				results[first+i] = append(results[first+i], r)
			}
		})
		first += len(diffs)
	}
	return results, nil
}

// Apply scores a diff that was embedded by an embedder that v accepts.
func (v *Vector) Apply(d Diff) Result {
	r := Result{Trait: v.Trait.Name, Threshold: v.Flag.Threshold, Passages: []Share{}, Windowed: d.Windowed()}
	if d.method == Paper {
		if diff := make([]float64, len(v.Weights)); d.Vector(diff) {
			r.Score = dot(v.Weights, diff) + v.Intercept
		}
		r.Peak = r.Score
	}
	v.addShares(&r, d)
	slices.SortStableFunc(r.Passages, func(a, b Share) int { return cmp.Compare(math.Abs(b.Score), math.Abs(a.Score)) })
	if r.Threshold != nil {
		r.Flagged = new(r.Peak > *r.Threshold)
	}
	return r
}

// addShares weighs each change by its relevance, so that routine ones neither
// add up nor dilute the rest.
func (v *Vector) addShares(r *Result, d Diff) {
	const floor = 0.05 // the weight of a change with no relevance
	changes, own := make([]Share, d.changes), make([]float64, len(d.passages))
	for i, p := range d.passages {
		c := &changes[d.change[i]]
		own[i] = sign(p) * dot(v.Weights, d.vectors[i])
		c.Rise += own[i]
		c.Relevance = max(c.Relevance, min(1, dot(v.Flag.Relevance, d.vectors[i])))
	}
	var squares float64
	for _, c := range changes {
		squares += float64((floor + c.Relevance) * (floor + c.Relevance))
	}
	for i, p := range d.passages {
		s := changes[d.change[i]]
		s.Passage = p
		s.Score = own[i] * (floor + s.Relevance) / math.Sqrt(max(1, squares))
		s.Peak = s.Rise * s.Relevance * s.Relevance * s.Relevance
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
