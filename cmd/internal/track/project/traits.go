package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

// loadTraits loads the configured vectors, and checks that each threshold is for one of them.
func (p *Project) loadTraits(t *Tree) error {
	names := p.Traits
	if len(names) == 0 {
		names = traits.Names()
	}
	unused, err := p.use(names, func(name string) (*vector.Vector, error) { return loadVector(t, name) })
	if err != nil {
		return fmt.Errorf("%s: traits: %w", ConfigFile, err)
	}
	for i, v := range p.Vectors {
		if slices.ContainsFunc(p.Vectors[:i], func(other *vector.Vector) bool { return other.Trait.Name == v.Trait.Name }) {
			return fmt.Errorf("%s: traits: two are named %s; keep one", ConfigFile, v.Trait.Name)
		}
	}
	if len(unused) > 0 {
		return fmt.Errorf("%s: thresholds: %s is not among the traits; correct the name, or list it under traits", ConfigFile, unused[0])
	}
	return nil
}

// Use replaces the project's vectors by shipped traits or vectors' paths, and gives them its thresholds.
func (p *Project) Use(names []string) error {
	_, err := p.use(scoring.Expand(names), scoring.Load)
	return err
}

// use returns the keys of the thresholds that no vector took.
func (p *Project) use(names []string, loadPath func(string) (*vector.Vector, error)) (unused []string, err error) {
	p.Vectors, unused = nil, slices.Sorted(maps.Keys(p.Thresholds))
	for _, name := range names {
		var v *vector.Vector
		var keys []string
		if trait, version, shipped := scoring.Shipped(name); shipped {
			meant := p.versionMeant(trait)
			version = cmp.Or(version, meant, p.defaultVersion)
			if keys = []string{scoring.Pin(trait, version)}; version == meant {
				keys = append(keys, trait)
			}
			v, err = traits.Load(keys[0])
		} else if v, err = loadPath(name); err == nil {
			keys = []string{v.Trait.Name}
		}
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(keys, func(key string) bool { return p.Thresholds[key] != nil }); i >= 0 {
			v.Flag.Threshold, unused = p.Thresholds[keys[i]], slices.DeleteFunc(unused, func(key string) bool { return key == keys[i] })
		}
		p.Vectors = append(p.Vectors, v)
	}
	return unused, nil
}

// versionMeant returns the version of a shipped trait that the configuration
// asks for, if any. Versions have thresholds of different sizes, and one that
// names no version was written for the first.
func (c Config) versionMeant(trait string) string {
	for _, name := range slices.Concat(c.Traits, slices.Sorted(maps.Keys(c.Thresholds))) {
		if named, version, _ := scoring.Shipped(name); named == trait && version != "" {
			return version
		}
	}
	if c.Thresholds[trait] != nil {
		return scoring.FirstVersion
	}
	return ""
}

func vectorPath(name string) string {
	if name = filepath.ToSlash(name); path.Ext(name) != ".json" {
		return path.Join(name, vector.FileName)
	}
	return path.Clean(name)
}

func loadVector(t *Tree, name string) (*vector.Vector, error) {
	if filepath.IsAbs(name) {
		return vector.Load(name)
	}
	data, err := t.readPolicy(vectorPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is neither a vector in the same tree nor a shipped trait (%s); commit the vector, or correct the name", name, strings.Join(traits.Names(), ", "))
	}
	if err != nil {
		return nil, err
	}
	v, err := vector.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return v, nil
}
