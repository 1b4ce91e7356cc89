// Package scaffold makes a new dataset folder.
package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/traitvec/traitvec/internal/atomicfile"
)

var (
	//go:embed starter/trait.yaml
	trait string
	//go:embed starter/pairs.jsonl
	pairs []byte

	validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._-]*$`)
)

// Create makes dir, which must not exist, with a dataset that trains as it
// stands. It returns the trait's name, which is the folder's.
func Create(dir string) (name string, err error) {
	dir = filepath.Clean(dir)
	if name = filepath.Base(dir); !validName.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a trait; use letters and digits, joined by - _ or ., as in risk-taking", name)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists, and was left as it is; choose another name", dir)
	} else if err != nil {
		return "", err
	}
	return name, errors.Join(
		atomicfile.WriteBytes(filepath.Join(dir, "trait.yaml"), []byte(strings.Replace(trait, "NAME", name, 1))),
		atomicfile.WriteBytes(filepath.Join(dir, "pairs.jsonl"), pairs))
}
