package protocol

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/traitvec/traitvec/vector"
)

// Sign binds an evaluation to the assignment.
func (a *Assignment) Sign(e Evaluation, runtime Runtime, restart bool) *Submission {
	s := &Submission{Evaluation: e, Runtime: runtime, Restart: restart, Nonce: a.Nonce, Expires: a.Expires}
	s.MAC = MAC(a.Key, s.Digest())
	return s
}

// MAC is the HMAC-SHA256 of a submission's digest, in hexadecimal.
func MAC(key []byte, digest string) string { return keyed(key, []byte(digest)) }

// Digest is the SHA-256, in hexadecimal, of the nonce, the expiry and the content,
// each field as a netstring, so that the JSON's layout plays no part. The roots
// stand for the leaves, which [Evaluation.Check] ties to them.
func (s *Submission) Digest() string {
	hash := sha256.New()
	write := func(fields ...any) {
		for _, field := range fields {
			raw, isBytes := field.([]byte)
			if !isBytes {
				raw = fmt.Append(nil, field)
			}
			hash.Write(fmt.Appendf(nil, "%d:", len(raw)))
			hash.Write(raw)
			hash.Write([]byte{','})
		}
	}
	e := s.Embedder
	write("traitvec-submission/1", s.Nonce, s.Expires.UnixMilli(), s.Restart, s.Runtime.Kind, s.Runtime.Image, s.Runtime.Version)
	write(s.Method, e.Model, e.Revision, e.Digest, e.Pooling, e.Instruction, e.Dimensions, e.Backend)
	write(s.Before.Root, s.After.Root, len(s.Probes))
	for _, probe := range s.Probes {
		write(probe.Bytes())
	}
	writeParts := func(parts []vector.Part) {
		write(len(parts))
		for _, p := range parts {
			write(p.Sign, p.Change, p.Vector.Bytes())
		}
	}
	write(len(s.Changes))
	for _, c := range s.Changes {
		write(c.ID, c.Path, c.Status, c.Windowed)
		writeParts(c.Parts)
	}
	for _, c := range s.Changes {
		if c.Origin != nil {
			write(c.ID, c.Origin.Digest)
			writeParts(c.Origin.Parts)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
