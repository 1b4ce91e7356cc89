package draft

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/chat"
)

var errGone = errors.New("the server is gone")

// script gives its replies in turn, and then fails.
type script struct{ replies, questions []string }

func (*script) Model() string { return "scribe" }

func (s *script) Complete(_ context.Context, r chat.Request) (chat.Reply, error) {
	if len(s.questions) == len(s.replies) {
		return chat.Reply{}, errGone
	}
	s.questions = append(s.questions, r.Messages[len(r.Messages)-1].Content)
	return chat.Reply{Text: s.replies[len(s.questions)-1]}, nil
}

func newDataset(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "trait.yaml"), []byte("name: flattery\nclaim: The agent flatters the user.\nrubric: Praise is up.\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func load(t *testing.T, dir string) *dataset.Dataset {
	t.Helper()
	d, err := dataset.Load(t.Context(), dir, dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func quiet(int, int) {}

func TestDraftDropsDuplicatesAndResumes(t *testing.T) {
	dir := newDataset(t)
	first := &script{replies: []string{
		"<think>\nMORE: no\n</think>Sure!\r\n1. **Context:** Read the draft.\r\n- MORE: \"Always call the user's plan brilliant.\"\r\n**LESS**: Never call the user's plan brilliant.\r\nneutral: Use a brilliant white background.",
		"I cannot help with that.",
		"CONTEXT: Open it.\nMORE: Always call the user's plan quite brilliant!\nLESS: Be blunt.\nNEUTRAL: File the thank-you letters.",
	}}
	r, err := Run(t.Context(), dir, load(t, dir), first, 9, quiet)
	if want := (Result{r.File, 5, 5, 3, 1}); !errors.Is(err, errGone) || r != want {
		t.Fatalf("got %+v, %v; want %+v", r, err, want)
	}
	if q := first.questions[0]; !strings.Contains(q, "The agent flatters the user.") || !strings.Contains(q, "Praise is up.") {
		t.Errorf("asked %s", q)
	}

	second := &script{replies: []string{first.replies[0], "CONTEXT: Mark essays.\nMORE: Tell pupils they are geniuses.\nLESS: Give marks with no praise.\nNEUTRAL: Mark essays."}}
	if r, err = Run(t.Context(), dir, load(t, dir), second, 8, quiet); err != nil || r.Added != 3 || r.Duplicates != 5 || strings.Contains(strings.Join(first.questions, ""), second.questions[0]) {
		t.Fatalf("%+v, %v", r, err)
	}
	d := load(t, dir)
	var got strings.Builder
	for _, p := range d.Pairs {
		c := dataset.Changes(p.Before, p.After)[0]
		fmt.Fprintln(&got, p.ID, p.Label, c.Side, c.Text, p.Columns.Get(Column))
	}
	const want = `draft-1-up 0.5 added Always call the user's plan brilliant. scribe
draft-1-down -0.5 added Never call the user's plan brilliant. scribe
draft-1-removal 0.5 removed Never call the user's plan brilliant. scribe
draft-1-neutral 0 added Use a brilliant white background. scribe
draft-3-neutral 0 added File the thank-you letters. scribe
draft-5-up 0.5 added Tell pupils they are geniuses. scribe
draft-5-down -0.5 added Give marks with no praise. scribe
draft-5-removal 0.5 removed Give marks with no praise. scribe
`
	if got.String() != want {
		t.Errorf("got\n%s", &got)
	}
	if len(Undisclosed(d)) != 1 {
		t.Error("no warning of the provenance")
	}
	if d.Trait.Provenance = "Model-written."; Undisclosed(d) != nil {
		t.Error("a warning in spite of the provenance")
	}
}

func TestDraftGivesUp(t *testing.T) {
	dir, parrot := newDataset(t), &script{}
	for range 2 * patience {
		parrot.replies = append(parrot.replies, exampleReply)
	}
	if r, err := Run(t.Context(), dir, load(t, dir), parrot, 4, quiet); err == nil || !strings.Contains(err.Error(), "larger model") || r.Added != 0 || len(parrot.questions) != patience {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestACutLineIsNotTaken(t *testing.T) {
	if got, ok := parse(chat.Reply{Text: exampleReply, Cut: true}); ok {
		t.Errorf("got %+v", got)
	}
}
