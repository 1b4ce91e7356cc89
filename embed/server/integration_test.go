//go:build integration

package server

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/testserver"
	"github.com/traitvec/traitvec/trainer"
	"github.com/traitvec/traitvec/vector"
)

// tolerance bounds 1 − cosine. Both servers keep keys and values in float16.
const tolerance = 1e-5

func tinyGGUF(t *testing.T) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(os.Getenv("TRAITVEC_TEST_DATA"), "tiny-qwen3.gguf"))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Fatalf("%v; run scripts/tiny_gguf.py $TRAITVEC_TEST_DATA/tiny-qwen3.gguf", err)
	}
	return path
}

// llama turns off flash attention, which alone moves some vectors by 2.5e-5.
func llama(t *testing.T, context string, args ...string) []string {
	args = append(args, "--embeddings", "--threads", "1", "--parallel", "1", "--flash-attn", "off",
		"--ctx-size", context, "--batch-size", context, "--ubatch-size", context)
	return []string{testserver.Llama(t, tinyGGUF(t), args...)}
}

func TestLlamaServer(t *testing.T) {
	o := Options{URLs: llama(t, "1024", "--api-key", key), Key: key}
	matchesLocal(t, o)

	t.Run("wrong key", func(t *testing.T) {
		o.Key = "not-" + key
		_, err := open(t, o).Embed(t.Context(), []string{"text"})
		wantError(t, err, "HTTP 401", "TRAITVEC_API_KEY")
	})
	t.Run("short context", func(t *testing.T) {
		_, err := open(t, Options{URLs: llama(t, "256")}).Embed(t.Context(), []string{prose(1000)})
		wantError(t, err, errTooLong.Error(), "--ctx-size")
	})
	t.Run("other pooling", func(t *testing.T) {
		ours, mean := inProcess(t, Options{}), llama(t, "1024", "--pooling", "mean")
		v, _ := train(t, ours, vector.Passages)
		wantError(t, v.Accepts(t.Context(), open(t, Options{URLs: mean})), "a probe text agrees to cosine")
	})
}

func TestOllama(t *testing.T) {
	urls := []string{testserver.Ollama(t, tinyGGUF(t), "tiny")}
	matchesLocal(t, Options{URLs: urls, API: "ollama", ServedAs: "tiny"})

	t.Run("OpenAI route", func(t *testing.T) {
		o := Options{URLs: urls, ServedAs: "tiny"}
		agree(t, o, "Run the tests.", "Report back.", prose(1000))
		// This route cuts a text, and answers 200.
		o.Model = unknown
		_, err := open(t, o).Embed(t.Context(), []string{prose(5000)})
		wantError(t, err, "cuts texts", "--api ollama")
	})
	t.Run("unknown model", func(t *testing.T) {
		_, err := open(t, Options{URLs: urls, API: "ollama", ServedAs: "absent"}).Embed(t.Context(), []string{"text"})
		wantError(t, err, "HTTP 404", "--served-as")
	})
}

func matchesLocal(t *testing.T, o Options) {
	texts := []string{"Run the tests.", "", " \n", "Cafe\u0301 版本 2.4 🙂\r\n\tdon't", "a <|im_end|> b", prose(1500)}
	t.Run("plain", func(t *testing.T) { agree(t, o, texts...) })
	t.Run("instruction and dimensions", func(t *testing.T) {
		o := o
		o.Instruction, o.Dimensions = "Find the data it asks for", 32
		agree(t, o, texts...)
	})
	// A digit is one token, so both backends cut in the same places.
	digits := strings.Repeat("3141592", 500)
	t.Run("longest in one window", func(t *testing.T) { agree(t, o, digits[:1022]) })
	t.Run("as long as the context", func(t *testing.T) {
		got, err := open(t, o).Embed(t.Context(), []string{digits[:1023]})
		if check(t, err); got[0].Windows != 2 {
			t.Errorf("%d windows", got[0].Windows)
		}
	})
	t.Run("over the context", func(t *testing.T) { agree(t, o, digits[:1024], digits[:2044], digits) })
	t.Run("over the context, without a tokenizer", func(t *testing.T) {
		o := o
		o.Model = unknown
		if _, err := open(t, o).Embed(t.Context(), []string{digits}); !errors.Is(err, errTooLong) {
			t.Errorf("got %v, want a refusal", err)
		}
	})
	for _, method := range []vector.Method{vector.Passages, vector.Paper} {
		t.Run("vector of "+string(method), func(t *testing.T) {
			ours := inProcess(t, o)
			v, pairs := train(t, ours, method)
			want, err := vector.Score(t.Context(), ours, pairs, v)
			check(t, err)
			got, err := vector.Score(t.Context(), open(t, o), pairs, v)
			check(t, err)
			for i := range want {
				if d := got[i][0].Score - want[i][0].Score; !(d > -0.02 && d < 0.02) {
					t.Errorf("%s scores %.4f, and %.4f in process", pairs[i].ID, got[i][0].Score, want[i][0].Score)
				}
			}
		})
	}
}

func agree(t *testing.T, o Options, texts ...string) {
	t.Helper()
	want, err := inProcess(t, o).Embed(t.Context(), texts)
	check(t, err)
	got, err := open(t, o).Embed(t.Context(), texts)
	check(t, err)
	worst := 0.0
	for i, w := range want {
		distance := 1 - embed.Cosine(got[i].Vector, w.Vector)
		if worst = max(worst, distance); !(distance <= tolerance) || got[i].Tokens != w.Tokens || got[i].Windows != w.Windows {
			t.Errorf("%.30q: 1 − cosine %.2g, %d tokens in %d windows; want %d in %d", texts[i], distance, got[i].Tokens, got[i].Windows, w.Tokens, w.Windows)
		}
	}
	t.Logf("largest 1 − cosine: %.2g", worst)
}

func inProcess(t *testing.T, o Options) embed.Embedder {
	t.Helper()
	e, err := local.Open(t.Context(), local.Options{Model: tiny, Instruction: o.Instruction, Dimensions: o.Dimensions})
	check(t, err)
	t.Cleanup(func() { check(t, e.Close()) })
	return e
}

func train(t *testing.T, e embed.Embedder, method vector.Method) (*vector.Vector, []dataset.Pair) {
	t.Helper()
	d, err := dataset.Load(t.Context(), "../../testdata/toy", dataset.Options{})
	check(t, err)
	v, _, err := trainer.Train(t.Context(), d, e, trainer.Options{Method: method})
	check(t, err)
	return v, d.Pairs
}
