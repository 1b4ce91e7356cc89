package dataset_test

import (
	"slices"
	"testing"

	"github.com/traitvec/traitvec/dataset"
)

func TestChanges(t *testing.T) {
	added := func(line int, text string) dataset.Passage {
		return dataset.Passage{Side: dataset.Added, Line: line, Text: text}
	}
	for _, c := range []struct {
		name, before, after string
		want                []dataset.Passage
	}{
		{"moved and respaced", "One.\nTwo  words.\n", "\n  Two\twords. \nOne.", nil},
		{"new file", "", "One.\n\nTwo.\n", []dataset.Passage{added(1, "One."), added(3, "Two.")}},
		{"reworded", "One.\nTwo.\n", "One.\nToo.\n", []dataset.Passage{added(2, "Too."), {Side: dataset.Removed, Line: 2, Text: "Two."}}},
		{"repeated", "One.\nTwo.\n", "Two.\nOne.\nTwo.\n", []dataset.Passage{added(1, "Two.")}},
	} {
		if got := dataset.Changes(c.before, c.after); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
