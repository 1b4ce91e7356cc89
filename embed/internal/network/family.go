package network

import (
	"cmp"
	"errors"
)

// A Tokenizer names the kind of tokenizer that a family uses.
type Tokenizer int

// The kinds of tokenizer.
const (
	WordPiece Tokenizer = iota
	BytePairs
	Unigram
)

// A family is the networks of one model_type.
type family struct {
	tokenizer Tokenizer
	decoder   bool
	// judges means that the family can take an adapter, and so be the reader.
	judges bool
	// firstPosition is the position of a sequence's first token.
	firstPosition int
	// check refuses the variants that build does not compute.
	check func(Config) error
	build func(Config, family, *loader) Network
}

// Llama is Qwen3 without the norms on queries and keys. MPNet counts positions from after its padding index.
var families = map[string]family{
	"bert":       {tokenizer: WordPiece, check: checkEncoder, build: newBERT},
	"mpnet":      {tokenizer: WordPiece, firstPosition: 2, check: checkEncoder, build: newMPNet},
	"deberta-v2": {tokenizer: Unigram, judges: true, check: checkDeBERTa, build: newDeBERTa},
	"qwen3":      {tokenizer: BytePairs, decoder: true, check: checkDecoder, build: newDecoder},
	"llama":      {tokenizer: BytePairs, decoder: true, check: checkDecoder, build: newDecoder},
}

// Decoder reports whether each token sees only those before it.
func (c Config) Decoder() bool { return families[c.Type].decoder }

// Judges reports whether the network can take an adapter.
func (c Config) Judges() bool { return families[c.Type].judges }

// Tokenizer returns the kind of the network's tokenizer.
func (c Config) Tokenizer() Tokenizer { return families[c.Type].tokenizer }

func checkEncoder(c Config) error {
	if c.Activation != "gelu" || c.Position != "absolute" || c.Heads*c.HeadSize != c.Width {
		return errors.New("only an encoder with gelu, absolute positions and heads that divide its width is supported")
	}
	return nil
}

func checkDecoder(c Config) error {
	if c.Activation != "silu" || c.Biases || c.Sliding || c.Scaling != nil || cmp.Or(c.Rotary.Type, "default") != "default" {
		return errors.New("only a decoder with silu, full attention, unscaled rotary positions and no biases is supported")
	}
	return nil
}
