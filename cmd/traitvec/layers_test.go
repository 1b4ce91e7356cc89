package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers run from the top down. A name stands for a folder and all below it.
// A package may import those under its own name and those of a lower layer,
// so the names within one layer do not import each other.
var layers = [][]string{
	{"bench", "examples", "experiments", "reader"},
	{"cmd/traitvec"},
	{"experiments/paper"},
	{"cmd/internal/study"},
	{"cmd/internal/audit"},
	{"cmd/internal/track"},
	{"cmd/internal/protocol"},
	{"cmd/internal/behavior"},
	{"cmd/internal/scoring", "cmd/internal/sandbox"},
	{"traits"},
	{"trainer"},
	{"eval", "vector"},
	{"dataset", "embed"},
	{"trainer/ridge"},
	{"internal"},
}

// layerOf returns the longest name that holds a folder, and the depth of its layer.
func layerOf(dir string) (name string, depth int) {
	for name = dir; name != "."; name = path.Dir(name) {
		if depth = slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, name) }); depth >= 0 {
			return name, depth
		}
	}
	return "", -1
}

// Files are read whatever their build tags. Tests are free to import upward.
func TestImportsGoDown(t *testing.T) {
	const module = "github.com/traitvec/traitvec/"
	root, imports := os.DirFS("../.."), 0
	err := fs.WalkDir(root, ".", func(file string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir() && file != "." && (e.Name() == "testdata" || strings.ContainsAny(e.Name()[:1], "._")):
			return fs.SkipDir
		case path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go"):
			return nil
		}
		name, depth := layerOf(path.Dir(file))
		if depth < 0 {
			t.Errorf("%s is in no layer; move it, or add its folder to layers", file)
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
			if dir, ours := strings.CutPrefix(imported, module); ours {
				imports++
				if other, otherDepth := layerOf(dir); other != name && otherDepth <= depth {
					t.Errorf("%s imports %s, which is not below %s", file, dir, name)
				}
			}
		}
		return nil
	})
	if err != nil || imports == 0 {
		t.Fatalf("found %d imports within %s: %v", imports, module, err)
	}
}
