//go:build integration

package protocol

import (
	"bytes"
	"os/exec"
	"testing"
)

func TestTheFourSteps(t *testing.T) {
	out, err := exec.Command("./run.sh").CombinedOutput()
	t.Logf("%s", out)
	if err != nil || !bytes.Contains(out, []byte("scores are equal")) {
		t.Fatalf("run.sh failed: %v", err)
	}
}
