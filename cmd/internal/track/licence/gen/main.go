// Gen writes the hashes of well-known licences' phrases. It takes the texts from a Go module, which it downloads.
package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/licence"
)

const (
	source   = "github.com/google/licensecheck@v0.3.1"
	licences = "MIT Apache-2.0 BSD-2-Clause BSD-3-Clause ISC MPL-2.0 GPL-2.0 GPL-3.0 LGPL-2.1 LGPL-3.0 AGPL-3.0 CC0-1.0 CC-BY-4.0 CC-BY-SA-4.0 Unlicense"
)

func main() {
	download := exec.Command("go", "mod", "download", "-json", source)
	download.Dir = os.TempDir() // outside this module, whose go.sum is not to change
	out, err := download.Output()
	must(err)
	var module struct{ Dir string }
	must(json.Unmarshal(out, &module))
	var hashes []string
	for name := range strings.FieldsSeq(licences) {
		// The first few samples of each are its usual wordings. A header ends at their first blank line.
		samples, err := filepath.Glob(filepath.Join(module.Dir, "testdata", name+".t[1-3]"))
		must(err)
		for _, sample := range samples {
			data, err := os.ReadFile(sample)
			must(err)
			_, text, _ := strings.Cut(string(data), "\n\n")
			hashes = append(hashes, licence.Phrases(text)...)
		}
	}
	slices.Sort(hashes)
	must(os.WriteFile(os.Args[1], []byte(strings.Join(slices.Compact(hashes), "")), 0o666))
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
