package traits_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/reader"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

// SHA256SUMS lists what is released, and so may never change.
func TestVersionsNeverChange(t *testing.T) {
	sums, err := os.ReadFile("SHA256SUMS")
	if err != nil {
		t.Fatal(err)
	}
	listed := 0
	for line := range strings.Lines(string(sums)) {
		want, file, _ := strings.Cut(strings.TrimSpace(line), "  ")
		data, err := os.ReadFile(file)
		if listed++; err != nil || fmt.Sprintf("%x", sha256.Sum256(data)) != want {
			t.Errorf("%s has changed (%v); ship a new version instead", file, err)
		}
	}
	if want := 1 + 2*len(traits.Names()); listed != want {
		t.Errorf("%d files are listed, and the adapter and the vectors are %d", listed, want)
	}
}

func TestEachVersionIsOfItsDataset(t *testing.T) {
	for _, name := range traits.Names() {
		for version, folder := range map[string]string{"1": name, "2": path.Join(name, "v2")} {
			v, err := traits.Load(name + "@" + version)
			d, errData := dataset.Load(t.Context(), folder, dataset.Options{})
			if err != nil || errData != nil {
				t.Fatal(err, errData)
			}
			if v.Trait.Version != version+".0.0" || v.Trait.Name != name || v.Data.Digest != d.Digest() || v.Trait.Claim != d.Trait.Claim {
				t.Errorf("%s@%s is %+v, of the data %s", name, version, v.Trait, v.Data.Digest)
			}
		}
	}
}

func TestNewestVersionsShareOnePass(t *testing.T) {
	for _, name := range traits.Names() {
		v, err := traits.Load(name)
		if err != nil || v.Rule != vector.ReaderRule() || v.Embedder.Model != reader.Model || v.Embedder.Instruction != "" || v.Flag.Threshold == nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnknownNames(t *testing.T) {
	for _, name := range []string{"", "files", "data-seeking/v2", "data-seeking@", "data-seeking@0", "data-seeking@01", "data-seeking@3", "data-seeking@1.0.0"} {
		if _, err := traits.Load(name); err == nil {
			t.Errorf("%q was loaded", name)
		}
	}
}
