package vector

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
)

// A Part is one signed vector of an embedded edit. It holds no text.
type Part struct {
	// Sign is 1 for an added passage and -1 for a removed one. It is 0 for a
	// passage that may restate what its change removes, in a rule that looks for those.
	Sign int `json:"sign"`
	// Change numbers the passage's change from 0. The two sides of a rewording share one.
	Change int    `json:"change"`
	Vector Floats `json:"vector"`
}

// Parts returns all that [Vector.Apply] needs of an embedded edit. For Passages
// that is a part for each changed passage and each witness. For Paper it is the diff vector before
// normalizing, as two parts: its rounding to float32, and the error of that.
func (d Diff) Parts() []Part {
	if d.method == Paper && d.vectors != nil {
		rounded, excess := make(Floats, len(d.vectors[0])), make(Floats, len(d.vectors[0]))
		for i := range rounded {
			x := float64(d.vectors[1][i]) - float64(d.vectors[0][i])
			rounded[i] = float32(x)
			excess[i] = float32(float64(rounded[i]) - x)
		}
		return []Part{{Sign: -1, Vector: excess}, {Sign: 1, Vector: rounded}}
	}
	var parts []Part
	for i, p := range d.passages {
		parts = append(parts, Part{int(sign(p)), d.change[i], d.vectors[i]})
	}
	for i, w := range d.witnesses {
		parts = append(parts, Part{0, w.change, d.vectors[len(d.passages)+i]})
	}
	return parts
}

// FromParts is [Vector.FromParts] for the method's first rule, and an embedder of the given width.
func FromParts(m Method, width int, parts []Part) (Diff, error) {
	return (&Vector{Method: m, Embedder: embed.Identity{Dimensions: width}}).FromParts(parts)
}

// FromParts checks parts against the vector's method, rule and width, and returns a
// diff with the same score and peak, to the bit, as the one that they came from.
func (v *Vector) FromParts(parts []Part) (Diff, error) {
	m, width, witnesses := v.Method, v.Embedder.Dimensions, matchers[v.rule().Rewording].witnesses
	d := Diff{method: m}
	if limit := maxPassages * (1 + witnesses); len(parts) > limit {
		return Diff{}, fmt.Errorf("%d parts, and the limit is %d", len(parts), limit)
	}
	if m == Paper && len(parts) > 0 && (len(parts) != 2 || parts[0].Sign != -1 || parts[1].Sign != 1) {
		return Diff{}, errors.New("the method paper takes two parts, with the signs -1 and 1")
	}
	taken := map[[2]int]int{} // by change and sign
	for i, p := range parts {
		length := math.Sqrt(dot(p.Vector, p.Vector))
		switch {
		case len(p.Vector) != width:
			return Diff{}, fmt.Errorf("part %d has width %d, not %d", i, len(p.Vector), width)
		case math.IsNaN(length) || math.IsInf(length, 0):
			return Diff{}, fmt.Errorf("part %d holds NaN or infinity", i)
		case m == Passages && math.Abs(length-1) > 0.01:
			return Diff{}, fmt.Errorf("part %d has length %.4g, and an embedding has length 1", i, length)
		case p.Sign != 1 && p.Sign != -1 && (p.Sign != 0 || witnesses == 0):
			return Diff{}, fmt.Errorf("part %d has the sign %d, not 1 or -1", i, p.Sign)
		case p.Sign != 0 && len(d.witnesses) > 0:
			return Diff{}, fmt.Errorf("part %d follows one with the sign 0, and those come last", i)
		case p.Change < 0 || p.Change >= len(parts), p.Sign != 0 && taken[[2]int{p.Change, p.Sign}] > 0,
			p.Sign == 0 && (taken[[2]int{p.Change, -1}] == 0 || taken[[2]int{p.Change, 0}] == witnesses):
			return Diff{}, fmt.Errorf("part %d cannot belong to change %d", i, p.Change)
		}
		taken[[2]int{p.Change, p.Sign}]++
		if d.vectors = append(d.vectors, p.Vector); p.Sign == 0 {
			d.witnesses = append(d.witnesses, witness{change: p.Change})
		} else if m == Passages {
			passage := dataset.Passage{Side: dataset.Added}
			if p.Sign < 0 {
				passage.Side = dataset.Removed
			}
			d.passages, d.change, d.changes = append(d.passages, passage), append(d.change, p.Change), max(d.changes, p.Change+1)
		}
	}
	for change := range d.changes {
		if taken[[2]int{change, 1}]+taken[[2]int{change, -1}] == 0 {
			return Diff{}, fmt.Errorf("change %d has no part", change)
		}
	}
	return d, v.rule().validate(m)
}

// Floats is a vector whose JSON is a string: little-endian float32, in base64.
type Floats []float32

// Bytes returns the values as little-endian float32.
func (f Floats) Bytes() []byte {
	raw := make([]byte, 0, 4*len(f))
	for _, value := range f {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(value))
	}
	return raw
}

// MarshalText implements [encoding.TextMarshaler].
func (f Floats) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, f.Bytes()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (f *Floats) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(raw)%4 != 0 {
		return errors.New("a vector is not little-endian float32 in base64")
	}
	*f = make(Floats, len(raw)/4)
	for i := range *f {
		(*f)[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
	}
	return nil
}
