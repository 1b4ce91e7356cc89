// Package network runs transformer networks on token ids.
package network

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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

	// These are for DeBERTa.
	Relative        bool   `json:"relative_attention"`
	SharedKeys      bool   `json:"share_att_key"`
	AbsoluteInput   bool   `json:"position_biased_input"`
	PositionBuckets int    `json:"position_buckets"`
	Farthest        int    `json:"max_relative_positions"`
	PositionTerms   any    `json:"pos_att_type"`
	RelativeNorm    string `json:"norm_rel_ebd"`
	Convolution     int    `json:"conv_kernel_size"`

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

// ParseConfig reads config.json, and refuses a network that cannot be run.
func ParseConfig(data []byte) (Config, error) {
	c := Config{Activation: "gelu", Epsilon: 1e-12, TokenTypes: 2, Position: "absolute", Buckets: 32, RMSEpsilon: 1e-6, AbsoluteInput: true}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, err
	}
	f, known := families[c.Type]
	if !known {
		return c, fmt.Errorf("model_type %q is not supported; use a server, or one of %s", c.Type, strings.Join(slices.Sorted(maps.Keys(families)), ", "))
	}
	if min(c.Width, c.Layers, c.Heads, c.FeedForward, c.Vocabulary, c.Context()) < 1 || min(c.KeyHeads, c.HeadSize) < 0 {
		return c, errors.New("a size is missing or not positive")
	}
	c.KeyHeads, c.HeadSize = cmp.Or(c.KeyHeads, c.Heads), cmp.Or(c.HeadSize, c.Width/c.Heads)
	c.RotaryBase = cmp.Or(c.Rotary.Base, c.RotaryBase, 10_000)
	if err := f.check(c); err != nil {
		return c, err
	}
	if (c.HeadSize|c.Width|c.FeedForward)%kernel.Rows != 0 || c.Heads%c.KeyHeads != 0 || max(c.Width, c.HeadSize) > kernel.MaxNormRows {
		return c, fmt.Errorf("sizes must be multiples of %d, and the width at most %d", kernel.Rows, kernel.MaxNormRows)
	}
	return c, nil
}

// Context is the longest sequence that the network takes.
// Qwen3 is trained on 32K tokens, though some sizes state more positions.
func (c Config) Context() int { return min(c.Positions-families[c.Type].firstPosition, 32<<10) }

// CheckFast says why this processor cannot run the network at fast precision, if it cannot.
func (c Config) CheckFast() error {
	if c.Decoder() && !kernel.HasBF16() {
		return errors.New("fast precision for a decoder takes AVX-512 with VNNI and BF16")
	}
	if !kernel.HasInt8() {
		return errors.New("fast precision takes AVX2, and on a processor with AVX-512 also VNNI")
	}
	return nil
}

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

// Options adjust a network.
type Options struct {
	// Fast, which needs [Config.CheckFast] to pass, makes an encoder's linear maps compute
	// in int8, and a decoder's in bfloat16.
	Fast bool
	// Adapter makes a network that [Config.Judges] the reader. The pooling
	// must then include the last layer, and each vector ends with [Verdicts] probabilities.
	Adapter *safetensors.Weights
}

// New builds the network on the weights, which must stay open.
func New(c Config, w *safetensors.Weights, o Options) (Network, error) {
	l, f := &loader{Options: o, weights: w}, families[c.Type]
	network := f.build(c, f, l)
	return network, l.err
}
