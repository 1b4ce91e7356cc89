// Package project reads what a repository says about its agent files: which
// they are, which traits measure them, and what has been approved.
//
// Take a [Tree] from [Working], [Index], [Revision] or [Folder], and [Load] it.
// Paths are slash-separated and relative to the top of the tree. The files are
// specified in docs/gate.md, docs/agent-files.md and docs/approvals.md.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/dataset"
	"github.com/traitvec/traitvec/internal/yamlfile"
	"github.com/traitvec/traitvec/vector"
)

// ConfigFile is the name of the configuration, at the top of the tree.
const ConfigFile = ".traitvec.yaml"

// Config is the contents of [ConfigFile]. The zero value is the default.
type Config struct {
	// Include adds to the files that are known by name. Exclude wins over both.
	Include []string `yaml:"include"`
	Exclude []string `yaml:"exclude"`
	// Traits are shipped traits' names and vectors' paths. None means every shipped trait.
	Traits []string `yaml:"traits"`
	// Thresholds replace the vectors' own, by the trait's name, with or without its version.
	Thresholds map[string]*float64 `yaml:"thresholds"`
	// Severity regrades findings, and WarnOnly lets none of them fail.
	Severity finding.Severities `yaml:"severity"`
	WarnOnly bool               `yaml:"warn_only"`
	// WorthALook is the share of a threshold above which a line is noted.
	WorthALook *float64 `yaml:"worth_a_look"`
	// Approvers are the accounts whose review lets a change's own approvals count.
	Approvers []string `yaml:"approvers"`
}

// Band is WorthALook or its default.
func (c Config) Band() float64 {
	if c.WorthALook == nil {
		return 0.7
	}
	return *c.WorthALook
}

// IsApprover reports whether an account is among the approvers.
func (c Config) IsApprover(account string) bool {
	return slices.ContainsFunc(c.Approvers, func(approver string) bool { return SameAccount(approver, account) })
}

// SameAccount compares as GitHub and GitLab do, without case or a leading @.
func SameAccount(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "@"), strings.TrimPrefix(b, "@"))
}

// A Project is the policy that one tree holds.
type Project struct {
	Config
	// Vectors are the configured traits, with the configured thresholds.
	Vectors   []*vector.Vector
	Approvals Approvals

	defaultVersion string
}

// Load reads a tree's configuration, vectors and approvals. A shipped trait has
// the defaultVersion, or the newest if that is empty, unless the configuration asks for another.
func Load(t *Tree, defaultVersion string) (*Project, error) {
	p := Project{defaultVersion: defaultVersion}
	var err error
	if p.Config, err = loadConfig(t); err != nil {
		return nil, err
	}
	if p.Approvals, err = loadApprovals(t); err != nil {
		return nil, err
	}
	if err := p.loadTraits(t); err != nil {
		return nil, err
	}
	return &p, p.checkSeverities()
}

// Reload is [Load] for another tree, with the same default version.
func (p *Project) Reload(t *Tree) (*Project, error) { return Load(t, p.defaultVersion) }

// Misnamed lists the files at the top of the tree that are meant as the configuration, and are not read.
func (t *Tree) Misnamed() (names []string) {
	for name := range t.entries {
		if name != ConfigFile && slices.ContainsFunc([]string{ConfigFile, ".traitvec.yml", "traitvec.yaml", "traitvec.yml"}, func(near string) bool { return strings.EqualFold(name, near) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// PolicyFiles lists the paths that decide what passes, whether or not they exist.
func (c Config) PolicyFiles() []string {
	files := []string{ConfigFile, ApprovalsFile}
	for _, name := range c.Traits {
		files = append(files, vectorPath(name))
	}
	return files
}

// readPolicy reads one of [Config.PolicyFiles], even if git ignores it.
func (t *Tree) readPolicy(name string) ([]byte, error) {
	target, err := t.resolve(name)
	switch {
	case err != nil:
		return nil, err
	case target != name && fs.ValidPath(name):
		return nil, fmt.Errorf("%s: a link or a submodule is in the way, so a change to it could not be reported; keep the file itself there", name)
	case t.dir == "" && !t.Has(name):
		return nil, os.ErrNotExist
	}
	return t.readAll(name, 32<<20)
}

func loadConfig(t *Tree) (c Config, err error) {
	data, err := t.readPolicy(ConfigFile)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	text, err := dataset.Decode(ConfigFile, data)
	if err != nil {
		return c, err
	}
	const remedy = `the keys are include, exclude, traits and approvers, which are lists, thresholds and severity, which are maps, warn_only and worth_a_look`
	if _, err := yamlfile.Read(ConfigFile, text, &c, remedy); err != nil {
		return c, err
	}
	for _, globs := range [][]string{c.Include, c.Exclude} {
		for i, glob := range globs {
			if globs[i] = strings.TrimPrefix(path.Clean(glob), "/"); !doublestar.ValidatePattern(glob) || globs[i] == "." || !fs.ValidPath(globs[i]) {
				return c, fmt.Errorf("%s: %q is not a glob; write one from the top of the tree, such as prompts/**/*.md", ConfigFile, glob)
			}
		}
	}
	for name, threshold := range c.Thresholds {
		if threshold == nil || !(*threshold >= 0) || math.IsInf(*threshold, 0) {
			return c, fmt.Errorf("%s: thresholds: that of %s must be a number of at least 0", ConfigFile, name)
		}
	}
	if band := c.Band(); !(band > 0 && band <= 1) {
		return c, fmt.Errorf("%s: worth_a_look is a share of the threshold; write a number above 0 and up to 1", ConfigFile)
	}
	if i := slices.IndexFunc(c.Approvers, func(name string) bool { return name == "" || strings.ContainsAny(name, "/ ") }); i >= 0 {
		return c, fmt.Errorf("%s: approvers: %q is not an account; list each person's user name, and no team", ConfigFile, c.Approvers[i])
	}
	var traits []string
	for _, name := range c.Traits {
		if t.Has(vectorPath(name)) {
			traits = append(traits, name)
		} else {
			traits = append(traits, scoring.Expand([]string{name})...)
		}
	}
	c.Traits = traits
	return c, nil
}
