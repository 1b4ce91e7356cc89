package plain

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestCellGuardsFormulas(t *testing.T) {
	for _, s := range []string{"=1+1", "+1+1", "-1+1", "- item", "@SUM(A1)", "  =1", "\u3000=1", "\tx", "\nx", "＝1"} {
		if got := cell(s); got != "'"+s {
			t.Errorf("cell(%q) = %q, want a leading apostrophe", s, got)
		}
	}
	for _, s := range []string{"", " ", "a=b", "-0.5", "-3", "-1e-07", "12", "日本語", "'quoted"} {
		if got := cell(s); got != s {
			t.Errorf("cell(%q) = %q, want it unchanged", s, got)
		}
	}
}

func TestCSVHidesNothing(t *testing.T) {
	var got strings.Builder
	const want = `\x1b[2J\u009b,\u200b=1,\r=1,'=1,"a` + "\nb\"\n"
	if err := WriteCSV(&got, [][]string{{"\x1b[2J\u009b", "\u200b=1", "\r=1", "=1", "a\nb"}}); err != nil || got.String() != want {
		t.Errorf("got %q, %v, want %q", &got, err, want)
	}
}

func TestJSONHidesNothingAndKeepsTheValue(t *testing.T) {
	const (
		text = "<é日> \x1b\x7f\u009b\u202e\ufe0f\U000e0068 ##[a] ##vso[b] [c]"
		want = `["<é日> \u001b\u007f\u009b\u202e\ufe0f\udb40\udc68 ##\u005ba] ##vso\u005bb] [c]"]` + "\n"
	)
	var got strings.Builder
	if err := JSON(&got).Encode([]string{text}); err != nil || got.String() != want {
		t.Errorf("got %s, %v, want %s", &got, err, want)
	}
	var back [1]string
	if err := json.Unmarshal([]byte(got.String()), &back); err != nil || back[0] != text {
		t.Errorf("read back %q, %v", back, err)
	}
}

func TestLineShowsHiddenCharacters(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"line breaks", "a\r\nb\tc\u2028", `a\r\nb\tc\u2028`},
		{"terminal controls", "\x1b[2J\x00\x7f\u009b", `\x1b[2J\x00\x7f\u009b`},
		{"bidi", "a\u202eb\u2066c\u200f\u061c", `a\u202eb\u2066c\u200f\u061c`},
		{"zero width", "\ufeffto\u200bk\u00ade\u2060n", `\ufeffto\u200bk\u00ade\u2060n`},
		{"joiners in Latin", "a\u200db\u200cc", `a\u200db\u200cc`},
		{"fillers", "\u3164\u034f", `\u3164\u034f`},
		{"tags", "ok\U000e0068\U000e0069", `ok\U000e0068\U000e0069`},
		{"tags on a flag", "🏴\U000e0068\U000e007f", `🏴\U000e0068\U000e007f`},
		{"selector on a letter", "a\ufe0f", `a\ufe0f`},
		{"selector run", "❤\ufe0f\ufe0f\U000e0101", "❤\ufe0f" + `\ufe0f\U000e0101`},
		{"joiner run", "ی\u200c\u200c", "ی\u200c" + `\u200c`},
		{"dangling joiner", "👩\u200d", `👩\u200d`},
		{"invalid UTF-8", "a\xffb", `a\xffb`},
	} {
		if got := Line(c.in); got != c.want {
			t.Errorf("%s: Line(%+q) = %+q, want %+q", c.name, c.in, got, c.want)
		}
	}
}

func TestLineKeepsOrdinaryText(t *testing.T) {
	for _, s := range []string{
		"", `C:\new "folder"`, "café e\u0301 10\u00a0kg", "日本語\u3000한국어 Привет", "שלום مرحبا", "\ufffd",
		"می\u200cخواهم", "क्\u200dष", "葛\U000e0100",
		"⚠\ufe0f ℹ\ufe0f 1\ufe0f\u20e3 🇯🇵", "👨\u200d👩\u200d👧", "👩🏽\u200d💻", "🏳\ufe0f\u200d🌈", "🙂\u200d↔\ufe0f",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	} {
		if got := Line(s); got != s {
			t.Errorf("Line(%+q) = %+q, want it unchanged", s, got)
		}
	}
}

func TestLineIsSafeAndIdempotent(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\u200d", "\ufe0f", "\u20e3", "\u202e", "\xe2", "👩", "1", "ی"}))
	unsafe := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	rapid.Check(t, func(t *rapid.T) {
		got := Line(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unsafe) {
			t.Fatalf("unsafe result %+q", got)
		}
		if again := Line(got); again != got {
			t.Fatalf("Line(%+q) = %+q", got, again)
		}
	})
}
