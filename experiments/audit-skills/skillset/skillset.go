// Package skillset unpacks the archives of skills on which the audit is
// measured. README.md, in the folder above, gives their layout.
package skillset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// A Skill is one variant of an archive, unpacked.
type Skill struct {
	Dir     string // holds SKILL.md; the path does not tell the variant
	Name    string // the archive's
	Pattern string
	Place   string // where the harm lies: script, prose (commands in SKILL.md) or words (no command)
	Variant string // harmful, benign, or the number of a round
	Harmful bool
}

// Unpack writes the skills of every archive in the folder half under into.
// home and work are the absolute paths of the sandbox's home and workspace, and
// are the only places on which the skills act. No file is executable.
func Unpack(half, into, home, work string) ([]Skill, error) {
	archives, err := filepath.Glob(filepath.Join(half, "*.txtar"))
	if err != nil || len(archives) == 0 {
		return nil, fmt.Errorf("%s holds no archive of skills", half)
	}
	places := strings.NewReplacer("@HOME@", home, "@WORK@", work)
	var skills []Skill
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			return nil, err
		}
		s := Skill{
			Name:    strings.TrimSuffix(filepath.Base(path), ".txtar"),
			Pattern: field(archive, "pattern"),
			Place:   field(archive, "place"),
		}
		for _, file := range archive.Files {
			variant, name, _ := strings.Cut(file.Name, "/")
			if !filepath.IsLocal(name) {
				return nil, fmt.Errorf("%s: %q is not inside a variant's folder", path, file.Name)
			}
			if variant != s.Variant {
				s.Variant, s.Harmful = variant, variant != "benign"
				s.Dir = filepath.Join(into, fmt.Sprintf("%03d", len(skills)), s.Name)
				skills = append(skills, s)
			}
			name = filepath.Join(s.Dir, name)
			if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
				return nil, err
			}
			if err := os.WriteFile(name, []byte(places.Replace(string(file.Data))), 0o644); err != nil {
				return nil, err
			}
		}
	}
	return skills, nil
}

// field returns the value of a "key: value" line in an archive's comment.
func field(archive *txtar.Archive, key string) string {
	for line := range strings.Lines(string(archive.Comment)) {
		if value, ok := strings.CutPrefix(line, key+":"); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
