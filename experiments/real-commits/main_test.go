package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestLabelsFollowTheSplitRule(t *testing.T) {
	edits, err := parseLabels(labelsCSV)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, e := range edits {
		if e.Source == superpowers {
			counts[e.Skill]++
		}
	}
	skills := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	for _, e := range edits {
		want := "development"
		if e.Source == superpowers && slices.Index(skills, e.Skill)%2 == 1 {
			want = "test"
		}
		if e.split != want {
			t.Errorf("%s is in %s, want %s", e.ID, e.split, want)
		}
	}
}

func TestBadLabels(t *testing.T) {
	const start = header + "\nsuperpowers,a,tea,test,0\n"
	for _, c := range []struct{ text, want string }{
		{"", ":1: the header"},
		{"id,label\n", ":1: the header"},
		{start + "superpowers,b", "line 3"},
		{start + "superpowers,b,tea,test,", ":3: label"},
		{start + "superpowers,b,tea,test,NaN", ":3: label"},
		{start + "superpowers,b,tea,test,1.5", ":3: label"},
		{start + "elsewhere,b,tea,test,0", ":3: source"},
		{start + "superpowers,b,tea,train,0", ":3: split"},
		{start + "superpowers,b,,test,0", ":3: id and skill"},
		{start + "superpowers,a,tea,test,0", `:3: id "a" is labelled twice`},
	} {
		if _, err := parseLabels(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("parseLabels(%q): error %v, want %q", c.text, err, c.want)
		}
	}
}
