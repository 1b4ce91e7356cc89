package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
)

// maxResults is the most that GitHub accepts in one run.
const maxResults = 25_000

type object = map[string]any

// sarifEscapes keep text from being read as a link or a placeholder.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifText(s string) object { return object{"text": sarifEscapes.Replace(s)} }

// sarif is SARIF 2.1.0, as GitHub's code scanning reads it. That ignores
// suppressions and would open an alert for each, so approved findings are left out.
func sarif(r Report) (string, error) {
	rules, results, index := []object{}, []object{}, map[string]int{}
	rule := func(f finding.Finding) int {
		if _, known := index[f.RuleID()]; !known {
			index[f.RuleID()], rules = len(rules), append(rules, r.sarifRule(f))
		}
		return index[f.RuleID()]
	}
	for _, trait := range r.Traits {
		rule(finding.Finding{Rule: finding.FlaggedLine, Trait: trait.Trait, Severity: finding.Error})
	}
	all, seen := r.placed(), map[string]int{}
	slices.SortStableFunc(all, func(a, b placed) int { return b.Severity.Rank() - a.Severity.Rank() })
	if len(all) > maxResults {
		all[maxResults-1].words += fmt.Sprintf("\nAnd %d more findings, which --json lists.", len(all)-maxResults)
		all = all[:maxResults]
	}
	for _, p := range all {
		hash := sha256.Sum256([]byte(p.path + "\x00" + p.ID()))
		fingerprint := fmt.Sprintf("%x", hash[:8])
		seen[fingerprint]++
		results = append(results, object{
			"ruleId": p.RuleID(), "ruleIndex": rule(p.Finding), "level": p.Severity, "message": sarifText(p.words),
			"locations":           []object{{"physicalLocation": object{"artifactLocation": artifact(p.path), "region": object{"startLine": p.line, "startColumn": 1, "endLine": p.line}}}},
			"partialFingerprints": object{"primaryLocationLineHash": fmt.Sprintf("%s:%d", fingerprint, seen[fingerprint])},
		})
	}
	return encode(object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{{"tool": object{"driver": object{"name": "traitvec", "version": r.Version, "rules": rules}}, "results": results, "properties": object{"vectors": scoring.Describe(r.Traits)}}},
	})
}

func (r Report) sarifRule(f finding.Finding) object {
	help := cmp.Or(r.Rules[f.Rule], finding.Rules[f.Rule])
	title := cmp.Or(help.Title, string(f.Rule))
	if narrowed := cmp.Or(f.Trait, f.Kind); narrowed != "" {
		title += ": " + excerpt(narrowed)
	}
	return object{
		"id": f.RuleID(), "shortDescription": sarifText(title), "fullDescription": sarifText(cmp.Or(help.Description, title)), "help": sarifText(cmp.Or(help.Remedy, title)),
		"defaultConfiguration": object{"level": f.Severity},
	}
}

func artifact(path string) object {
	if filepath.IsAbs(path) {
		return object{"uri": (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()}
	}
	return object{"uri": (&url.URL{Path: filepath.ToSlash(path)}).String(), "uriBaseId": "%SRCROOT%"}
}
