package baseline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/study/memory"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/eval"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// maxTerms bounds the vocabulary, because the trainer's rows are dense.
const maxTerms = 8192

var wordPattern = regexp.MustCompile(`[\pL\pN]+`)

// TFIDF trains a vector on training as the method passages does, but with TF-IDF
// features in place of embeddings, and measures it on pairs. A pair that is in
// the training data is scored by the fit without its group. Progress may be nil.
func TFIDF(ctx context.Context, training *dataset.Dataset, pairs []dataset.Pair, progress func(done, total int)) (eval.Baseline, error) {
	plan, err := trainer.NewPlan(training, trainer.Options{Method: vector.Passages, Progress: progress, Reserve: memory.Reserve})
	if err != nil {
		return eval.Baseline{}, err
	}
	words := newVocabulary(plan.Texts(), maxTerms)
	v, report, err := plan.Train(ctx, words)
	if err != nil {
		return eval.Baseline{}, err
	}
	results, err := vector.Score(ctx, words, pairs, v)
	if err != nil {
		return eval.Baseline{}, err
	}
	heldOut := map[string]eval.Prediction{}
	for i, p := range training.Pairs {
		heldOut[p.Digest()] = report.Predictions[i]
	}
	var predictions []eval.Prediction
	seen := 0
	for i, p := range pairs {
		prediction := predict(p, results[i][0].Score, results[i][0].Flagged)
		if h, ok := heldOut[p.Digest()]; ok {
			prediction, seen = predict(p, h.Score, h.Flagged), seen+1
		}
		predictions = append(predictions, prediction)
	}
	b := measure("TF-IDF ridge", predictions)
	b.Detail = fmt.Sprintf("%d terms, alpha %g, trained on %d pairs", len(words.idf), v.Alpha, len(training.Pairs))
	if seen > 0 {
		b.Detail += fmt.Sprintf(", %d scored with their group held out", seen)
	}
	return b, nil
}

// A vocabulary embeds a text as its terms' counts times ln((1+n)/(1+df)) + 1,
// at unit length, where df of the n training texts have the term. A last
// dimension stands for a text with no known term.
type vocabulary struct {
	column map[string]int
	idf    []float64
	digest string
}

// newVocabulary keeps at most limit terms: those that are in the most texts.
func newVocabulary(texts []string, limit int) *vocabulary {
	df := map[string]int{}
	for _, text := range texts {
		for _, term := range slices.Compact(slices.Sorted(slices.Values(terms(text)))) {
			df[term]++
		}
	}
	// Among equally common terms a word comes before a bigram, being likelier to recur.
	kept := slices.SortedFunc(maps.Keys(df), func(a, b string) int {
		return cmp.Or(df[b]-df[a], strings.Count(a, " ")-strings.Count(b, " "), strings.Compare(a, b))
	})
	kept = kept[:min(limit, len(kept))]
	v := &vocabulary{column: map[string]int{}}
	for i, term := range kept {
		v.column[term], v.idf = i, append(v.idf, math.Log(float64(1+len(texts))/float64(1+df[term]))+1)
	}
	v.digest = fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%q %v", kept, v.idf)))
	return v
}

// terms returns a text's words in lower case, and each two that are adjacent.
func terms(text string) []string {
	all := wordPattern.FindAllString(strings.ToLower(text), -1)
	for i := range len(all) - 1 {
		all = append(all, all[i]+" "+all[i+1])
	}
	return all
}

func (v *vocabulary) Identity() embed.Identity {
	return embed.Identity{Model: "tf-idf", Digest: v.digest, Pooling: "sum", Dimensions: len(v.idf) + 1, Backend: "tf-idf"}
}

func (v *vocabulary) Embed(_ context.Context, texts []string) ([]embed.Embedding, error) {
	embeddings := make([]embed.Embedding, len(texts))
	for i, text := range texts {
		features, squares := make([]float32, len(v.idf)+1), 0.0
		for _, term := range terms(text) {
			if column, known := v.column[term]; known {
				features[column] += float32(v.idf[column])
			}
		}
		for _, x := range features {
			squares += float64(x) * float64(x)
		}
		if squares == 0 {
			features[len(v.idf)], squares = 1, 1
		}
		length := float32(math.Sqrt(squares))
		for j := range features {
			features[j] /= length
		}
		embeddings[i] = embed.Embedding{Vector: features, Windows: 1}
	}
	return embeddings, nil
}
