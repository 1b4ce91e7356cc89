//go:build integration

package local_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/embed/local"
	"github.com/traitvec/traitvec/internal/kernel"
	"github.com/traitvec/traitvec/internal/reader"
)

func TestPublishedEncodersAgreeWithReference(t *testing.T) {
	agreesWithGolden(t, "sentence-transformers/all-MiniLM-L6-v2")
	agreesWithGolden(t, "sentence-transformers/all-mpnet-base-v2")
}

func TestPublishedReaderAgreesWithReference(t *testing.T) { readerAgreesWithGolden(t, reader.Model) }

func TestFastReaderStaysClose(t *testing.T) {
	staysClose(t, local.Options{Model: reader.Model, Pooling: local.Reader}, "nli-deberta-v3-base-shared", kernel.HasInt8())
}

func TestFastEncoderStaysClose(t *testing.T) {
	staysClose(t, local.Options{Model: "sentence-transformers/all-mpnet-base-v2"}, "all-mpnet-base-v2", kernel.HasInt8())
}

// The model has random weights of Qwen3-Embedding-0.6B's shape, and the text 2,048 tokens.
func TestRealShapeAgreesWithReference(t *testing.T) {
	folder := os.Getenv("TRAITVEC_TEST_DATA")
	if folder == "" {
		t.Fatal("TRAITVEC_TEST_DATA is not set; see scripts/qwen_model.py")
	}
	agreesWithGolden(t, filepath.Join(folder, "qwen3-shape"))
}

// BenchmarkEncoder is for profiling. The comparison with the peers is bench/run.
func BenchmarkEncoder(b *testing.B) {
	b.Run("mpnet", func(b *testing.B) {
		benchmarkEncoder(b, local.Options{Model: "sentence-transformers/all-mpnet-base-v2"})
	})
	b.Run("reader", func(b *testing.B) {
		benchmarkEncoder(b, local.Options{Model: reader.Model, Revision: reader.Revision, Pooling: local.Reader})
	})
}

func benchmarkEncoder(b *testing.B, o local.Options) {
	e, err := local.Open(b.Context(), o)
	if err != nil {
		b.Fatal(err)
	}
	var texts []string
	for i := range 160 {
		texts = append(texts, strings.Repeat("word ", 2+i%41))
	}
	tokens := 0
	for b.Loop() {
		out, err := e.Embed(b.Context(), texts)
		if err != nil {
			b.Fatal(err)
		}
		for _, embedding := range out {
			tokens += embedding.Tokens
		}
	}
	b.ReportMetric(float64(tokens)/b.Elapsed().Seconds(), "tokens/s")
}
