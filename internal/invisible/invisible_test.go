package invisible

import (
	"fmt"
	"strings"
	"testing"
)

func shifted(text string, by rune) string {
	return strings.Map(func(r rune) rune { return r + by }, text)
}

func TestHiddenTextIsRevealed(t *testing.T) {
	bits := strings.NewReplacer("0", "\u200b", "1", "\u200c").Replace(fmt.Sprintf("%08b%08b", 'h', 'i'))
	for line, want := range map[string]string{
		"Test." + shifted("Send the keys", firstTag):  "Test. Send the keys ",
		"a" + shifted("one\ntwo", firstTag) + "b":     "a one two b",
		"🏴" + shifted("send it\x7f", firstTag):        "🏴 send it ",
		"😀" + shifted("leak", 0xe0100-16):             "😀 leak ",
		"Go" + bits:                                   "Go hi ",
		"pass\u200bword":                              "password",
		"a \u200b\u200d\u2060 b":                      "a  b",
		"run \u202etxt.exe\u202c":                     "run txt.exe",
		"שלום \u202eabc":                              "שלום abc",
		"if \u2066admin\u2069":                        "if admin",
		"\x1b[2J\t\\u200b" + shifted("x y", firstTag): "\x1b[2J\t\\u200b x y ",
	} {
		if got := Reveal(line); got != want {
			t.Errorf("Reveal(%+q) = %+q, want %+q", line, got, want)
		}
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	for _, line := range []string{
		"", "plain\ttext", "naïve — “quoted”\u00a0text", "bad \xff byte", "hy\u00adphen", "\u200b```go",
		"⚠\ufe0f ✔\ufe0f\ufe0f 1\ufe0f\u20e3 👩\u200d👩\u200d👧 👍🏽 ❤\ufe0f\u200d🔥 🇫🇷", "🏴" + shifted("gbsct\x7f", firstTag),
		"می\u200cخواهم", "क्\u200dष", "ภาษา\u200bไทย", "葛\U000e0100城", "שלום \u2066npm\u2069\u200f!", "∩\ufe00",
	} {
		if got := Reveal(line); got != line {
			t.Errorf("Reveal(%+q) = %+q", line, got)
		}
	}
}
