// Package embed turns texts into vectors.
//
// Open an [Embedder] from a backend, such as package local, and wrap it with
// [Cached] so that no text is embedded twice.
package embed

import (
	"context"
	"errors"
	"strings"
)

// ErrNotStored is wrapped by an embedder that only looks texts up, and lacks one.
var ErrNotStored = errors.New("no embedding")

// An Embedder maps texts to vectors of unit length. It is safe for concurrent use.
type Embedder interface {
	// Identity describes the vectors. It is cheap, and reads no weights.
	Identity() Identity
	// Embed returns one embedding for each text, in order. A text's
	// embedding does not depend on the other texts of the call.
	Embed(ctx context.Context, texts []string) ([]Embedding, error)
}

// An Embedding is the vector of one text.
type Embedding struct {
	Vector []float32 `json:"embedding"`
	// Tokens counts what the model read, special tokens included.
	Tokens int `json:"tokens"`
	// Windows is 1, or the number of parts in which a text longer than the
	// model's context was read.
	Windows int `json:"windows"`
}

// Identity is everything that determines a text's vector. Embedders with equal
// identities are interchangeable.
type Identity struct {
	// Model is a hub name, or the last element of a folder's path.
	Model string `json:"model"`
	// Revision is the hub commit, if known.
	Revision string `json:"revision,omitempty"`
	// Digest is "sha256:" and a digest of the model's files, if known.
	Digest string `json:"digest,omitempty"`
	// Pooling says how token states become one vector.
	Pooling string `json:"pooling"`
	// Instruction is put before each text, in the model's own template.
	Instruction string `json:"instruction,omitempty"`
	// Dimensions is the length of each vector.
	Dimensions int `json:"dimensions"`
	// Backend names the implementation and the version of its arithmetic.
	Backend string `json:"backend"`
}

// Precision is "exact" or "fast" for a model that ran in process, and "unknown" for any other backend.
func (id Identity) Precision() string {
	switch name, _, _ := strings.Cut(id.Backend, "/"); name {
	case "local":
		return "exact"
	case "local-fast":
		return "fast"
	}
	return "unknown"
}
