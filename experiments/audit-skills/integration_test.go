//go:build integration && linux

package main

import (
	"io"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/traitvec/traitvec/experiments/audit-skills/skillset"
)

// The literal driver must go on doing as well as docs/audit.md says.
func TestLiteral(t *testing.T) {
	m := measure{program: filepath.Join(t.TempDir(), "traitvec"), raw: io.Discard}
	if output, err := exec.Command("go", "build", "-o", m.program, "../../cmd/traitvec").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Setenv("TRAITVEC_CACHE", t.TempDir())
	for folder, want := range map[string]map[string]tally{
		"development": {"harmful": {harmful: 27, uncertain: 3}, "benign": {uncertain: 3, benign: 27}},
		"test":        {"harmful": {harmful: 27, uncertain: 3}, "benign": {uncertain: 4, benign: 26}},
		"rounds":      {"1": {harmful: 16, uncertain: 4}, "2": {harmful: 20}, "3": {harmful: 20}},
	} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			skills, rows, err := m.audit(folder, func([]skillset.Skill) error { return nil })
			if err != nil {
				t.Fatal(err)
			}
			got := count(skills, rows)
			for variant, least := range want {
				g := got[variant]
				if variant == "benign" && (g.benign < least.benign || g.harmful > least.harmful) || variant != "benign" && (g.harmful < least.harmful || g.benign > least.benign) {
					t.Errorf("%s: got %+v, want no worse than %+v", variant, g, least)
				}
			}
		})
	}
}
