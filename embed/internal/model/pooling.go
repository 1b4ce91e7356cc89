package model

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/internal/network"
	"github.com/traitvec/traitvec/internal/reader"
)

// InnerLayers asks for the layers that suit passages.
const InnerLayers = "layers"

// ErrNotReader means that the reader's pooling was asked of another kind of network.
var ErrNotReader = errors.New("the model is not the reader")

// PoolingName names the model's standard pooling.
func (m *Model) PoolingName() string {
	return [...]string{network.Mean: "mean", network.First: "cls", network.Last: "last-token"}[m.token]
}

// Pooling resolves the name of a pooling, and gives its name for the identity.
func (m *Model) Pooling(name string) (network.Pooling, string, error) {
	standard := m.PoolingName()
	if name == "" || name == standard || name == InnerLayers && m.Config.Decoder() {
		return network.Pooling{Layers: []int{m.Config.Layers}, Token: m.token}, standard, nil
	}
	if name == reader.Pooling && m.Config.Judges() {
		return network.Pooling{Layers: []int{m.Config.Layers}, Token: network.First}, name, nil
	} else if name == reader.Pooling {
		return network.Pooling{}, "", fmt.Errorf("%w: it is %s, and this model is a %s", ErrNotReader, reader.Model, m.Config.Type)
	}
	if name == InnerLayers {
		var numbers []string
		for layer := range m.Config.Layers {
			numbers = append(numbers, strconv.Itoa(layer+1))
		}
		name += ":" + strings.Join(numbers, ",")
	}
	list, ok := strings.CutPrefix(name, InnerLayers+":")
	pooling, previous := network.Pooling{Token: network.Mean}, 0
	for number := range strings.SplitSeq(list, ",") {
		layer, err := strconv.Atoi(number)
		if !ok || err != nil || layer <= previous || layer > m.Config.Layers {
			return pooling, "", fmt.Errorf("cannot pool by %q: this model has %q, or %q with ascending layers up to %d", name, standard, "layers:1,2", m.Config.Layers)
		}
		pooling.Layers, previous = append(pooling.Layers, layer), layer
	}
	return pooling, name, nil
}

// Combine averages the vectors of a text's windows by their counts of tokens,
// keeps the first dimensions values, and normalizes. It overwrites vectors[0].
// The result is NaN if the average is zero or not finite.
func Combine(tokens []int, vectors [][]float32, dimensions int) embed.Embedding {
	out := embed.Embedding{Vector: vectors[0][:dimensions], Windows: len(tokens)}
	sum := make([]float64, dimensions)
	for i, count := range tokens {
		out.Tokens += count
		for f := range sum {
			sum[f] += float64(count) * float64(vectors[i][f])
		}
	}
	var squares float64
	for _, v := range sum {
		squares = math.FMA(v, v, squares)
	}
	scale := math.Sqrt(squares) / squares // NaN for zero and for infinity
	for f, v := range sum {
		out.Vector[f] = float32(v * scale)
	}
	return out
}
