package project

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzApprovals(f *testing.F) {
	start := `{"format_version":1}` + "\r\n" + `{"path":"a/\u009b.md","digest":"sha256:` + strings.Repeat("1", 64) + `","reason":"r",`
	for _, seed := range []string{start + `"kind":"baseline","levels":{"t":0.5}}`, start + `"kind":"edit"}` + "\n\n", start + `"kind":"edit"}}`, "<<<<<<< HEAD"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tree := folder(t, map[string]string{ApprovalsFile: "\uFEFF" + text})
		first, err := loadApprovals(tree)
		if err != nil {
			if !strings.HasPrefix(err.Error(), ApprovalsFile+":") {
				t.Errorf("%v does not name the file", err)
			}
			return
		}
		if err := first.save(tree.dir); err != nil {
			t.Fatal(err)
		}
		if second, err := loadApprovals(tree); err != nil || fmt.Sprint(second) != fmt.Sprint(first) {
			t.Errorf("%v was saved as %v, %v", first, second, err)
		}
	})
}
