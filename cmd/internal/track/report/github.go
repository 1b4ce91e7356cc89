package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/finding"
)

// maxAnnotations is how many of one level GitHub shows for a step. It drops the rest in silence.
const maxAnnotations = 10

var (
	workflowData     = strings.NewReplacer("%", "%25", "\n", "%0A", "\r", "%0D")
	workflowProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// github is [text] after workflow commands, which GitHub shows at the findings' lines.
func github(r Report) (string, error) {
	var out strings.Builder
	all := r.placed()
	for _, level := range []struct {
		finding.Severity
		command string
	}{{finding.Error, "error"}, {finding.Warning, "warning"}, {finding.Note, "notice"}} {
		shown := inTurns(slices.DeleteFunc(slices.Clone(all), func(p placed) bool { return p.Severity != level.Severity }))
		more := 0
		if len(shown) > maxAnnotations {
			shown, more = shown[:maxAnnotations-1], len(shown)-(maxAnnotations-1)
		}
		for _, p := range shown {
			fmt.Fprintf(&out, "::%s file=%s,line=%d,title=traitvec %s::%s\n", level.command, workflowProperty.Replace(line(p.path)), p.line, p.Rule, workflowData.Replace(p.words))
		}
		if more > 0 {
			fmt.Fprintf(&out, "::%s title=traitvec::And %d more, for which GitHub has no room here. See the job's summary or its log.\n", level.command, more)
		}
	}
	log, err := text(r)
	return out.String() + log, err
}

// inTurns puts each file's first finding before any file's second, so that one file cannot crowd out the others.
func inTurns(all []placed) (ordered []placed) {
	var turns [][]placed
	taken := map[string]int{}
	for _, p := range all {
		if taken[p.path] == len(turns) {
			turns = append(turns, nil)
		}
		turns[taken[p.path]] = append(turns[taken[p.path]], p)
		taken[p.path]++
	}
	return slices.Concat(turns...)
}
