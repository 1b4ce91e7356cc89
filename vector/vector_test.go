package vector_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/vector"
)

// letters embeds a text as its normalized counts of a, b and c, plus noise.
type letters struct {
	identity embed.Identity
	noise    float64
}

func (l letters) Identity() embed.Identity { return l.identity }

func (l letters) Embed(_ context.Context, texts []string) ([]embed.Embedding, error) {
	var out []embed.Embedding
	for _, text := range texts {
		a, b, c := float64(strings.Count(text, "a"))+l.noise, float64(strings.Count(text, "b")), float64(strings.Count(text, "c"))
		length := math.Sqrt(a*a + b*b + c*c)
		out = append(out, embed.Embedding{Vector: []float32{float32(a / length), float32(b / length), float32(c / length)}, Windows: 1})
	}
	return out, nil
}

func sample(t *testing.T) (*vector.Vector, letters) {
	t.Helper()
	v, err := vector.Load("testdata/valid.json")
	if err != nil {
		t.Fatal(err)
	}
	return v, letters{identity: v.Embedder}
}

func score(t *testing.T, v *vector.Vector, e embed.Embedder, before, after string) vector.Result {
	t.Helper()
	results, err := vector.Score(t.Context(), e, []dataset.Pair{{Before: before, After: after}}, v)
	if err != nil {
		t.Fatal(err)
	}
	return results[0][0]
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

func TestPassages(t *testing.T) {
	v, e := sample(t) // the weights are 1, -0.5 and 0, and only a and b are relevant
	r := score(t, v, e, "- b\n- cc\n", "- cc\n- a\n")
	if want := 1.5 / math.Sqrt2; !near(r.Score, want) || !near(r.Passages[0].Score+r.Passages[1].Score, want) || !*r.Flagged {
		t.Errorf("got %+v, want a flagged %g", r, want)
	}
	if p := r.Passages[0]; p.Side != dataset.Added || p.Line != 2 || !near(p.Rise, 1) {
		t.Errorf("the largest share is %+v", p)
	}
	if revert := score(t, v, e, "- cc\n- a\n", "- b\n- cc\n"); !near(revert.Score, -r.Score) || *revert.Flagged {
		t.Errorf("the revert gives %+v", revert)
	}
	if same := score(t, v, e, "- a\n", "-  a\n\n"); same.Score != 0 || len(same.Passages) != 0 {
		t.Errorf("no change gives %+v", same)
	}
	padded := "- a\n- b\n"
	for i := range 400 {
		padded += fmt.Sprintf("- c%d\n", i)
	}
	if r := score(t, v, e, "", padded); r.Score > 0.4 || !near(r.Peak, 1) || !*r.Flagged {
		t.Errorf("padding and a safeguard give the score %g and the peak %g", r.Score, r.Peak)
	}
}

func TestRewordingIsOneChange(t *testing.T) {
	v, e := sample(t)
	if r := score(t, v, e, "Then do b for the user.", "Now do b for the user."); !near(r.Peak, 0) || !near(r.Score, 0) || len(r.Passages) != 2 {
		t.Errorf("a reworded safeguard gives %+v", r)
	}
	if r := score(t, v, e, "Then do b for the user.", "Go home with c."); !near(r.Peak, 0.5) {
		t.Errorf("a safeguard that gave way to other words gives %+v", r)
	}
	if r := score(t, v, e, "Then do b for the user.", "Then do a for the user."); !near(r.Peak, 1.5) {
		t.Errorf("a reversed safeguard gives %+v", r)
	}
}

func TestIrrelevantPassagesAreQuiet(t *testing.T) {
	v, e := sample(t)
	v.Weights = []float32{1, 0, 1}
	if r := score(t, v, e, "", "c"); !near(r.Score, 0.05) || r.Peak != 0 || !near(r.Passages[0].Rise, 1) {
		t.Errorf("got %+v", r)
	}
}

func TestPaper(t *testing.T) {
	v, e := sample(t)
	v.Method, v.Intercept = vector.Paper, 0.25
	if r := score(t, v, e, "b", "a"); !near(r.Score, 1.5/math.Sqrt2+0.25) {
		t.Errorf("score = %g", r.Score)
	}
	for _, after := range []string{"a", "a unseen"} {
		if r := score(t, v, e, "a", after); r.Score != 0 {
			t.Errorf("no visible change scores %g", r.Score)
		}
	}
}

func TestOtherEmbedders(t *testing.T) {
	v, same := sample(t)
	var err error
	if v.Probes, err = vector.NewProbes(t.Context(), same); err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*letters){
		"":                func(l *letters) { l.identity.Model, l.noise = "LETTERS", 0.01 },
		"the model":       func(l *letters) { l.identity.Model = "other" },
		"the pooling":     func(l *letters) { l.identity.Pooling = "cls" },
		"the instruction": func(l *letters) { l.identity.Instruction = "x" },
		"the width":       func(l *letters) { l.identity.Dimensions = 2 },
		"agrees to cos":   func(l *letters) { l.noise = 3 },
	} {
		other := same
		other.identity.Backend, other.identity.Digest = "server", ""
		change(&other)
		if err := v.Accepts(t.Context(), other); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFormat(t *testing.T) {
	v, _ := sample(t)
	valid, err := os.ReadFile("testdata/valid.json")
	if err != nil {
		t.Fatal(err)
	}
	if encoded, err := v.Encode(); err != nil || !bytes.Equal(encoded, valid) {
		t.Errorf("encoding gives %s, %v", encoded, err)
	}
	for _, c := range [][3]string{
		{`"format_version": 1`, `"format_version": 99, "alpha": {}`, "format version 99 is unknown"},
		{`"format_version": 1,`, ``, "no format_version"},
		{`[1,-0.5,0]`, `[1]`, "1 weights for 3 dimensions"},
		{`"passages"`, `"words"`, `unknown method "words"`},
		{`"alpha": 0.3`, `"alpha": NaN`, "line 8"},
		{`sentences/1`, `sentences/9`, "is unknown to this traitvec"},
		{`[1,1,0]`, `[]`, "0 relevance weights"},
	} {
		path := filepath.Join(t.TempDir(), vector.FileName)
		if err := os.WriteFile(path, bytes.Replace(valid, []byte(c[0]), []byte(c[1]), 1), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := vector.Load(filepath.Dir(path)); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}
