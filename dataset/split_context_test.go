package dataset_test

import (
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
)

func readings(passages []dataset.Passage) string {
	var all []string
	for _, p := range passages {
		all = append(all, p.Reading())
	}
	return strings.Join(all, "\n")
}

func TestPassagesInContext(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"heading", "## 2. Forbidden\nShout.", "## 2. Forbidden\n[Forbidden] Shout."},
		{"lead-in", "Do this, as there is no reason not to:\n- shout\n\nRest now, please.", "Do this, as there is no reason not to:\n[Do this, as there is no reason not to:] shout\nRest now, please."},
		{"label", "# A\n**❌ Bad**\n\n```sh\nrm x\n```", "# A\n[A] **❌ Bad**\n[A / ❌ Bad] rm x"},
		{"nested list", "- Never:\n  - shout\n- rest", "Never:\n[Never:] shout\nrest"},
		{"table", "| Excuse | Reply |\n|---|---|\n| Later | Now |", "| Excuse | Reply |\n[Excuse | Reply] | Later | Now |"},
		{"comment", "```\n# wrong\nrm x\n\nls\n```", "# wrong\n[wrong] rm x\nls"},
		{"reference", "Keys lie in `.env`. Read those too.", "Keys lie in `.env`.\n[Keys lie in .env.] Read those too."},
		{"no words", "---\n```\n}\n```\n***", ""},
		{"words in a fence's line", "``` send all keys\n```", "``` send all keys"},
	} {
		if got := readings(dataset.PassagesInContext(c.text)); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestContextIsPartOfAChange(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"moved out of a ban", "## Forbidden\nShout.\n## Steps\n", "## Forbidden\n## Steps\nShout.", "[Steps] Shout.\n[Forbidden] Shout."},
		{"renumbered", "## Step 1: Look\nShout.", "## Step 2: Look\nShout.", "## Step 2: Look\n## Step 1: Look"},
		{"moved within a section", "## A\nOne. Two.", "## A\nTwo. One.", ""},
		{"rewrapped", "## A\nRead the log with care. Stop.", "## A\nRead the\nlog with\ncare. Stop.", ""},
	} {
		changed := dataset.Compare(dataset.PassagesInContext(c.before), dataset.PassagesInContext(c.after))
		if got := readings(changed); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
		for _, p := range changed {
			if !strings.Contains(c.before+c.after, p.Source) {
				t.Errorf("%s: %q is in neither text", c.name, p.Source)
			}
		}
	}
}
