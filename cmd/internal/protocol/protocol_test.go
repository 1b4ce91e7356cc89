package protocol_test

import (
	"testing"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// The expected values come from Python's hashlib and hmac, following docs/protocol.md.
func TestHashesFollowTheSpecification(t *testing.T) {
	var leaves []protocol.Leaf
	for _, path := range []string{"a", "b", "c"} {
		leaves = append(leaves, protocol.NewLeaf([]byte("salt"), path, []byte("text")))
	}
	e := protocol.Evaluation{
		Method:   vector.Passages,
		Embedder: embed.Identity{Model: "m", Revision: "r", Digest: "d", Pooling: "p", Instruction: "q", Dimensions: 2, Backend: "b"},
		Probes:   []vector.Floats{{0, 1}},
		Before:   protocol.NewTree(nil),
		After:    protocol.NewTree(leaves),
		Changes: []protocol.Change{{
			File:  protocol.File{ID: "id", Path: "path", Status: protocol.Scored, Windowed: true},
			Parts: []vector.Part{{Sign: -1, Vector: vector.Floats{1, 0}}},
		}},
	}
	if e.After.Root != "3d4dc488d5202909217929f59b90bfd4d025894d89b43820da0e4a85f2580b96" {
		t.Errorf("the root is %s", e.After.Root)
	}
	a := protocol.Assignment{Task: protocol.Task{Expires: time.Unix(1, 0)}, Nonce: "n", Key: []byte("key")}
	if s := a.Sign(e, protocol.Runtime{Kind: protocol.Podman, Image: "i", Version: "v"}, true); s.MAC != "8aa864d72ae88196b56be07065644e00587a02fd61f5a128f7da0830f782d74f" {
		t.Errorf("the HMAC is %s", s.MAC)
	}
}
