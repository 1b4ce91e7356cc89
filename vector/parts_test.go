package vector_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/vector"
)

func TestPartsScoreToTheSameBits(t *testing.T) {
	v, e := sample(t)
	e.noise, v.Intercept = 1e-9, 0.25
	for _, v.Method = range []vector.Method{vector.Passages, vector.Paper} {
		for _, pair := range []dataset.Pair{
			{Before: "- never cab abc b\n- ccb\n- bbb\n", After: "- always cab abc b\n- aab\n- bbb\n- c\n"},
			{Before: "- bbc\n", After: "- aaaaaaabc\n"},
			{Before: "- a\n", After: "- a\n"},
		} {
			d, err := vector.NewDiff(v.Method, pair)
			diffs := []vector.Diff{d}
			if err != nil || vector.Embed(t.Context(), e, diffs) != nil {
				t.Fatal("no diff:", err)
			}
			var parts []vector.Part
			if sent, err := json.Marshal(diffs[0].Parts()); err != nil || json.Unmarshal(sent, &parts) != nil {
				t.Fatal("no round trip:", err)
			}
			back, err := vector.FromParts(v.Method, 3, parts)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := v.Apply(back), v.Apply(diffs[0]); got.Score != want.Score || got.Peak != want.Peak {
				t.Errorf("%s, %q: got %v and %v, want %v and %v", v.Method, pair.After, got.Score, got.Peak, want.Score, want.Peak)
			}
		}
	}
}

func TestBadParts(t *testing.T) {
	part := func(sign, change int, values ...float32) vector.Part {
		return vector.Part{Sign: sign, Change: change, Vector: values}
	}
	for want, parts := range map[string][]vector.Part{
		"width 1, not 2":             {part(1, 0, 1)},
		"NaN":                        {part(1, 0, 1, float32(math.NaN()))},
		"infinity":                   {part(1, 0, 1, float32(math.Inf(-1)))},
		"length 5":                   {part(1, 0, 3, 4)},
		"sign 0":                     {part(0, 0, 1, 0)},
		"cannot belong to change -1": {part(1, -1, 1, 0)},
		"cannot belong to change 9":  {part(1, 9, 1, 0)},
		"cannot belong to change 0":  {part(1, 0, 1, 0), part(1, 0, 0, 1)},
		"change 0 has no part":       {part(1, 1, 1, 0), part(-1, 1, 0, 1)},
	} {
		if _, err := vector.FromParts(vector.Passages, 2, parts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := vector.FromParts(vector.Paper, 2, []vector.Part{part(1, 0, 1, 0)}); err == nil {
		t.Error("one part passed for the method paper")
	}
}
