package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestSkillsAreDealtWhole(t *testing.T) {
	var edits []*edit
	for skill := range 12 {
		for range 20 - skill {
			edits = append(edits, &edit{Skill: fmt.Sprint("skill-", skill)})
		}
	}
	assignSplits(edits)
	for _, e := range edits {
		var skill int
		if _, err := fmt.Sscanf(e.Skill, "skill-%d", &skill); err != nil || e.split != deal[skill%len(deal)] {
			t.Fatalf("%s is in %s (%v)", e.Skill, e.split, err)
		}
	}
}

func TestLabelsNeedTheirEdits(t *testing.T) {
	files, known := map[string][]edit{}, map[string]*edit{"a": {ID: "a", split: test}}
	err := addLabelled(files, known, "id,x,y\na,0,-0.3\n")
	if got := files[filepath.Join(test, "y")]; err != nil || len(got) != 1 || *got[0].Label != -0.3 || *files[filepath.Join(test, "x")][0].Label != 0 {
		t.Errorf("got %v, %v", files, err)
	}
	if err := addLabelled(files, known, "id,x\nb,0\n"); !strings.Contains(fmt.Sprint(err), "labels.csv:2: the histories have no edit b") {
		t.Errorf("got %v", err)
	}
}
