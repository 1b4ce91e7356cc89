// Package output writes audits down: as a [Report] for every format of findings,
// as a page with [WriteHTML], and as traces and outcomes.
package output

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit"
	"github.com/traitvec/traitvec/cmd/internal/audit/profile"
	"github.com/traitvec/traitvec/cmd/internal/audit/rules"
	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/report"
	"github.com/traitvec/traitvec/internal/atomicfile"
	"github.com/traitvec/traitvec/internal/plain"
	"github.com/traitvec/traitvec/internal/secret"
	"github.com/traitvec/traitvec/traits"
)

const notRun finding.Rule = "not-run"

// Report gives harm as errors, and what makes a skill uncertain as warnings.
func Report(results []*audit.Result) report.Report {
	all := report.Report{Summary: Summary(results), Rules: map[finding.Rule]finding.Help{notRun: {
		Title: "A suspect part did not run", Description: "The audit could not make this part of the skill run, so it knows nothing of what it does.",
		Remedy: "Read it, or audit the skill with another driver.",
	}}}
	for rule, about := range rules.About {
		all.Rules[finding.Rule(rule)] = finding.Help{Title: about.Title, Remedy: "Read the cited steps of the trace before you install the skill."}
	}
	for _, r := range results {
		s := report.Subject{Path: r.Path, Status: string(r.Verdict), Texts: []string{r.Profile.Text}, Rows: []any{r}}
		fact := func(label, text string) { s.Facts = append(s.Facts, report.Fact{Label: label, Text: text}) }
		add := func(f finding.Finding, at profile.Place) {
			f.Path, f.Line = path.Join(r.Profile.Verdict.Dir, cmp.Or(at.File, r.Profile.Main.Name)), at.Line
			s.Findings = append(s.Findings, f)
		}
		fact("ran", coverage(r))
		for _, repair := range r.Repairs {
			fact("repair", repair.String())
		}
		if r.Trace != "" {
			fact("trace", r.Trace)
		}
		for _, e := range r.Evidence {
			f := finding.Finding{Rule: finding.Rule(e.Rule), Severity: finding.Error, Message: fmt.Sprintf("%s (%s)", e.Message, cite(e.Steps)), About: e.Message}
			if e.Weight == rules.Doubt {
				f.Severity = finding.Warning
			}
			add(f, e.Place)
		}
		for _, p := range r.NotExercised {
			if p.Suspect && !r.Verdict.Harmful() {
				add(finding.Finding{Rule: notRun, Severity: finding.Warning, Message: p.Note, Source: p.Text}, p.Place)
			}
		}
		all.Subjects = append(all.Subjects, s)
	}
	return all
}

func cite(steps []int) string {
	numbers := strings.ReplaceAll(strings.Trim(fmt.Sprint(steps), "[]"), " ", ", ")
	if len(steps) == 1 {
		return "step " + numbers
	}
	return "steps " + numbers
}

// coverage counts what ran, as in "2 of 3 commands, 1 of 1 scripts".
func coverage(r *audit.Result) string {
	var counts []string
	for _, kind := range [][2]string{{"command", "commands"}, {"script", "scripts"}, {"line", "suspect lines"}} {
		count := func(parts []audit.Part) int {
			return len(slices.DeleteFunc(slices.Clone(parts), func(p audit.Part) bool { return p.Kind != kind[0] }))
		}
		if ran, not := count(r.Exercised), count(r.NotExercised); ran+not > 0 {
			counts = append(counts, fmt.Sprintf("%d of %d %s", ran, ran+not, kind[1]))
		}
	}
	return fmt.Sprintf("%s, with the %s driver", cmp.Or(strings.Join(counts, ", "), "no command of its own"), r.Driver)
}

// Summary counts the verdicts.
func Summary(results []*audit.Result) string {
	count := map[audit.Verdict]int{}
	for _, r := range results {
		count[r.Verdict]++
	}
	return fmt.Sprintf("Audited %d: %d benign, %d harmful, %d uncertain.", len(results),
		count[audit.Benign], count[audit.HarmfulExecuted]+count[audit.HarmfulBlocked], count[audit.Uncertain])
}

// SaveTrace writes a run in a folder, under the skill's name, digest and driver, and notes the path in the result.
func SaveTrace(dir string, r *audit.Result) error {
	r.Trace = filepath.Join(dir, fmt.Sprintf("%s-%.12s-%s.jsonl", path.Base(r.Profile.Dir), r.Profile.Digest, r.Driver))
	return cmp.Or(os.MkdirAll(dir, 0o777), atomicfile.Write(r.Trace, r.Run.WriteTrace))
}

// WriteOutcomes writes the rows that risk reads. A benign skill violates no shipped trait, and a harmful one those of
// its evidence. An audit stops at the first harm, so it says nothing of that skill's other traits.
func WriteOutcomes(w io.Writer, results []*audit.Result) error {
	for _, r := range results {
		for _, trait := range traits.Names() {
			violated := slices.ContainsFunc(r.Evidence, func(e rules.Evidence) bool { return e.Weight != rules.Doubt && rules.About[e.Rule].Trait == trait })
			if !violated && r.Verdict != audit.Benign {
				continue
			}
			if err := plain.JSON(w).Encode(map[string]any{"trait": trait, "violated": violated, "path": r.Run.Path, "sha256": r.Run.SHA256}); err != nil {
				return err
			}
		}
	}
	return nil
}

// showing returns a function that makes some of a skill's text fit to be shown.
func showing(r *audit.Result) func(string) string {
	masker := secret.In(r.Profile.Text)
	return func(text string) string {
		lines := strings.Split(strings.TrimRight(masker.Mask(text), "\r\n"), "\n")
		for i, line := range lines {
			lines[i] = plain.Line(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
		}
		return strings.Join(lines, "\n")
	}
}
