// Package network runs transformer networks on token ids.
package network

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/traitvec/traitvec/embed/internal/safetensors"
	"github.com/traitvec/traitvec/internal/kernel"
)

// Config is what the networks need of a model's config.json.
type Config struct {
	Type        string  `json:"model_type"`
	Width       int     `json:"hidden_size"`
	Layers      int     `json:"num_hidden_layers"`
	Heads       int     `json:"num_attention_heads"`
	FeedForward int     `json:"intermediate_size"`
	Vocabulary  int     `json:"vocab_size"`
	Positions   int     `json:"max_position_embeddings"`
	Activation  string  `json:"hidden_act"`
	Epsilon     float32 `json:"layer_norm_eps"`
	TokenTypes  int     `json:"type_vocab_size"`
	Position    string  `json:"position_embedding_type"`
	Buckets     int     `json:"relative_attention_num_buckets"`
}

// ParseConfig reads config.json, and refuses a network that cannot be run.
func ParseConfig(data []byte) (Config, error) {
	c := Config{Activation: "gelu", Epsilon: 1e-12, TokenTypes: 2, Position: "absolute", Buckets: 32}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, err
	}
	switch {
	case c.Type != "bert" && c.Type != "mpnet":
		return c, fmt.Errorf("model_type %q is not supported; use a bert or mpnet model", c.Type)
	case c.Activation != "gelu" || c.Position != "absolute":
		return c, fmt.Errorf("activation %q with %q positions is not supported", c.Activation, c.Position)
	case min(c.Width, c.Layers, c.Heads, c.FeedForward, c.Vocabulary, c.Context()) < 1:
		return c, errors.New("a size is missing or not positive")
	case c.Width%(c.Heads*kernel.Rows) != 0 || c.FeedForward%kernel.Rows != 0:
		return c, fmt.Errorf("the head size and intermediate_size must be multiples of %d", kernel.Rows)
	}
	return c, nil
}

// firstPosition is the position of a sequence's first token. MPNet counts
// from after its padding index.
func (c Config) firstPosition() int {
	if c.Type == "mpnet" {
		return 2
	}
	return 0
}

// Context is the longest sequence that the network takes.
func (c Config) Context() int { return c.Positions - c.firstPosition() }

// Pooling says how a sequence's states become one vector.
type Pooling struct {
	// Layers lists the layers, from 1 and ascending, whose pooled outputs are concatenated.
	Layers []int
	// Token picks the state that stands for the sequence.
	Token Token
}

// A Token is a way to pool one layer.
type Token int

// The ways to pool one layer.
const (
	Mean Token = iota
	First
)

// A Network maps sequences of token ids to pooled, unnormalized vectors.
type Network interface {
	Forward(ctx context.Context, sequences [][]int32, pooling Pooling) ([][]float32, error)
}

// New builds the network on the weights, which must stay open.
func New(c Config, w *safetensors.Weights) (Network, error) {
	l := &loader{weights: w}
	network := newEncoder(c, l)
	return network, l.err
}

// A loader fetches tensors, and keeps the first error.
type loader struct {
	weights *safetensors.Weights
	prefix  string
	err     error
}

func (l *loader) tensor(name string, shape ...int) safetensors.Tensor {
	t, err := l.weights.Tensor(l.prefix+name, shape...)
	if l.err == nil {
		l.err = err
	}
	return t
}

func (l *loader) linear(name string, in, out int) kernel.Linear {
	return kernel.Linear{
		In: in, Out: out,
		W:    l.tensor(name+".weight", out, in).Float32(),
		Bias: l.tensor(name+".bias", out).Float32(),
	}
}
