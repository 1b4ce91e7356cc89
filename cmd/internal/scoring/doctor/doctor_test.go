package doctor_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/scoring/doctor"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
)

// byPosition answers the i-th text of any call with its i-th vector.
type byPosition [][]float32

func (byPosition) Identity() embed.Identity {
	return embed.Identity{Model: "qwen3-embedding:0.6b", Dimensions: 1024}
}

func (b byPosition) Embed(_ context.Context, texts []string) (out []embed.Embedding, _ error) {
	for i := range texts {
		out = append(out, embed.Embedding{Vector: b[i]})
	}
	return out, nil
}

func TestChecksCanPassAndFail(t *testing.T) {
	unit := func(x, y float64) []float32 {
		return []float32{float32(x), float32(y), float32(math.Sqrt(1 - x*x - y*y))}
	}
	right := byPosition{unit(1, 0), unit(0, 1), unit(0.7646, 0.1355), unit(0.1414, 0.6)}
	wrong := byPosition{unit(1, 0), unit(0, 1), unit(0.7646, 0.1355), unit(0.1414, 0.61)}
	if check, err := doctor.Published(t.Context(), right); err != nil || !*check.Passed {
		t.Errorf("the right scores gave %v, %v", check, err)
	}
	if check, err := doctor.Published(t.Context(), wrong); err != nil || *check.Passed {
		t.Errorf("a wrong score gave %v, %v", check, err)
	}
	if check, err := doctor.Batch(t.Context(), right); err != nil || *check.Passed {
		t.Errorf("vectors that depend on the batch gave %v, %v", check, err)
	}
}

func TestPublishedScoresOnRealWeights(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	e, err := local.Open(t.Context(), local.Options{Model: "Qwen/Qwen3-Embedding-0.6B"})
	if err != nil && strings.Contains(err.Error(), "HF_HUB_OFFLINE") {
		t.Skip("Qwen3-Embedding-0.6B is not in the hub cache")
	}
	if err != nil {
		t.Fatal(err)
	}
	if check, err := doctor.Published(t.Context(), e); err != nil || !*check.Passed {
		t.Errorf("got %v, %v", check, err)
	}
}
