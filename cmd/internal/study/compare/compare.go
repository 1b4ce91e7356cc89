// Package compare sets trait vectors beside each other: their directions, their
// held-out metrics, and what they make of the same edits.
package compare

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// A Metric is a held-out figure, under its name in a vector's file.
type Metric struct {
	Name     string
	Estimate *vector.Estimate // nil if the data do not define it
}

// Metrics lists the figures of a validation, always in the same order.
func Metrics(v vector.Validation) []Metric {
	return []Metric{
		{"sign_accuracy", v.SignAccuracy},
		{"spearman", v.Spearman},
		{"spearman_moved", v.SpearmanMoved},
		{"caught", v.Caught},
		{"false_alarms", v.FalseAlarms},
		{"flagged_downward", v.FlaggedDownward},
	}
}

// A Summary is a vector without its weights.
type Summary struct {
	Trait      string            `json:"trait"`
	Version    string            `json:"version"`
	Definition string            `json:"definition"`
	Method     vector.Method     `json:"method"`
	Model      string            `json:"model"`
	Pairs      int               `json:"pairs"`
	Threshold  *float64          `json:"threshold"`
	Validation vector.Validation `json:"validation"`
	// Precision is that of training, and so of Validation.
	Precision string `json:"precision"`
	// Calibrated is set if the threshold is not the one with which Validation was measured.
	Calibrated bool `json:"calibrated,omitempty"`
}

func summarize(v *vector.Vector) Summary {
	return Summary{v.Trait.Name, v.Trait.Version, v.Trait.Definition, v.Method, v.Embedder.Model, v.Data.Pairs, v.Flag.Threshold, v.Validation, v.Embedder.Precision(), v.Flag.Calibration != nil}
}

// A Comparison is two vectors side by side.
type Comparison struct {
	A Summary `json:"a"`
	B Summary `json:"b"`
	// Cosine is that of the weights. It is nil if they lie in different spaces.
	Cosine *float64 `json:"cosine"`
	// SameData says whether both were trained, and so validated, on the same data.
	SameData bool `json:"same_data"`
	// Edits counts the edits that both scored.
	Edits int `json:"edits"`
	// Correlation is Pearson's, of the two vectors' scores on those edits.
	Correlation *float64 `json:"correlation"`
	Changed     []Change `json:"changed"`
	// Paired is nil without labelled pairs that both have scored.
	Paired *Paired `json:"paired,omitempty"`
}

// A Change is an edit on which the verdicts differ.
type Change struct {
	ID string  `json:"id"`
	A  Verdict `json:"a"`
	B  Verdict `json:"b"`
}

// A Verdict is what one vector makes of an edit.
type Verdict struct {
	Score float64 `json:"score"`
	// Flagged is nil if the vector has no threshold, and then flags nothing.
	Flagged *bool `json:"flagged"`
}

// WithFirst compares each other vector, as B, with the first. Each row of results, if
// any, holds their results for one edit. labelled, if set, is what the paired tests are on.
func WithFirst(ctx context.Context, vectors []*vector.Vector, results [][]vector.Result, labelled *Labelled) (comparisons []Comparison) {
	flagged := func(r vector.Result) bool { return r.Flagged != nil && *r.Flagged }
	for i := 1; i < len(vectors); i++ {
		a, b := vectors[0], vectors[i]
		c := Comparison{
			A: summarize(a), B: summarize(b), Cosine: cosine(ctx, a, b), SameData: a.Data.Digest == b.Data.Digest,
			Edits: len(results), Correlation: correlation(results, 0, i), Changed: []Change{}, Paired: labelled.test(i),
		}
		for _, r := range results {
			if flagged(r[0]) != flagged(r[i]) {
				c.Changed = append(c.Changed, Change{r[0].ID, Verdict{r[0].Score, r[0].Flagged}, Verdict{r[i].Score, r[i].Flagged}})
			}
		}
		comparisons = append(comparisons, c)
	}
	return comparisons
}

// An Entry is one vector in a list, with how it relates to each of the others.
type Entry struct {
	Summary
	Others []Relation `json:"others"`
}

// A Relation says how alike another vector is, as in a [Comparison].
type Relation struct {
	Trait       string   `json:"trait"`
	Cosine      *float64 `json:"cosine"`
	Correlation *float64 `json:"correlation"`
}

// List relates each vector to the others. Each row of results, if any, holds
// their results for one edit.
func List(ctx context.Context, vectors []*vector.Vector, results [][]vector.Result) []Entry {
	var entries []Entry
	for i, a := range vectors {
		e := Entry{summarize(a), []Relation{}}
		for j, b := range vectors {
			if i != j {
				e.Others = append(e.Others, Relation{b.Trait.Name, cosine(ctx, a, b), correlation(results, i, j)})
			}
		}
		entries = append(entries, e)
	}
	return entries
}

// cosine is nil unless a would accept the embedder that b was trained with.
func cosine(ctx context.Context, a, b *vector.Vector) *float64 {
	if a.Accepts(ctx, recorded{b}) != nil {
		return nil
	}
	return defined(embed.Cosine(a.Weights, b.Weights))
}

// recorded is a vector's embedder as far as its file records it: the identity and the probes.
type recorded struct{ v *vector.Vector }

func (r recorded) Identity() embed.Identity { return r.v.Embedder }

func (r recorded) Embed(_ context.Context, texts []string) (embeddings []embed.Embedding, _ error) {
	for _, text := range texts {
		i := slices.IndexFunc(r.v.Probes, func(p vector.Probe) bool { return p.Text == text })
		if i < 0 {
			return nil, embed.ErrNotStored
		}
		embeddings = append(embeddings, embed.Embedding{Vector: r.v.Probes[i].Embedding})
	}
	return embeddings, nil
}

// correlation is nil for fewer than three edits, or scores that do not vary.
func correlation(results [][]vector.Result, i, j int) *float64 {
	if len(results) < 3 {
		return nil
	}
	var x, y []float64
	for _, r := range results {
		x, y = append(x, r[i].Score), append(y, r[j].Score)
	}
	return defined(stat.Correlation(x, y, nil))
}

func defined(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return &x
}
