package server

import (
	"math"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/servertest"
	"github.com/traitvec/traitvec/vector"
)

// from is an origin at a version of the edited file, since which so many passages that each score 1 were added.
func from(version, passages int) *protocol.Origin {
	o := &protocol.Origin{Digest: servertest.Leaf(0, version).Digest}
	for i := range passages {
		o.Parts = append(o.Parts, vector.Part{Sign: 1, Change: i, Vector: vector.Floats{1, 0, 0}})
	}
	return o
}

func TestAChainThatBeganWithoutOriginsGoesOn(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		for version, step := range []struct {
			why    string
			origin *protocol.Origin
			level  float64
			drift  bool
		}{
			{"an executor that names none", nil, 1, false},
			{"the first origin stands at the level so far", from(1, 0), 2, true},
			{"a later level is from there", from(1, 4), 1 + 2, true},
			{"another origin is not taken", from(3, 0), 4, false},
			{"nor does a step without one last", nil, 5, false},
			{"the first still counts", from(1, 9), 1 + 3, true},
		} {
			a := f.assign()
			e := edit(a, version)
			e.Changes[0].Origin = step.origin
			// One passage scores 1, and n score √n.
			if s := f.complete(a, e, false).Files[0].Scores[0]; !a.Origins || math.Abs(s.Level-step.level) > 1e-9 || (s.Drift != nil) != step.drift {
				f.Errorf("%s: got %+v, want the level %v", step.why, s, step.level)
			}
		}
	})
}

func TestABadOriginChangesNothing(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		a := f.assign()
		narrow := from(5, 1)
		narrow.Parts[0].Vector = vector.Floats{1}
		signed := func(o *protocol.Origin) *protocol.Submission {
			e := edit(a, 0)
			e.Changes[0].Origin = o
			return a.Sign(e, binary, false)
		}
		submit := func(s *protocol.Submission) func() error {
			return func() error { return errorOf(f.b.Submit(f.Context(), a.ID, s)) }
		}
		f.refused(422, "wrong_tree", submit(signed(&protocol.Origin{Digest: "no hash"})))
		f.refused(422, "wrong_tree", submit(signed(from(0, 1))))
		f.refused(422, "wrong_vector", submit(signed(narrow)))
		for _, other := range []*protocol.Origin{nil, from(5, 2), from(6, 1)} {
			s := signed(from(5, 1))
			s.Changes[0].Origin = other
			f.refused(403, "bad_mac", submit(s))
		}
	})
}
