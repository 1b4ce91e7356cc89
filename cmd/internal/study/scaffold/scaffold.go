// Package scaffold makes a new dataset folder, and finds what is left of it later.
package scaffold

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/atomicfile"
)

const placeholder = "REPLACE ME"

var (
	//go:embed starter/trait.yaml
	starterTrait string
	//go:embed starter/pairs.jsonl
	starterPairs string
	//go:embed starter/claim.yaml
	claimTrait string

	validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._-]*$`)
)

// Create makes dir, which must not exist, with a dataset that trains as it stands:
// on the claim, or if that is empty on starter pairs. It returns the trait's name, which is the folder's.
func Create(dir, claim string) (name string, err error) {
	dir = filepath.Clean(dir)
	if name = filepath.Base(dir); !validName.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a trait; use letters and digits, joined by - _ or ., as in risk-taking", name)
	}
	if _, err := dataset.Decode("the claim", []byte(claim)); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists, and was left as it is; choose another name", dir)
	} else if err != nil {
		return "", err
	}
	// Every escape of a Go string is one of YAML's too.
	fill := strings.NewReplacer("NAME", name, "CLAIM", strconv.Quote(strings.Join(strings.Fields(claim), " ")))
	write := func(file, text string) error { return atomicfile.WriteBytes(filepath.Join(dir, file), []byte(text)) }
	if claim != "" {
		return name, write("trait.yaml", fill.Replace(claimTrait))
	}
	return name, errors.Join(write("trait.yaml", fill.Replace(starterTrait)), write("pairs.jsonl", starterPairs))
}

// Leftovers says what a dataset still holds of the starter.
func Leftovers(d *dataset.Dataset) (warnings []string) {
	starter := map[[2]string]bool{}
	for line := range strings.Lines(starterPairs) {
		var p struct{ Before, After string }
		if json.Unmarshal([]byte(line), &p) == nil {
			starter[[2]string{p.Before, p.After}] = true
		}
	}
	var sources, keys []string
	for _, p := range d.Pairs {
		if starter[[2]string{p.Before, p.After}] {
			sources = append(sources, p.Source)
		}
	}
	if len(sources) > 0 {
		warnings = append(warnings, fmt.Sprintf("starter pairs, which are about wordiness: %d of the %d, the first at %s; delete them", len(sources), len(d.Pairs), sources[0]))
	}
	t := d.Trait
	for _, entry := range [][2]string{{"claim", t.Claim}, {"definition", t.Definition}, {"rubric", t.Rubric}, {"provenance", t.Provenance}} {
		if strings.Contains(entry[1], placeholder) {
			keys = append(keys, entry[0])
		}
	}
	if len(keys) > 0 {
		warnings = append(warnings, fmt.Sprintf("trait.yaml still says %s under %s; write your own", placeholder, strings.Join(keys, ", ")))
	}
	return warnings
}
