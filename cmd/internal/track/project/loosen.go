package project

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/traits"
	"github.com/traitvec/traitvec/vector"
)

// A Loosening is a change to one of the policy's files that may let pass what failed before.
type Loosening struct{ File, What string }

// Loosened compares the policy with a later one, which is that of the tree t.
func (p *Project) Loosened(after *Project, t *Tree) (all []Loosening) {
	add := func(format string, args ...any) {
		all = append(all, Loosening{ConfigFile, fmt.Sprintf(format, args...)})
	}
	for _, glob := range after.Exclude {
		if !slices.ContainsFunc(p.Exclude, func(old string) bool { return strings.HasPrefix(glob+"/", old+"/") }) {
			add("excludes %s", glob)
		}
	}
	for _, glob := range p.Include {
		if slices.ContainsFunc(t.Under("."), func(name string) bool { return matches([]string{glob}, name) && !matches(after.Include, name) }) {
			add("no longer includes %s", glob)
		}
	}
	for _, v := range p.Vectors {
		if l := p.loosenedTrait(v, after); l.What != "" {
			all = append(all, l)
		}
	}
	keys := slices.Concat(slices.Collect(maps.Keys(p.Severity)), slices.Collect(maps.Keys(after.Severity)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if f, ok := p.graded(key); ok && p.Severity.Of(f) == finding.Error && after.Severity.Of(f) != finding.Error {
			add("lowers %s from error to %s", key, after.Severity.Of(f))
		}
	}
	if after.WarnOnly && !p.WarnOnly {
		add("turns on warn_only")
	}
	for _, account := range after.Approvers {
		if !p.IsApprover(account) {
			add("makes %s an approver", account)
		}
	}
	if len(p.Approvers) > 0 && len(after.Approvers) == 0 {
		add("leaves no approvers, so that anybody can add approvals")
	}
	return all
}

func (p *Project) loosenedTrait(old *vector.Vector, after *Project) Loosening {
	name, v := old.Trait.Name, after.Vector(old.Trait.Name)
	if v == nil {
		return Loosening{ConfigFile, "drops the trait " + name}
	}
	file, limit := after.vectorFile(v), old.Flag.Threshold
	switch wasShipped := p.vectorFile(old) == ""; {
	case file != "" && !sameButForThreshold(old, v):
		return Loosening{file, "replaces the vector of " + name}
	case file == "" && !sameButForThreshold(old, v):
		newest, err := traits.Load(name)
		if err != nil || !wasShipped || !sameButForThreshold(newest, v) {
			return Loosening{ConfigFile, fmt.Sprintf("changes %s from version %s to %s", name, old.Trait.Version, v.Trait.Version)}
		}
		limit = newest.Flag.Threshold // thresholds of two versions are not comparable
	}
	if limit == nil || v.Flag.Threshold == nil || *v.Flag.Threshold <= *limit {
		return Loosening{}
	}
	if file == "" || p.Thresholds[name] != nil || after.Thresholds[name] != nil {
		file = ConfigFile
	}
	return Loosening{file, fmt.Sprintf("raises the threshold of %s from %.4g to %.4g", name, *limit, *v.Flag.Threshold)}
}

// vectorFile returns the file of the tree that gives one of the configured vectors, or "" if it is shipped.
func (p *Project) vectorFile(v *vector.Vector) string {
	if len(p.Traits) == 0 {
		return ""
	}
	name := p.Traits[slices.Index(p.Vectors, v)]
	if _, _, shipped := scoring.Shipped(name); shipped {
		return ""
	}
	if filepath.IsAbs(name) || !filepath.IsLocal(name) {
		return ConfigFile
	}
	return vectorPath(name)
}

func sameButForThreshold(a, b *vector.Vector) bool {
	x, y := *a, *b
	x.Flag.Threshold, y.Flag.Threshold = nil, nil
	return reflect.DeepEqual(x, y)
}
