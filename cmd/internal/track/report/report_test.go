package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/track/finding"
)

// crowded has 30 errors in one file, and then one and an approved one in another.
func crowded(firstLine int) Report {
	r := Report{Version: "1", Subjects: []Subject{{Path: "a.md"}, {Path: "b.md"}}}
	for i := range 32 {
		f := finding.Finding{Rule: finding.FlaggedLine, Trait: "t", Severity: finding.Error, Message: "raises t", Line: firstLine + i, Source: fmt.Sprint("line ", i/2)}
		if i == 31 {
			f.Approved = "agreed"
		}
		r.Subjects[i/30].Findings = append(r.Subjects[i/30].Findings, f)
	}
	return r
}

func TestAnnotationsFitGitHubsLimit(t *testing.T) {
	out, _ := github(crowded(1))
	if strings.Count(out, "::error ") != maxAnnotations || !strings.Contains(out, "::error file=b.md,line=31,") || !strings.Contains(out, "::And 22 more") {
		t.Errorf("got\n%s", out)
	}
}

func TestSARIFHasWhatGitHubRequires(t *testing.T) {
	type text struct{ Text string }
	fingerprints := map[string]int{}
	for _, firstLine := range []int{1, 5} {
		var log struct {
			Runs []struct {
				Tool struct {
					Driver struct {
						Rules []struct {
							ID                                      string
							ShortDescription, FullDescription, Help text
						}
					}
				}
				Results []struct {
					RuleID              string
					RuleIndex           int
					PartialFingerprints struct{ PrimaryLocationLineHash string }
				}
			}
		}
		out, _ := sarif(crowded(firstLine))
		if err := json.Unmarshal([]byte(out), &log); err != nil {
			t.Fatal(err)
		}
		for _, result := range log.Runs[0].Results {
			fingerprints[result.PartialFingerprints.PrimaryLocationLineHash]++
			if rule := log.Runs[0].Tool.Driver.Rules[result.RuleIndex]; rule.ID != result.RuleID || min(rule.ShortDescription.Text, rule.FullDescription.Text, rule.Help.Text) == "" {
				t.Errorf("%s has the rule %+v", result.RuleID, rule)
			}
		}
	}
	// Each open finding has its own, which stays when its line moves.
	if len(fingerprints) != 31 {
		t.Errorf("got %v, want 31, each twice", fingerprints)
	}
}
