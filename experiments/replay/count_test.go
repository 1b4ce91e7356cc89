package main

import "testing"

func TestEachCommitCountsOnce(t *testing.T) {
	const (
		added  = `{"path":"a","findings":[{"rule":"new-file","severity":"error"}]}` + "\n"
		raised = `{"path":"b","findings":[{"rule":"flagged","trait":"t","severity":"error","line":1},{"rule":"flagged","trait":"t","severity":"error","line":2}]}` + "\n"
		noted  = `{"path":"c","notes":[{"rule":"worth-a-look","trait":"t","severity":"note"}]}` + "\n"
	)
	h := history{name: "h"}
	for rows, blocked := range map[string]bool{"": false, `{"path":"a"}`: false, noted: false, added + added: true, added + raised + noted: true} {
		c, err := readCommit("h", "id", blocked, []byte(rows))
		if err != nil {
			t.Fatal(err)
		}
		h.commits = append(h.commits, c)
	}
	const want = "| Commits | h | All |\n|---|---|---|\n" +
		"| That change an agent file | 4 | 4 |\n" +
		"| Blocked | 2 (50%) | 2 (50%) |\n" +
		"| Blocked if `new-file` is a warning | 1 (25%) | 1 (25%) |\n" +
		"| Passed, with a line worth a look | 1 (25%) | 1 (25%) |\n" +
		"| By `flagged/t` | 1 | 1 |\n" +
		"| By `new-file` | 2 | 2 |\n"
	if got := table([]history{h}); got != want {
		t.Errorf("got\n%s", got)
	}
	if _, err := readCommit("h", "id", true, []byte(noted)); err == nil {
		t.Error("a block with no error was counted")
	}
}
