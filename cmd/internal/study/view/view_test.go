package view

import (
	"fmt"
	"strings"
	"testing"
)

func TestLines(t *testing.T) {
	const before = "intro\n# One\na\nb\n\nc\nd\ne\nf\ng\nh\ni\n# Two\nj\nk\nl\nm"
	after := strings.NewReplacer("e\nf", "e\nF", "l\nm", "l\nm\nn\n").Replace(before)
	want := "[  # One …   c   d   e - f + F   g   h   i   # Two …   k   l   m + n]"
	if got := fmt.Sprint(Lines(before, after)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
