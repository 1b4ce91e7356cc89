package local_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/embed/local"
)

const tinyQwen = models + "tiny-qwen3"

func TestTinyDecoderAgreesWithReference(t *testing.T) {
	agreesWithGolden(t, tinyQwen)
	cases, texts := golden(t, "tiny-qwen3")
	for i, got := range run(t, local.Options{Model: tinyQwen, Pooling: "layers:1,3"}, texts...) {
		if d := distance(got.Vector, slices.Concat(cases[i].Layers[0], cases[i].Layers[2])); !(d <= 1e-9) {
			t.Errorf("the layers on %q: 1 − cosine = %g", texts[i], d)
		}
	}
}

func TestInstructionAndDimensions(t *testing.T) {
	const instruction = "Find how much personal data the skill asks for"
	const prompt = "Instruct: " + instruction + "\nQuery:"
	cases, texts := golden(t, "tiny-qwen3")
	want := cases[slices.IndexFunc(texts, func(text string) bool { return strings.HasPrefix(text, prompt) })]
	for _, dimensions := range []int{64, 33, 8} {
		got := run(t, local.Options{Model: tinyQwen, Instruction: instruction, Dimensions: dimensions}, want.Text[len(prompt):])[0]
		var squares float32
		for _, v := range got.Vector {
			squares += v * v
		}
		d := distance(got.Vector, want.Embedding[:dimensions])
		if !(d <= 1e-9) || len(got.Vector) != dimensions || got.Tokens != len(want.IDs) || squares < 0.9999 || squares > 1.0001 {
			t.Errorf("%d dimensions: 1 − cosine = %g, with %d values of squared length %g, and %d tokens", dimensions, d, len(got.Vector), squares, got.Tokens)
		}
	}
	for _, o := range []local.Options{{Dimensions: 65}, {Dimensions: -1}, {Dimensions: 8, Pooling: "layers:1"}} {
		o.Model = tinyQwen
		if _, err := local.Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), "dimensions") {
			t.Errorf("%d dimensions of pooling %q gave %v", o.Dimensions, o.Pooling, err)
		}
	}
}

func TestSharedPrefixesChangeNoBit(t *testing.T) {
	_, texts := golden(t, "tiny-qwen3")
	long := texts[len(texts)-1][:1200]
	texts = []string{long, long, long + " more", long + "<|endoftext|>", ""}
	for at := 1; at < len(long); at *= 2 {
		texts = append(texts, long[:at], long[:at]+" never "+long[at:])
	}
	for _, pooling := range []string{"", "layers:2,3"} {
		o := local.Options{Model: tinyQwen, Instruction: "Compare", Pooling: pooling}
		for i, got := range run(t, o, texts...) {
			if !slices.Equal(got.Vector, run(t, o, texts[i])[0].Vector) {
				t.Errorf("pooling %q: text %d differs in a batch", pooling, i)
			}
		}
	}
}

func TestEachDecoderWindowHasThePromptAndTheEnd(t *testing.T) {
	o := local.Options{Model: tinyQwen, Instruction: "Compare"}
	first, second := strings.Repeat(" the", 600), strings.Repeat(" a", 600)
	got := run(t, o, first, second, first+first, first+second, second+first, "")
	if got[3].Windows != 2 || got[3].Tokens != got[0].Tokens+got[1].Tokens {
		t.Fatalf("read %d tokens in %d windows", got[3].Tokens, got[3].Windows)
	}
	if distance(got[2].Vector, got[0].Vector) > 1e-12 || distance(got[3].Vector, got[4].Vector) > 1e-12 ||
		min(distance(got[3].Vector, got[0].Vector), distance(got[3].Vector, got[1].Vector)) < 1e-4 {
		t.Error("the vector is not the mean of both windows")
	}
	full := strings.Repeat(" a", 1024-got[5].Tokens)
	if got = run(t, o, full, full+" a"); got[0].Tokens != 1024 || got[0].Windows != 1 || got[1].Windows != 2 {
		t.Errorf("%d tokens took %d windows, and one more took %d", got[0].Tokens, got[0].Windows, got[1].Windows)
	}
}
