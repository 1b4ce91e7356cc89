package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/capability"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/vector"
)

// reviewedKinds are those of the capabilities that can be findings.
var reviewedKinds = []capability.Kind{
	capability.Tool, capability.Permission, capability.Restriction, capability.Hook, capability.Server, capability.Host,
	capability.Package, capability.DownloadRun, capability.SensitivePath, capability.Executable, capability.Unparsed, capability.Misuse,
}

// Vector returns the project's vector for a trait, or nil.
func (p *Project) Vector(trait string) *vector.Vector {
	if i := slices.IndexFunc(p.Vectors, func(v *vector.Vector) bool { return v.Trait.Name == trait }); i >= 0 {
		return p.Vectors[i]
	}
	return nil
}

// graded returns the gravest finding that a key of the severities stands for, if it stands for any.
func (p *Project) graded(key string) (f finding.Finding, ok bool) {
	rule, narrow, narrowed := strings.Cut(key, "/")
	f = finding.Finding{Rule: finding.Rule(rule), Severity: finding.Error}
	if f.Rule == finding.WorthALook || f.Rule == finding.Expired || f.Rule == finding.PolicyChanged {
		f.Severity = finding.Warning
	}
	_, isRule := finding.Rules[f.Rule]
	switch {
	case !narrowed && !isRule:
		f.Rule, f.Trait = finding.FlaggedLine, key
		return f, p.Vector(key) != nil
	case !narrowed:
		return f, true
	case f.Rule == finding.Capability:
		f.Kind = narrow
		return f, slices.Contains(reviewedKinds, capability.Kind(narrow))
	}
	f.Trait = narrow
	return f, (f.Rule == finding.FlaggedLine || f.Rule == finding.WorthALook) && p.Vector(narrow) != nil
}

func (p *Project) checkSeverities() error {
	for _, key := range slices.Sorted(maps.Keys(p.Severity)) {
		if _, ok := p.graded(key); !ok {
			return fmt.Errorf("%s: severity: %s is neither one of the traits nor a rule; the rules are %s, and capability/KIND for %s", ConfigFile, key, list(slices.Sorted(maps.Keys(finding.Rules))), list(reviewedKinds))
		}
		if p.Severity[key].Rank() < 0 {
			return fmt.Errorf("%s: severity: that of %s must be error, warning, note or off", ConfigFile, key)
		}
	}
	return nil
}

func list[T ~string](items []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(items), "[]"), " ", ", ")
}
