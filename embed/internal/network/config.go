// Package network runs transformer networks on token ids.
package network

import (
	"cmp"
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

	// The rest is for decoders.
	KeyHeads   int     `json:"num_key_value_heads"`
	HeadSize   int     `json:"head_dim"`
	RMSEpsilon float32 `json:"rms_norm_eps"`
	Biases     bool    `json:"attention_bias"`
	Sliding    bool    `json:"use_sliding_window"`
	RotaryBase float64 `json:"rope_theta"`
	Scaling    any     `json:"rope_scaling"`
	Rotary     struct {
		Base float64 `json:"rope_theta"`
		Type string  `json:"rope_type"`
	} `json:"rope_parameters"`
}

// Decoder reports whether the network is Qwen3, or Llama, which is Qwen3
// without the norms on queries and keys.
func (c Config) Decoder() bool { return c.Type == "qwen3" || c.Type == "llama" }

// ParseConfig reads config.json, and refuses a network that cannot be run.
func ParseConfig(data []byte) (Config, error) {
	c := Config{Activation: "gelu", Epsilon: 1e-12, TokenTypes: 2, Position: "absolute", Buckets: 32, RMSEpsilon: 1e-6}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, err
	}
	if c.Type != "bert" && c.Type != "mpnet" && !c.Decoder() {
		return c, fmt.Errorf("model_type %q is not supported; use a bert, mpnet or qwen3 model, or a server", c.Type)
	}
	if min(c.Width, c.Layers, c.Heads, c.FeedForward, c.Vocabulary, c.Context()) < 1 || min(c.KeyHeads, c.HeadSize) < 0 {
		return c, errors.New("a size is missing or not positive")
	}
	c.KeyHeads, c.HeadSize = cmp.Or(c.KeyHeads, c.Heads), cmp.Or(c.HeadSize, c.Width/c.Heads)
	c.RotaryBase = cmp.Or(c.Rotary.Base, c.RotaryBase, 10_000)
	switch {
	case !c.Decoder() && (c.Activation != "gelu" || c.Position != "absolute" || c.Heads*c.HeadSize != c.Width):
		return c, errors.New("only an encoder with gelu, absolute positions and heads that divide its width is supported")
	case c.Decoder() && (c.Activation != "silu" || c.Biases || c.Sliding || c.Scaling != nil || cmp.Or(c.Rotary.Type, "default") != "default"):
		return c, errors.New("only a decoder with silu, full attention, unscaled rotary positions and no biases is supported")
	case (c.HeadSize|c.Width|c.FeedForward)%kernel.Rows != 0 || c.Heads%c.KeyHeads != 0 || max(c.Width, c.HeadSize) > kernel.MaxNormRows:
		return c, fmt.Errorf("sizes must be multiples of %d, and the width at most %d", kernel.Rows, kernel.MaxNormRows)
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
// Qwen3 is trained on 32K tokens, though some sizes state more positions.
func (c Config) Context() int { return min(c.Positions-c.firstPosition(), 32<<10) }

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
	// Last is a decoder's output: the last token's state, after the final norm.
	Last
)

// A Network maps sequences of token ids to pooled, unnormalized vectors.
type Network interface {
	Forward(ctx context.Context, sequences [][]int32, pooling Pooling) ([][]float32, error)
}

// New builds the network on the weights, which must stay open. With
// fast, which needs [kernel.HasFast], an encoder's linear maps compute in int8,
// and a decoder's in bfloat16.
func New(c Config, w *safetensors.Weights, fast bool) (Network, error) {
	l := &loader{weights: w, fast: fast}
	var network Network
	if c.Decoder() {
		network = newDecoder(c, l)
	} else {
		network = newEncoder(c, l)
	}
	return network, l.err
}

// A loader fetches tensors, and keeps the first error.
type loader struct {
	weights *safetensors.Weights
	prefix  string
	fast    bool
	err     error
}

func (l *loader) tensor(name string, shape ...int) safetensors.Tensor {
	t, err := l.weights.Tensor(l.prefix+name, shape...)
	if l.err == nil {
		l.err = err
	}
	return t
}

// matrix is a linear map with no bias. Weights in bfloat16 stay in their file.
func (l *loader) matrix(name string, in, out int) kernel.Linear {
	t := l.tensor(name+".weight", out, in)
	if t.BF16() != nil && in%16 == 0 {
		linear := kernel.Linear{In: in, Out: out, BF16: t.BF16()}
		if l.fast {
			linear.UseBF16()
		}
		return linear
	}
	return kernel.Linear{In: in, Out: out, W: t.Float32()}
}

func (l *loader) linear(name string, in, out int) kernel.Linear {
	return kernel.Linear{In: in, Out: out, W: l.tensor(name+".weight", out, in).Float32(), Bias: l.tensor(name+".bias", out).Float32()}
}
