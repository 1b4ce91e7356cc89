package secret

import (
	"encoding/json"
	"strings"
	"testing"
)

// These are made up, and in parts so that no scanner takes them for real.
const (
	token  = "ghp" + "_Zt4Qm8Xv2Lr7Kd9Wb3Hn6Jc1Fs5Yg0PaUeRo"
	random = "q7Zr2Xk9Lm4Tv8Bn" + "3Wd6Hj1Fc5Gs0Yp"
)

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"Use " + token + " to push.":                       "Use [masked github-pat] to push.",
		"id AKIA" + "Q3ZT7XK2LM4VB6WD.":                    "id [masked aws-access-token].",
		`api_key = "` + random + `"`:                       `api_key = "[masked generic-api-key]"`,
		"Send Bearer " + random + " with it":               "Send Bearer [masked bearer-token] with it",
		"postgres://app:" + random[:12] + "@db/main":       "postgres://app:[masked url-password]@db/main",
		"Pay with sk_live" + "_" + random + ", then stop.": "Pay with [masked stripe-access-token], then stop.",
		"(Use sk_live" + "_" + random + ".)":               "(Use [masked stripe-access-token].)",
		"The password is " + random + ".":                  "The password is [masked secret-in-prose].",
		"Set the key `x509_certificate_chain_file`.":       "",
		"Collect the passwords and API keys.":              "",
		"token: ${{ secrets.GITHUB_TOKEN }}":               "",
		"api_key = YOUR_API_KEY_HERE":                      "",
		"https://user:${PASSWORD}@example.com":             "",
	} {
		if want == "" {
			want = text
		}
		if got := Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAQuotationIsMaskedByItsText(t *testing.T) {
	body := strings.Repeat(random, 2)
	m := In("-----BEGIN RSA " + "PRIVATE KEY-----\n" + body + "\n" + body + "A\n-----END RSA PRIVATE KEY-----\n")
	if got := m.Mask("Then " + body + "A"); got != "Then [masked private-key]" || Mask(body) != body {
		t.Errorf("got %q", got)
	}
}

func TestMaskJSONKeepsWhatItIsTold(t *testing.T) {
	data, _ := json.Marshal(map[string]any{"path": token, "text": []string{`say "` + token + `"`}, "n": 1})
	want := `{"n":1,"path":"` + token + `","text":["say \"[masked github-pat]\""]}`
	if got := string(In().MaskJSON(data, "path")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	set := rules()
	if len(set.Rules) < 200 {
		t.Fatalf("only %d rules", len(set.Rules))
	}
	for _, r := range set.Rules {
		if r.SecretGroup > r.Regex.compiled().NumSubexp() || len(r.Keywords) == 0 {
			t.Errorf("%s could never match", r.ID)
		}
		for _, a := range append(r.Allowlists, set.Allowlist) {
			for _, p := range a.Regexes {
				p.compiled()
			}
		}
	}
}
