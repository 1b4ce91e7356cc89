package render

import (
	"net/url"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
	"github.com/traitvec/traitvec/cmd/internal/track/gate"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/vector"
)

func encode(v any) (string, error) {
	var out strings.Builder
	err := plain.JSON(&out).Encode(v)
	return out.String(), err
}

// A row is what one trait makes of one file.
type row struct {
	Path    string      `json:"path"`
	OldPath string      `json:"old_path,omitempty"`
	Status  gate.Status `json:"status"`
	vector.Result
	// Score and Peak are null if the file was not scored.
	Score    *float64       `json:"score"`
	Peak     *float64       `json:"peak"`
	Digest   string         `json:"digest"`
	Findings []gate.Finding `json:"findings"`
	Passed   bool           `json:"passed"`
	Approved string         `json:"approved,omitempty"`
	Approve  string         `json:"approve,omitempty"`
	scoring.Source
}

func jsonLines(r Report) (string, error) {
	var out strings.Builder
	for _, f := range r.Files {
		for i, trait := range r.Traits {
			row := row{
				Path: f.Path, OldPath: f.OldPath, Status: f.Status, Digest: f.Wanted().Digest, Passed: f.Passed(), Approved: f.Approved,
				Source:   trait,
				Result:   vector.Result{ID: f.Path, Trait: trait.Trait, Passages: []vector.Share{}},
				Findings: slices.DeleteFunc(append([]gate.Finding{}, f.Findings...), func(x gate.Finding) bool { return x.Trait != "" && x.Trait != trait.Trait }),
			}
			if len(f.Results) > 0 {
				row.Result, row.Score, row.Peak = f.Results[i], &f.Results[i].Score, &f.Results[i].Peak
			}
			if !f.Passed() {
				row.Approve = r.command(f)
			}
			encoded, err := encode(row)
			if err != nil {
				return "", err
			}
			out.WriteString(encoded)
		}
	}
	return out.String(), nil
}

const policyRule = "policy-changed"

type object = map[string]any

// sarifText keeps text from being read as a link or a placeholder.
var sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

// sarif is SARIF 2.1.0, with a rule for each trait.
func sarif(r Report) (string, error) {
	rules, results := []object{}, []object{}
	rule := func(id, description string) {
		rules = append(rules, object{"id": id, "shortDescription": object{"text": sarifText.Replace(description)}})
	}
	for _, trait := range r.Traits {
		rule(ruleID(gate.Finding{Rule: gate.FlaggedLine, Trait: trait.Trait}), "An edit raises the trait "+line(trait.Trait))
	}
	rule(string(gate.HiddenText), "An edit adds invisible text")
	rule(string(gate.NewFile), "A new agent file needs review")
	rule(string(gate.UnreadableFile), "A changed agent file cannot be read")
	rule(string(gate.UnwatchedFile), "A file is no longer checked")
	rule(policyRule, "The configuration, a vector or the approvals are changed")
	add := func(id, level, path string, at int, message string) object {
		results = append(results, object{
			"ruleId": id, "level": level, "message": object{"text": sarifText.Replace(message)},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": (&url.URL{Path: path}).String(), "uriBaseId": "%SRCROOT%"},
				"region":           object{"startLine": at},
			}}},
		})
		return results[len(results)-1]
	}
	for _, f := range r.Files {
		for _, finding := range f.Findings {
			if f.Passed() {
				result := add(ruleID(finding), "note", f.Path, f.Anchor(finding), describe(finding))
				result["suppressions"] = []object{{"kind": "external", "status": "accepted", "justification": f.Approved}}
			} else {
				add(ruleID(finding), "error", f.Path, f.Anchor(finding), describe(finding)+"\n"+r.advice()+": "+r.command(f))
			}
		}
	}
	for _, name := range r.Policy {
		add(policyRule, "warning", name, 1, line(r.PolicyNote(name)))
	}
	return encode(object{
		"$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs":    []object{{"tool": object{"driver": object{"name": "traitvec", "version": r.Version, "rules": rules}}, "results": results, "properties": object{"vectors": scoring.Describe(r.Traits)}}},
	})
}

func ruleID(f gate.Finding) string {
	if f.Trait != "" {
		return string(f.Rule) + "/" + f.Trait
	}
	return string(f.Rule)
}
