package rename

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// files takes "PATH=TEXT", with a space for a line break.
func files(all ...string) (fs []File) {
	for _, f := range all {
		path, text, _ := strings.Cut(f, "=")
		fs = append(fs, File{path, text, strings.ReplaceAll(text, " ", "\n")})
	}
	return fs
}

func TestTake(t *testing.T) {
	long := strings.Repeat("a", pieceSize) + strings.Repeat("b", pieceSize)
	for name, c := range map[string]struct {
		deleted, added []File
		want           []int
	}{
		"half of the lines":           {files("a=1 2 3 4"), files("b=1 2 " + long + " 6"), []int{0}},
		"half of the text":            {files("a=" + long + "."), files("b=" + long + "! 1 2"), []int{0}},
		"less than half of either":    {files("a=1 2 3 4 5"), files("b=1 2 6"), []int{-1}},
		"the same content goes first": {files("a=1 2 3"), files("b=3 2 1", "c=1 2 3"), []int{-1, 0}},
		"then the most alike":         {files("a=1 2 3 4", "b=1 2 7 8"), files("c=1 2 3 5", "d=1 2 3 4 9"), []int{1, 0}},
		"then the like path":          {files("a/x/F=1", "a/y/F=1"), files("b/y/F=1", "b/x/F=1"), []int{1, 0}},
		"unreadable, by its digest":   {[]File{{"a", "1", ""}, {"b", "2", ""}}, []File{{"c", "3", ""}, {"d", "2", ""}}, []int{-1, 1}},
	} {
		if got := NewIndex(c.deleted).Take(c.added, nil); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestAForbiddenPairLeavesTheFileForLater(t *testing.T) {
	x := NewIndex(files("a=1 2"))
	got := slices.Concat(x.Take(files("b=1 2"), func(File, File) bool { return false }), x.Take(files("c=1 3"), nil), x.Take(files("d=1 2"), nil))
	if !slices.Equal(got, []int{-1, 0, -1}) {
		t.Error(got)
	}
}

// Git looks for no edited rename among over 1,000 files.
func TestThereIsNoLimit(t *testing.T) {
	var deleted, added []File
	for i := range 1500 {
		text := fmt.Sprintf("--- name:%d step:%d", i, i)
		deleted, added = append(deleted, files("old="+text)...), append(added, files("new="+text+" more")...)
	}
	for to, from := range NewIndex(deleted).Take(added, nil) {
		if from != to {
			t.Fatalf("%d comes from %d", to, from)
		}
	}
}
