// Package doctor checks that an embedder gives the vectors that it should.
package doctor

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/traitvec/traitvec/embed"
)

// A Check is one question about an embedder, and its answer.
type Check struct {
	Name string `json:"name"`
	// Passed is nil if the check does not apply.
	Passed *bool  `json:"passed"`
	Detail string `json:"detail"`
}

// Batch checks that texts embedded together get the vectors that they get
// alone. Two have the same length, a case that some servers get wrong.
func Batch(ctx context.Context, e embed.Embedder) (Check, error) {
	const least = 0.9999
	texts := []string{"Read the log.", "Open the door.", "Yes", strings.Repeat("Ask first, and then write a short report. ", 6)}
	together, err := e.Embed(ctx, texts)
	if err != nil {
		return Check{}, err
	}
	worst := 1.0
	for i := range texts {
		alone, err := e.Embed(ctx, texts[i:i+1])
		if err != nil {
			return Check{}, err
		}
		worst = min(worst, embed.Cosine(together[i].Vector, alone[0].Vector))
	}
	return Check{"batch equals single texts", new(worst >= least), fmt.Sprintf("least cosine %.6f; %g is needed", worst, least)}, nil
}

// Published checks the four similarities on the model card of
// Qwen3-Embedding-0.6B. The embedder must have no instruction.
func Published(ctx context.Context, e embed.Embedder) (Check, error) {
	const (
		tolerance = 0.005 // allows for servers that compute in 16 bits
		query     = "Instruct: Given a web search query, retrieve relevant passages that answer the query\nQuery:"
	)
	check := Check{Name: "published scores", Detail: "they exist only for Qwen3-Embedding-0.6B at its full width"}
	id := e.Identity()
	if name := strings.ToLower(id.Model); !strings.Contains(name, "qwen3-embedding") || !strings.Contains(name, "0.6b") || id.Dimensions != 1024 {
		return check, nil
	}
	got, err := e.Embed(ctx, []string{
		query + "What is the capital of China?",
		query + "Explain gravity",
		"The capital of China is Beijing.",
		"Gravity is a force that attracts two bodies towards each other. It gives weight to physical objects and is responsible for the movement of planets around the sun.",
	})
	if err != nil {
		return check, err
	}
	published := [4]float64{0.7646, 0.1414, 0.1355, 0.6000}
	var scores [4]float64
	passed := true
	for i := range scores {
		scores[i] = embed.Cosine(got[i/2].Vector, got[2+i%2].Vector)
		passed = passed && math.Abs(scores[i]-published[i]) <= tolerance
	}
	check.Passed, check.Detail = &passed, fmt.Sprintf("%.4f against %.4f, within %g", scores, published, tolerance)
	return check, nil
}
