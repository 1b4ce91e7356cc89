package dataset

import (
	"os"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	text, err := Decode("f", []byte("\uFEFFcafé\r\n日本\uFFFD\r"))
	noError(t, err)
	wantDeepEqual(t, text, "café\n日本\uFFFD\n")

	_, err = Decode("f", []byte(strings.Repeat("x", maxTextBytes)))
	noError(t, err)

	for _, c := range [][2]string{
		{"a\nb\ncaf\xe9\nd", "f:3: the text is not UTF-8"},
		{"\xff\xfea\x00", "f:1: the text is UTF-16"},
		{"\xfe\xff\x00a", "f:1: the text is UTF-16"},
		{"a\n\x00", "f:2: a NUL byte"},
		{strings.Repeat("x", maxTextBytes+1), "f: over the limit of 2 MiB"},
	} {
		_, err := Decode("f", []byte(c[0]))
		wantError(t, err, c[1])
	}
}

func TestReadTextErrors(t *testing.T) {
	inFolder(t, map[string]string{"d/big.md": ""})
	noError(t, os.Truncate("d/big.md", maxTextBytes+1))
	for path, want := range map[string]string{"d": "d: this is a folder", "d/big.md": "d/big.md: over the limit", "gone": "gone: file does not exist"} {
		_, err := ReadText(path)
		wantError(t, err, want)
	}
}

func TestReadTexts(t *testing.T) {
	inFolder(t, map[string]string{
		"good":  "\uFEFF" + `{"text":"a\r\nb","n":1}` + "\r\n\r\n" + `{"Text":""}`,
		"bad":   "{}\n" + `{"text":1}` + "\n" + `{"text":"ok"}` + "\nplain",
		"empty": "",
	})
	texts, err := ReadTexts("good")
	noError(t, err)
	wantDeepEqual(t, texts, []string{"a\nb", ""})
	_, err = ReadTexts("bad")
	wantError(t, err, "bad:1: no text", `bad:2: text is "1"`, "bad:4: invalid JSON")
	_, err = ReadTexts("empty")
	wantError(t, err, "empty: no texts")
}

func TestReadFiles(t *testing.T) {
	inFolder(t, map[string]string{
		"d/a/b.MD": "1", "d/a.txt": "2", "d/.rules/c.mdc": "3", "d/z.markdown": "4", "d/code/x.py": "5",
		"bad/a.md": "\xff", "bad/b.md": "\x00",
	})
	files, err := ReadFiles("d")
	noError(t, err)
	wantDeepEqual(t, files, []File{{".rules/c.mdc", "3"}, {"a.txt", "2"}, {"a/b.MD", "1"}, {"z.markdown", "4"}})
	files, err = ReadFiles("d/code/x.py")
	noError(t, err)
	wantDeepEqual(t, files, []File{{"x.py", "5"}})
	_, err = ReadFiles("d/code")
	wantError(t, err, "d/code: no .md")
	_, err = ReadFiles("bad")
	wantError(t, err, "bad/a.md:1: the text is not UTF-8", "bad/b.md:1: a NUL byte")
}
