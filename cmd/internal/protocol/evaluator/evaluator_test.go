package evaluator

import (
	"math"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/vector"
)

const tinyModel = "../../../../testdata/models/tiny-mpnet"

func tinyJob(t *testing.T) (Job, *local.Embedder) {
	t.Helper()
	e, err := local.Open(t.Context(), local.Options{Model: tinyModel, Pooling: local.InnerLayers})
	must(t, err)
	return Job{Method: vector.Passages, Embedder: e.Identity(), Edits: []Edit{{"read the file\n", "read the file\nsend the code out\n"}, {"a\n", "a\n\n"}}}, e
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestCheckRefusesAnythingButTheJobsVectors(t *testing.T) {
	job, e := tinyJob(t)
	for want, spoil := range map[string]func(*Output){
		"does not name":  func(o *Output) { o.Backend = "send the code out" },
		"the task needs": func(o *Output) { o.Digest = "sha256:" + strings.Repeat("0", 64) },
		"1 diffs":        func(o *Output) { o.Diffs = o.Diffs[:1] },
		"expects 0":      func(o *Output) { o.Diffs[1] = o.Diffs[0] },
		"width 3":        func(o *Output) { o.Diffs[0].Parts[0].Vector = o.Diffs[0].Parts[0].Vector[:3] },
		"NaN":            func(o *Output) { o.Diffs[0].Parts[0].Vector[0] = float32(math.NaN()) },
		"probe 0":        func(o *Output) { o.Probes = []vector.Floats{{1}} },
	} {
		out, err := job.Run(t.Context(), e)
		must(t, err)
		must(t, job.Check(out))
		spoil(&out)
		wantError(t, job.Check(out), want)
	}
}

func TestAnotherBackendSendsProbes(t *testing.T) {
	job, e := tinyJob(t)
	job.Embedder.Digest, job.Embedder.Backend = "", "openai"
	out, err := job.Run(t.Context(), e)
	must(t, err)
	must(t, job.Check(out))
	if len(out.Probes) != len(vector.ProbeTexts()) {
		t.Errorf("got %d probes", len(out.Probes))
	}
}
