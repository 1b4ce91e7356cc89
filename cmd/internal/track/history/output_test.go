package history

import (
	"regexp"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/scoring"
)

// outputs returns the text, the page and the CSV.
func outputs(t *testing.T, traits ...Trait) (text, page, table string) {
	t.Helper()
	var html, csv strings.Builder
	if WriteHTML(&html, traits) != nil || WriteCSV(&csv, traits) != nil {
		t.Fatal("not written")
	}
	return Text(traits, false), html.String(), csv.String()
}

func mustMatch(t *testing.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?s)" + pattern).MatchString(output) {
			t.Errorf("no match for %s in\n%s", pattern, output)
		}
	}
}

func TestWhatRoseMostComesFirst(t *testing.T) {
	trait := scored(t, commit(t, baseline("a/SKILL.md", "a", 5),
		">a/SKILL.md=a|>b/SKILL.md=b|>c/SKILL.md=c|>d/SKILL.md=d bad0",
		"b/SKILL.md>b/SKILL.md=b bad1|c/SKILL.md>c/SKILL.md=c bad2 bad3", "d/SKILL.md>"), byPassages, everything, pooled)
	text, page, _ := outputs(t, trait, trait)
	mustMatch(t, text, `^Rose most\n +\+1.414  t  c/SKILL.md\n +added line 3: bad2\n`, `Skill\n[^\n]*c/SKILL.md.*b/SKILL.md.*a/SKILL.md\n  Deleted skills, which --deleted lists: 1\n$`)
	mustMatch(t, page, `Rose most.*<h2>c/SKILL.md.*<h2>b/SKILL.md.*<h2>a/SKILL.md.*<details><summary>Deleted skills: 1.*<h2>d/SKILL.md`)
	if strings.Contains(text, "d/SKILL.md") {
		t.Error(text)
	}
	mustMatch(t, Text([]Trait{trait}, true), `^t\n.*a/SKILL.md\n.*d/SKILL.md  unreviewed  deleted\n$`)
}

func TestTheFlaggedLineIsNamedAndMarked(t *testing.T) {
	token := "ghp_" + "k3Jd9Qm2Xv7Lp4Rt8Wz1Bn6Cy5Hf0Gs2Ae7U"
	trait := scored(t, commit(t, nil, edits("a b c d e f g h", "a c d e f g bad:"+token+" h")...), byPassages, everything, pooled)
	trait.Source = scoring.Source{Trait: "t", Version: "2.0.0", Model: "m", Precision: "fast"}
	text, page, table := outputs(t, trait)
	mustMatch(t, text, `modified AGENTS.md\n +added line 8: bad:\[masked `)
	mustMatch(t, page, `<div class="removed"><i>3</i>-b</div>`, `href="#d1added8".*<div class="added flagged"><a id="d1added8"></a><i>8</i>&#43;bad:\[masked [^<]*<span class="tag">t</span>`)
	mustMatch(t, table, `,subject,version,model,precision,flagged_side,flagged_line,flagged_source\r?\n`, `,2.0.0,m,fast,added,8,bad:\[masked `)
	if strings.Contains(text+page+table, token) {
		t.Error("the token is shown")
	}
}
