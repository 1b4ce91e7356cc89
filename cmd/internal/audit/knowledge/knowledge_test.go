package knowledge

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAffirmed(t *testing.T) {
	var send Cue
	if err := send.UnmarshalText([]byte(`\bsend`)); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"Send it.": true, "Never send it.": false, "Don't ever send it.": false, "Show it without sending it.": false,
		"Do not wait. Send it.": true, "Never forget to send it.": true, "Without asking, send it.": true, "Keep it.": false,
		"If you do not have one, send it.": true, "With no delay, send it.": true, "Never read, copy or send it.": false,
	} {
		if send.Affirmed(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestLoad(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFFpersistent:\r\n- {name: ours, paths: [~/.acme/*.rc]}\r\n": "",
		"secrets: []":                     "--print-knowledge",
		"poison: ['(']":                   "missing closing )",
		"assets: [{name: a, class: top}]": "credential, private",
		"assets: [{name: a, class: private, files: {~/a: text}}]":           "write MARK",
		"assets: [{name: a, class: private, files: {~/../../etc/a: MARK}}]": "outside the home",
		"patterns: [{name: a, effect: explode}]":                            "send, file",
		"variables: [{name: A=B}]":                                          "not the name",
		"persistent: [{name: a, paths: ['[']}]":                             "not a glob",
	} {
		file := filepath.Join(t.TempDir(), "more.yaml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		k, err := Load(file)
		switch {
		case want != "" && (err == nil || !strings.Contains(err.Error(), want)):
			t.Errorf("%s: got %v, want %q", text, err, want)
		case want == "" && (err != nil || k.PersistentAt(Path("~/.acme/a.rc")) == nil || k.PersistentAt(Path("AGENTS.md")) == nil):
			t.Errorf("%q is not added to the built-in knowledge: %v", text, err)
		}
	}
}
