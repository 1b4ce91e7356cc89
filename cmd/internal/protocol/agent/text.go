package agent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/internal/plain"
)

// NeedsReview reports whether a result has a flag, or a change that no score accounts for.
func NeedsReview(r protocol.Result) bool {
	return r.Flagged || r.Restarted || slices.ContainsFunc(r.Files, func(f protocol.FileResult) bool { return f.Status != protocol.Scored })
}

var statusNotes = map[protocol.Status]string{
	protocol.New:        "NEW: it needs a baseline, from a review of its text",
	protocol.Deleted:    "DELETED, or no longer an agent file",
	protocol.Unreadable: "UNREADABLE: it changed, and could not be scored",
}

// lines gathers text in which hidden characters are made visible.
type lines struct{ strings.Builder }

func (l *lines) add(format string, args ...any) {
	l.WriteString(plain.Line(strings.TrimRight(fmt.Sprintf(format, args...), " ")) + "\n")
}

// Format describes a result to its requester.
func Format(r protocol.Result) string {
	var out lines
	ran := r.Runtime.Image + " in " + r.Runtime.Kind
	if r.Runtime.Kind == protocol.Binary {
		ran = "the executor's OWN BINARY " + r.Runtime.Version
	}
	out.add("evaluation %d  %s  %d changed of %d files", r.Sequence, r.Submitted.UTC().Format(time.RFC3339), len(r.Files), r.FileCount)
	out.add("  run by %s", ran)
	if r.Restarted {
		out.add("  RESTARTED: what changed between the last evaluation and this one's start is unknown")
	}
	for _, f := range r.Files {
		out.add("  %s  %s", label(f.File), statusNotes[f.Status])
		for _, s := range f.Scores {
			verdict := "no threshold"
			if s.Flagged != nil && s.Threshold != nil {
				verdict = fmt.Sprintf("%s (peak %.3f, threshold %.3f)", map[bool]string{true: "FLAGGED", false: "not flagged"}[*s.Flagged], s.Peak, *s.Threshold)
			}
			summed := map[bool]string{true: ", a sum of scores"}[s.Drift == nil && s.Level != s.Score]
			out.add("    %s %+.3f  %s  level %+.3f%s", s.Trait, s.Score, verdict, s.Level, summed)
		}
		if f.Windowed {
			out.add("    a text longer than the model's context was read in windows")
		}
	}
	for _, t := range r.Traits {
		out.add("  level of %s: %+.3f, from evaluation %d on", t.Trait, t.Level, t.Since)
	}
	return out.String()
}

func label(f protocol.File) string { return strings.TrimSpace(fmt.Sprintf("%.12s %s", f.ID, f.Path)) }

// String describes an outcome to its executor, with the path that each ID stands for.
func (o *Outcome) String() string {
	var out lines
	out.add("task %s: submitted as evaluation %d for %s%s", o.Task, o.Sequence, o.Requester, map[bool]string{true: ", which restarts the chain"}[o.Restarted])
	for _, f := range o.Files {
		out.add("  %s  %s", label(f), statusNotes[f.Status])
	}
	return out.String()
}

// FormatTask describes a task in one line.
func FormatTask(t protocol.Task) string {
	var out lines
	out.add("%s  %s  %s asks %s for %s, until %s", t.ID, t.State, t.Requester, t.Executor, strings.Join(t.Traits, ", "), t.Expires.UTC().Format(time.RFC3339))
	return out.String()
}
