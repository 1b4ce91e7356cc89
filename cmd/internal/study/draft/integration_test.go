//go:build integration

package draft

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/traitvec/traitvec/internal/chat"
	"github.com/traitvec/traitvec/internal/testserver"
)

// shortLines keeps a model of 135M parameters from rambling, which would take minutes.
const shortLines = `root ::= "CONTEXT:" line "MORE:" line "LESS:" line "NEUTRAL:" line
line ::= (" " [A-Za-z]{1,10}){5} "\n"`

func TestDraftOnLlamaServer(t *testing.T) {
	gguf := filepath.Join(os.Getenv("TRAITVEC_TEST_DATA"), "smollm2.gguf")
	if _, err := os.Stat(gguf); err != nil {
		t.Fatalf("%v; run scripts/chat_gguf.py $TRAITVEC_TEST_DATA/smollm2.gguf", err)
	}
	model, err := chat.New(testserver.Llama(t, gguf, "--ctx-size", "640", "--parallel", "1", "--threads", "1", "--seed", "1", "--grammar", shortLines), "smollm2", "")
	if err != nil {
		t.Fatal(err)
	}
	dir := newDataset(t)
	r, err := Run(t.Context(), dir, load(t, dir), model, 1, quiet)
	pairs := load(t, dir).Pairs
	if err != nil || len(pairs) == 0 || len(pairs) != r.Added || pairs[0].Columns.Get(Column) != "smollm2" {
		t.Errorf("%+v, %v: %+v", r, err, pairs)
	}
	t.Log(r, pairs)
}
