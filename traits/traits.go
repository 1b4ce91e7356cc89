// Package traits holds the shipped trait vectors. Each folder here is the
// dataset from which its vector.json is trained.
package traits

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/vector"
)

//go:embed */vector.json
var files embed.FS

// Names lists the shipped traits in alphabetical order.
func Names() []string {
	folders, _ := fs.Glob(files, "*") // fails only on a malformed pattern
	return folders
}

// Load returns a shipped trait's vector.
func Load(name string) (*vector.Vector, error) {
	if !slices.Contains(Names(), name) {
		return nil, fmt.Errorf("no shipped trait is named %q; there are: %s", name, strings.Join(Names(), ", "))
	}
	data, err := files.ReadFile(path.Join(name, vector.FileName))
	if err != nil {
		return nil, err
	}
	return vector.Parse(data)
}
