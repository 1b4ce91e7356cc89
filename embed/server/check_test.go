package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
)

func TestBadVectors(t *testing.T) {
	all := func(x any) []any { return slices.Repeat([]any{x}, tinyWidth) }
	for _, c := range []struct {
		want    string
		vectors [][]any
	}{
		{"is null", [][]any{nil}},
		{"null for NaN", [][]any{append(all(1)[1:], nil)}},
		{"zero or infinite", [][]any{all(0)}},
		{"zero or infinite", [][]any{all(1e200)}},
		{"unexpected reply", [][]any{all("NaN")}},
		{"63 dimensions, not 64", [][]any{all(1)[1:]}},
		{"0 vectors for 1 texts", nil},
		{"2 vectors for 1 texts", [][]any{all(1), all(1)}},
	} {
		for api := range apis {
			f := &fake{vectors: func([]string, [][]any) [][]any { return c.vectors }}
			got, err := f.open(t, Options{API: api}).Embed(t.Context(), []string{"text"})
			if wantError(t, err, c.want); got[0].Vector != nil {
				t.Errorf("%s: a vector came with the error %q", api, c.want)
			}
		}
	}
}

func TestZeroOnceShortened(t *testing.T) {
	f := &fake{vectors: func(_ []string, v [][]any) [][]any {
		v[0][0], v[0][1] = 0, 0
		return v
	}}
	_, err := f.open(t, Options{Dimensions: 2}).Embed(t.Context(), []string{"text"})
	wantError(t, err, "first 2 dimensions of its vector are zero")
}

func TestBareNaN(t *testing.T) {
	f := &fake{before: func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		_, _ = fmt.Fprint(w, `{"data":[{"index":0,"embedding":[NaN,0.5]}]}`) // as Python's json writes it
		return true
	}}
	_, err := f.open(t, Options{}).Embed(t.Context(), []string{"text"})
	wantError(t, err, "unexpected reply", "NaN")
}

func TestCrowdedContextIsRetried(t *testing.T) {
	f := &fake{before: func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		send(w, 500, object{"error": object{"code": 500, "message": "Context size has been exceeded."}})
		return true
	}}
	_, err := f.open(t, Options{}).Embed(t.Context(), []string{"text"})
	wantError(t, err, "after 6 attempts", "--parallel 1")
}

func TestOrder(t *testing.T) {
	t.Run("indices restore it", func(t *testing.T) {
		wantVectors(t, (&fake{data: slices.Reverse[[]object]}).open(t, Options{}), numbered(20)...)
	})
	swapFirst := func(v [][]any) [][]any {
		slices.Reverse(v[:min(2, len(v))])
		return v
	}
	for name, c := range map[string]struct {
		*fake
		want string
	}{
		"repeated index":     {&fake{data: func(d []object) { d[len(d)-1]["index"] = 0 }}, "repeated or out of range"},
		"index out of range": {&fake{data: func(d []object) { d[0]["index"] = len(d) }}, "repeated or out of range"},
		"wrong indices":      {&fake{vectors: func(_ []string, v [][]any) [][]any { return swapFirst(v) }}, "reorders"},
		"wrong indices of a file and its edit": {&fake{vectors: func(_ []string, v [][]any) [][]any {
			for i := range v {
				v[i][0] = 150 // which brings every cosine to about 0.997
			}
			return swapFirst(v)
		}}, "reorders"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.open(t, Options{}).Embed(t.Context(), numbered(3))
			wantError(t, err, c.want)
		})
	}
	t.Run("equal texts prove nothing", func(t *testing.T) {
		e := (&fake{vectors: func(_ []string, v [][]any) [][]any { return swapFirst(v) }}).open(t, Options{})
		wantVectors(t, e, "same", "same")
		_, err := e.Embed(t.Context(), numbered(2))
		wantError(t, err, "reorders")
	})
}

// A text over the server's limit is an error whether the server refuses or cuts
// it, counts tokens or not, and whether or not there is a tokenizer.
func TestTruncation(t *testing.T) {
	for api := range apis {
		for _, name := range []string{tiny, unknown} {
			for _, f := range []*fake{{}, {mute: true}, {cuts: true}, {cuts: true, mute: true}} {
				t.Run(fmt.Sprintf("%s,tokenizer=%t,cuts=%t,mute=%t", api, name == tiny, f.cuts, f.mute), func(t *testing.T) {
					f.limit = 600
					e := f.open(t, Options{API: api, Model: name})
					wantVectors(t, e, "short", prose(300), prose(580))
					for _, size := range []int{610, 1200} {
						got, err := e.Embed(t.Context(), []string{"short", prose(size)})
						if !errors.Is(err, errTooLong) || got[1].Vector != nil {
							t.Errorf("%d bytes: got %v", size, err)
						}
						wantError(t, err, apis[api].longer)
					}
				})
			}
		}
	}
}
