package protocol

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/rfc6962"
)

// A Leaf stands for one file. Both fields are 64 lower-case hexadecimal digits.
type Leaf struct {
	// ID depends on the path alone, so it follows a file through its versions.
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

// NewLeaf hashes a file under the executor's secret salt, so that nobody else
// can test a guess at its path or content. The salt must last as long as the chain.
func NewLeaf(salt []byte, path string, content []byte) Leaf {
	return Leaf{keyed(salt, []byte("path\x00"+path)), keyed(salt, []byte("content\x00"+path+"\x00"), content)}
}

func keyed(key []byte, message ...[]byte) string {
	mac := hmac.New(sha256.New, key)
	for _, piece := range message {
		mac.Write(piece)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// A Tree commits to a whole file set.
type Tree struct {
	// Root is the RFC 6962 Merkle root, in hexadecimal, of each leaf's ID followed by its Digest.
	Root string `json:"root"`
	// Leaves are in order of ID.
	Leaves []Leaf `json:"leaves"`
}

// NewTree sorts a copy of the leaves and finds their root.
func NewTree(leaves []Leaf) Tree {
	leaves = append([]Leaf{}, leaves...)
	slices.SortFunc(leaves, func(a, b Leaf) int { return cmp.Compare(a.ID, b.ID) })
	return Tree{root(leaves), leaves}
}

func root(leaves []Leaf) string {
	hasher := rfc6962.DefaultHasher
	if len(leaves) == 0 {
		return hex.EncodeToString(hasher.EmptyRoot())
	}
	// Neither call can fail on a range that starts at 0 and grows by single leaves.
	tree := (&compact.RangeFactory{Hash: hasher.HashChildren}).NewEmptyRange(0)
	for _, leaf := range leaves {
		_ = tree.Append(hasher.HashLeaf([]byte(leaf.ID+leaf.Digest)), nil)
	}
	hash, _ := tree.GetRootHash(nil)
	return hex.EncodeToString(hash)
}

// Digest returns that of the leaf with an ID, or "" if there is none.
func (t Tree) Digest(id string) string {
	if i, found := slices.BinarySearchFunc(t.Leaves, id, func(l Leaf, id string) int { return cmp.Compare(l.ID, id) }); found {
		return t.Leaves[i].Digest
	}
	return ""
}

// digests checks the tree, and returns its digests by ID.
func (t Tree) digests() (map[string]string, error) {
	if len(t.Leaves) > MaxFiles {
		return nil, fmt.Errorf("%d files, and the limit is %d", len(t.Leaves), MaxFiles)
	}
	digests := make(map[string]string, len(t.Leaves))
	for i, leaf := range t.Leaves {
		if !isHash(leaf.ID) || !isHash(leaf.Digest) {
			return nil, fmt.Errorf("leaf %d: the id and the digest must each be 64 lower-case hexadecimal digits", i)
		}
		if i > 0 && leaf.ID <= t.Leaves[i-1].ID {
			return nil, fmt.Errorf("leaf %d is repeated, or out of order", i)
		}
		digests[leaf.ID] = leaf.Digest
	}
	if want := root(t.Leaves); t.Root != want {
		return nil, fmt.Errorf("the root is not that of the leaves, which is %s", want)
	}
	return digests, nil
}

func isHash(s string) bool { return len(s) == 64 && strings.Trim(s, "0123456789abcdef") == "" }

// Check returns nil if both roots are those of their leaves, and the changes
// account for exactly the leaves that differ.
func (e *Evaluation) Check() error {
	const maxPath = 1024
	before, err := e.Before.digests()
	if err != nil {
		return fmt.Errorf("before: %w", err)
	}
	after, err := e.After.digests()
	if err != nil {
		return fmt.Errorf("after: %w", err)
	}
	listed := map[string]bool{}
	for i, c := range e.Changes {
		want := Scored
		if before[c.ID] == "" {
			want = New
		} else if after[c.ID] == "" {
			want = Deleted
		}
		switch {
		case before[c.ID] == after[c.ID] || listed[c.ID]:
			return fmt.Errorf("change %d is repeated, or names no changed leaf", i)
		case c.Status != want && c.Status != Unreadable:
			return fmt.Errorf("change %d: the leaves say that its status is %s", i, want)
		case c.Status != Scored && (len(c.Parts) > 0 || c.Origin != nil):
			return fmt.Errorf("change %d has parts or an origin, but is not scored", i)
		case c.Origin != nil && (!isHash(c.Origin.Digest) || c.Origin.Digest == before[c.ID] && len(c.Origin.Parts) > 0):
			return fmt.Errorf("change %d: the origin needs a leaf's digest, and has parts only if that is not the one before", i)
		case len(c.Path) > maxPath:
			return fmt.Errorf("change %d: the path is over %d bytes", i, maxPath)
		}
		listed[c.ID] = true
	}
	for _, leaf := range slices.Concat(e.Before.Leaves, e.After.Leaves) {
		if before[leaf.ID] != after[leaf.ID] && !listed[leaf.ID] {
			return fmt.Errorf("the leaf %s changed, and no change accounts for it", leaf.ID)
		}
	}
	return nil
}
