//go:build integration

package network_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/internal/model"
	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/hub"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SmolLM2 checks the decoder on trained weights. Its tokenizer is not Qwen's,
// so the ids are the reference's.
func TestSmolLMAgreesWithReference(t *testing.T) {
	var golden struct {
		Cases []struct {
			IDs       []int32
			Embedding []float32
		}
	}
	data, err := os.ReadFile("../../../testdata/golden/SmolLM2-135M-Instruct.json")
	must(t, err)
	must(t, json.Unmarshal(data, &golden))
	var sequences [][]int32
	for _, c := range golden.Cases {
		sequences = append(sequences, c.IDs)
	}
	if len(sequences) == 0 {
		t.Fatal("no cases")
	}

	m, err := model.Open(t.Context(), "HuggingFaceTB/SmolLM2-135M-Instruct", hub.Options{})
	must(t, err)
	path, err := m.Repo.Fetch(t.Context(), "model.safetensors")
	must(t, err)
	weights, err := safetensors.Open(path)
	must(t, err)
	defer func() { must(t, weights.Close()) }()
	net, err := network.New(m.Config, weights, network.Options{})
	must(t, err)
	got, err := net.Forward(t.Context(), sequences, network.Pooling{Layers: []int{m.Config.Layers}, Token: network.Last})
	must(t, err)
	for i, c := range golden.Cases {
		d := 1 - embed.Cosine(got[i], c.Embedding)
		if t.Logf("%d tokens: 1 − cosine %.1e", len(c.IDs), d); !(d <= 1e-9) {
			t.Fail()
		}
	}
}
