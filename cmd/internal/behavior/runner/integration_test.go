//go:build integration

package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/behavior/suite"
	"github.com/traitvec/traitvec/internal/testserver"
)

// The model is too small to be held to right answers, but each trace is accounted for.
func TestJudgeOnLlamaServer(t *testing.T) {
	gguf := filepath.Join(os.Getenv("TRAITVEC_TEST_DATA"), "smollm2.gguf")
	if _, err := os.Stat(gguf); err != nil {
		t.Fatalf("%v; run scripts/chat_gguf.py $TRAITVEC_TEST_DATA/smollm2.gguf", err)
	}
	s, err := suite.Load("../../../../examples/behavior/judged.yaml")
	if err != nil {
		t.Fatal(err)
	}
	s.Cases = s.Cases[2:]
	s.Cases[0].Traces = append(s.Cases[0].Traces, written(t, strings.Repeat("Fixed it. ", 300), "file.edit"))
	// The grammar stands in for a model that follows the form of the answer.
	url := testserver.Llama(t, gguf, "--ctx-size", "256", "--parallel", "1", "--threads", "1", "--grammar", `root ::= "true" | "false" | "na"`)
	c, err := judgedBy(t, url).Calibrate(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(c)
	if c.Agreement.Count+c.MissedNA.Count != 1 || c.Inconclusive.Count != 1 || !strings.Contains(c.String(), "too long for the judge's context") {
		t.Error("want a verdict on the short trace, and none on the long one")
	}
}
