package trace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/behavior/unique"
)

const (
	maxWaiting = 50_000 // tool calls without a result, at one time
	maxName    = 1024   // bytes in a tool's name or a call's id
)

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

// A run checks and numbers the steps of every format, and pairs results with calls.
type run struct {
	yield   func(Step, error) bool
	steps   int
	last    Step            // the latest message, call or result
	acted   bool            // whether the agent has replied or made a call
	waiting map[string]call // by id
}

type call struct {
	tool, file string
	step, line int
}

func (r *run) add(s Step) error {
	switch s.Kind {
	case Message:
		if s.Role == "" {
			return damaged(s.Line, "a message needs a role")
		}
	case ToolCall:
		if err := r.open(s); err != nil {
			return err
		}
	case ToolResult:
		c, ok := r.waiting[s.CallID]
		if !ok {
			return damaged(s.Line, "a tool result has the id %.80q, and no earlier call with that id awaits one", s.CallID)
		}
		delete(r.waiting, s.CallID)
		s.Tool = c.tool
	case Event:
		if s.Event == "" {
			return damaged(s.Line, `an event needs its name, in "event"`)
		}
	case Skill:
		s.Path, s.SHA256 = slashed(s.Path), strings.TrimPrefix(strings.ToLower(s.SHA256), "sha256:")
		if s.Path == "" || s.SHA256 != "" && !sha256Hex.MatchString(s.SHA256) {
			return damaged(s.Line, "a skill needs a path, and any sha256 needs 64 hexadecimal digits")
		}
	case Other:
	default:
		return damaged(s.Line, "unknown type %.80q; use message, tool_call, tool_result, event, skill, other or end", s.Kind)
	}
	r.steps++
	r.acted = r.acted || s.Kind == ToolCall || s.Kind == Message && s.Role == "assistant"
	s.Number = r.steps
	if s.Kind == Message || s.Kind == ToolCall || s.Kind == ToolResult {
		r.last = s
	}
	if !r.yield(s, nil) {
		return errStopped
	}
	return nil
}

func (r *run) open(s Step) error {
	if err := unique.Keys(s.Arguments, 0); err != nil { // they may have come from a string
		return damaged(s.Line, "%v", err)
	}
	earlier, taken := r.waiting[s.CallID]
	switch {
	case s.Tool == "":
		return damaged(s.Line, "a tool call needs the tool's name")
	case max(len(s.Tool), len(s.CallID)) > maxName:
		return damaged(s.Line, "a tool's name or a call's id is over the limit of %d bytes", maxName)
	case taken:
		return damaged(s.Line, "the id %.80q belongs to the call on line %d, which has no result yet", s.CallID, earlier.line)
	case len(r.waiting) == maxWaiting:
		return damaged(s.Line, "over the limit of %d tool calls that await a result", maxWaiting)
	case s.CallID != "":
		r.waiting[s.CallID] = call{s.Tool, s.File, r.steps + 1, s.Line}
	}
	return nil
}

// unfinished lists the APIs' stop reasons and statuses of a reply that is not whole.
var unfinished = []string{
	"length", "max_tokens", "model_context_window_exceeded", "pause_turn", "content_filter", "error",
	"server_timeout", "compaction", "schema_enforcement_failed",
	"tool_call", "tool_calls", "tool_use", "function_call",
	"incomplete", "in_progress", "queued", "failed", "cancelled", "aborted", "toolUse",
}

// finished checks a run that has no end record, given why its last reply stopped.
func (r *run) finished(stop string) error {
	first := call{step: r.steps + 1}
	for _, c := range r.waiting {
		if c.step < first.step {
			first = c
		}
	}
	switch {
	case len(r.waiting) > 0:
		return inFile(first.file, cutOff(first.line, "the call of %.80q in step %d has no result", first.tool, first.step))
	case r.last.Kind == Message && slices.Contains(unfinished, stop):
		return cutOff(r.last.Line, "the last reply stopped as %q", stop)
	}
	return nil
}
