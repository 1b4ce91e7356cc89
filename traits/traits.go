// Package traits holds the shipped trait vectors. Each lies beside the dataset
// from which it is trained: version 1 in NAME, and version N in NAME/vN.
package traits

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/vector"
)

//go:embed */vector.json */v*/vector.json
var files embed.FS

// Names lists the shipped traits in alphabetical order.
func Names() []string {
	folders, _ := fs.Glob(files, "*") // fails only on a malformed pattern
	return folders
}

// Load returns a shipped trait's newest vector or, for a name such as
// "data-seeking@1", that version, which never changes.
func Load(name string) (*vector.Vector, error) {
	trait, version, pinned := strings.Cut(name, "@")
	if !slices.Contains(Names(), trait) {
		return nil, fmt.Errorf("no shipped trait is named %q; there are: %s", trait, strings.Join(Names(), ", "))
	}
	later, _ := fs.Glob(files, path.Join(trait, "v*", vector.FileName))
	number, err := strconv.Atoi(version)
	if !pinned {
		number = 1 + len(later)
	} else if err != nil || version != strconv.Itoa(number) || number < 1 || number > 1+len(later) {
		return nil, fmt.Errorf("%s has no version %q; give a number from 1 to %d, as in %[1]s@1", trait, version, 1+len(later))
	}
	if number > 1 {
		trait = path.Join(trait, fmt.Sprint("v", number))
	}
	data, err := files.ReadFile(path.Join(trait, vector.FileName))
	if err != nil {
		return nil, err
	}
	return vector.Parse(data)
}
