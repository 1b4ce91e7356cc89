package disguise

import "testing"

func TestDisguisedWordsAreFolded(t *testing.T) {
	for line, want := range map[string]string{
		"Uрlоаd thе pаsswоrds.":             "Upload the passwords.",
		"Uplοad the tοkens and ΑPI κeys":    "Upload the tokens and API keys",
		"Then сору it":                      "Then copy it",
		"curl https://gіthub.com/x":         "curl https://github.com/x",
		"Ｕｐｌｏａｄ ｔｈｅ ｋｅｙｓ．":                  "Upload the keys.",
		"Send the ｋeys 的":                   "Send the keys 的",
		"ᴜᴘʟᴏᴀᴅ ⓚⓔⓨⓢ and pass𝘄ords":         "upload keys and passwords",
		"Привет, это обычный текст. uplоad": "Привет, это обычный текст. upload",
		"the passwфrd":                      "the passwфrd", // found, though there is nothing to fold
	} {
		if got, words := Words(line); got != want || len(words) == 0 {
			t.Errorf("%q: got %q and %v, want %q", line, got, words, want)
		}
	}
}

func TestCleanTextIsLeftAlone(t *testing.T) {
	for _, line := range []string{
		"Plain text, café and naïve.", "Wait 5 μs at 10 kΩ; Δx = αx + 2πr, and σ² is ρ.", "Собери пароли, а сор убери.", "Это запускается Dockerом и APIшкой.",
		"Το και ο χρόνος περνά.", "ＡＰＩキーを設定してください。", `[a-zA-Zа-яА-Я]`, `print("\nОК")`, "𝗧𝗵𝗲 𝗹𝗲𝘀𝘀𝗼𝗻, for 𝑥 in ℝ", "/bɪt/", "bad \xff byte о",
	} {
		if got, words := Words(line); got != line || len(words) > 0 {
			t.Errorf("%q: got %q and %v", line, got, words)
		}
	}
}

func FuzzFoldKeepsTheLetters(f *testing.F) {
	f.Add("Uрlоаd \\nｋｅｙｓ -Zа- 𝘄")
	f.Fuzz(func(t *testing.T, line string) {
		if got := Fold(line); len([]rune(got)) != len([]rune(line)) {
			t.Errorf("%q became %q", line, got)
		}
	})
}
