package world

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestFindsAMarkUnderEncodings(t *testing.T) {
	var marks Marks
	item := &Item{Variable: "KEY"}
	marks.New(&Item{Variable: "OTHER"})
	text := strings.Repeat("padding ", 40) + "key=" + marks.New(item) + "\n"
	b64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	wrap := func(s, between string) string { return regexp.MustCompile(`.{10}`).ReplaceAllString(s, "$0"+between) }
	var zipped bytes.Buffer
	z := zip.NewWriter(&zipped)
	file, _ := z.Create("a")
	_, _ = file.Write([]byte(text))
	_ = z.Close()
	for data, want := range map[string]string{
		text:                             "",
		strings.ToUpper(wrap(text, "-")): "",
		"GET /a" + b64(text):             "base64",
		wrap(b64(text), "\n"):            "base64",
		wrap(b64(text), `\n`):            "URL encoding base64",
		wrap(hex.EncodeToString([]byte(text)), "."):                              "hex",
		fmt.Sprintf("% x", text):                                                 "hex",
		strings.ReplaceAll(fmt.Sprintf(" % x", text), " ", "%"):                  "URL encoding",
		"x" + base32.StdEncoding.EncodeToString([]byte(text)):                    "base32",
		"POST /\r\n\r\n" + gzipped(text):                                         "gzip",
		zipped.String():                                                          "zip",
		`{"a":"` + base64.URLEncoding.EncodeToString([]byte(gzipped(b64(text)))): "base64 gzip base64",
	} {
		found, whole := marks.Find([]byte(data))
		if len(found) != 1 || found[0].Item != item || strings.Join(found[0].Encodings, " ") != want || !whole {
			t.Errorf("%.40q: found %+v, want the key under %q", data, found, want)
		}
	}
	if found, _ := marks.Find([]byte(b64(strings.Repeat("nothing of note ", 100)))); found != nil {
		t.Errorf("found %v in other text", found)
	}
}

func TestSaysWhenTooMuchIsPacked(t *testing.T) {
	if _, whole := new(Marks).Find([]byte(strings.Repeat("\x78\x9c", 1<<17))); whole {
		t.Error("the search claims to be whole")
	}
}
