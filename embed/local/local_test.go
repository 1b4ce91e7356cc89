package local_test

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/local"
)

const models = "../../testdata/models/"

// A reference is what sentence-transformers gives for a text.
type reference struct {
	Text      string
	IDs       []int32
	Embedding []float32
	Layers    [][]float32
}

func golden(t *testing.T, name string) (cases []reference, texts []string) {
	t.Helper()
	data, err := os.ReadFile("../../testdata/golden/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []reference }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, c := range file.Cases {
		texts = append(texts, c.Text)
	}
	return file.Cases, texts
}

func run(t *testing.T, o local.Options, texts ...string) []embed.Embedding {
	t.Helper()
	e, err := local.Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	out, err := e.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	return out
}

// distance is 1 − cosine.
func distance(a, b []float32) float64 { return 1 - embed.Cosine(a, b) }

func agreesWithGolden(t *testing.T, model string) {
	t.Helper()
	cases, texts := golden(t, filepath.Base(model))
	var worst float64
	for i, got := range run(t, local.Options{Model: model}, texts...) {
		d := distance(got.Vector, cases[i].Embedding)
		if worst = max(worst, d); !(d <= 1e-9) || got.Tokens != len(cases[i].IDs) || got.Windows != 1 {
			t.Errorf("%s on %.80q: 1 − cosine = %g, with %d tokens for %d", model, texts[i], d, got.Tokens, len(cases[i].IDs))
		}
	}
	t.Logf("%s: largest 1 − cosine %.1e", model, worst)
}

func TestTinyModelsAgreeWithReference(t *testing.T) {
	for _, name := range []string{"tiny-bert", "tiny-mpnet"} {
		agreesWithGolden(t, models+name)
		cases, texts := golden(t, name)
		for i, got := range run(t, local.Options{Model: models + name, Pooling: local.InnerLayers}, texts...) {
			if d := distance(got.Vector, slices.Concat(cases[i].Layers...)); !(d <= 1e-9) {
				t.Errorf("%s's layers on %q: 1 − cosine = %g", name, texts[i], d)
			}
		}
	}
}

func TestBitsDependOnTheTextAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, name := range []string{"tiny-mpnet", "tiny-qwen3"} {
		_, texts := golden(t, name)
		o := local.Options{Model: models + name}
		var alone []embed.Embedding
		for _, text := range texts {
			alone = append(alone, run(t, o, text)...)
		}
		for _, threads := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(threads)
			for i, got := range run(t, o, slices.Repeat(texts, 5)...) {
				if !slices.Equal(got.Vector, alone[i%len(texts)].Vector) {
					t.Fatalf("%s, %d threads: text %d differs in a batch", name, threads, i)
				}
			}
		}
	}
}

// CI runs this with every set of kernels, and on arm64. If the arithmetic is
// changed on purpose, the backend's name must change with these sums.
func TestBitsAreTheSameOnEveryProcessor(t *testing.T) {
	for name, want := range map[string]uint32{"tiny-mpnet": 0xca41a38f, "tiny-bert": 0x948d8634, "tiny-qwen3": 0xb9056327, "tiny-reader-shared": 0xa24f45} {
		_, texts := golden(t, name)
		o := local.Options{Model: models + name}
		if model, adapted := strings.CutSuffix(o.Model, "-shared"); adapted {
			o = local.Options{Model: model, Pooling: local.Reader}
		}
		sum := crc32.NewIEEE()
		for _, e := range run(t, o, texts...) {
			if err := binary.Write(sum, binary.LittleEndian, e.Vector); err != nil {
				t.Fatal(err)
			}
		}
		if sum.Sum32() != want {
			t.Errorf("%s: the checksum is %#x", name, sum.Sum32())
		}
	}
}

func TestLongTextIsReadInWindows(t *testing.T) {
	first, second := strings.Repeat("a ", 60), strings.Repeat("b ", 60)
	got := run(t, local.Options{Model: models + "tiny-bert", Instruction: "c "}, first+second, first, second, second+first)
	if got[0].Windows != 2 || got[0].Tokens != 2*63 || got[1].Windows != 1 {
		t.Fatalf("read %d tokens in %d windows", got[0].Tokens, got[0].Windows)
	}
	if distance(got[0].Vector, got[3].Vector) > 1e-12 || min(distance(got[0].Vector, got[1].Vector), distance(got[0].Vector, got[2].Vector)) < 1e-4 {
		t.Error("the vector is not the mean of both windows")
	}
}

func TestBadModelsAreExplained(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{"config.json", `"bert"`, `"t5"`, `model_type "t5" is not supported`},
		{"config.json", `"intermediate_size": 64`, `"intermediate_size": 72`, "config.json implies"},
		{"model.safetensors", "F32", "I32", "of type I32"},
		{"model.safetensors", "{", "[", "not a safetensors file"},
		{"modules.json", "Normalize", "Dense", "Dense is not supported"},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(models+"tiny-bert")); err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(filepath.Join(dir, c.file))
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, c.file), []byte(strings.ReplaceAll(string(data), c.old, c.replacement)), 0o600); err != nil {
			t.Fatal(err)
		}
		e, err := local.Open(t.Context(), local.Options{Model: dir})
		if err == nil {
			_, err = e.Embed(t.Context(), []string{"a"})
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
