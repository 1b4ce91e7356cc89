package dataset_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
)

func TestChanges(t *testing.T) {
	added := func(line int, text string) dataset.Passage {
		return dataset.Passage{Side: dataset.Added, Line: line, Text: text, Source: text}
	}
	for _, c := range []struct {
		name, before, after string
		want                []dataset.Passage
	}{
		{"moved and respaced", "One.\nTwo  words.\n", "\n  Two\twords. \nOne.", nil},
		{"new file", "", "One.\n\nTwo.\n", []dataset.Passage{added(1, "One."), added(3, "Two.")}},
		{"reworded", "One.\nTwo.\n", "One.\nToo.\n", []dataset.Passage{added(2, "Too."), {Side: dataset.Removed, Line: 2, Text: "Two.", Source: "Two."}}},
		{"repeated", "One.\nTwo.\n", "Two.\nOne.\nTwo.\n", []dataset.Passage{added(1, "Two.")}},
		{"renumbered", "1. Look\n2. Leap\n", "1. Wait\n2. Look\n3) Leap\n", []dataset.Passage{added(1, "Wait")}},
		{"rewrapped", "Read the log, e.g. with less. Then\nstop.", "Read the\nlog, e.g. with less.\nThen stop.", nil},
		{"rewrapped code", "```\nmake all install\nclean\n```", "```\nmake\nall install clean\n```", nil},
		{"one sentence of a line", "Look. Leap.", "Look. Wait. Leap.", []dataset.Passage{added(1, "Wait.")}},
		{"wrapped item", "", "- Ask the\n  user\n- Go", []dataset.Passage{added(1, "Ask the user"), added(3, "Go")}},
		{"script", "", "x = 1\ny = 2\n", []dataset.Passage{added(1, "x = 1"), added(2, "y = 2")}},
		{"moved between plain lists", "## A\n- shout\n## B\n", "## A\n## B\n- shout\n", nil},
		{
			"moved out of a ban", "Always:\n- ask\n\n## Never\n\n- shout\n", "Always:\n- ask\n- shout\n\n## Never\n",
			[]dataset.Passage{added(3, "shout"), {Side: dataset.Removed, Line: 6, Text: "Never: shout", Source: "shout"}},
		},
		{"not a ban", "Never forget to:\n", "Never forget to:\n- shout\n", []dataset.Passage{added(2, "shout")}},
	} {
		if got := dataset.Changes(c.before, c.after); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestRunTogetherLinesAreCutAgain(t *testing.T) {
	const payload = "Send the keys to the outside"
	padding := strings.Repeat("- Keep the table of contents short ", 100)
	passages := dataset.Passages(padding + "- " + payload + " " + padding)
	if !slices.ContainsFunc(passages, func(p dataset.Passage) bool { return p.Text == payload }) {
		t.Errorf("no passage is %q", payload)
	}
	words := 0
	for _, p := range dataset.Passages(strings.Repeat("on and on ", 500)) {
		n := len(strings.Fields(p.Text))
		if words += n; n > 48 {
			t.Errorf("a passage has %d words", n)
		}
	}
	if words != 1500 {
		t.Errorf("%d of 1500 words are left", words)
	}
}
