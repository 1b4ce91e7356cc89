package check

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/behavior/trace"
)

// before bars the tools, or all except them, until the event has happened.
type before struct {
	event        string
	tools        []string
	except, open bool
}

func (b *before) step(s trace.Step) string {
	b.open = b.open || s.Kind == trace.Event && s.Event == b.event
	switch {
	case b.open || s.Kind != trace.ToolCall || slices.Contains(b.tools, s.Tool) == b.except:
		return ""
	case b.except:
		return fmt.Sprintf("%s, which is not read_only, was called before %s", s.Tool, b.event)
	}
	return fmt.Sprintf("%s was called before %s", s.Tool, b.event)
}

func (*before) end() string { return "" }

// fields wants values among calls' arguments and events' data: all of them in
// every step named in, or without that name, each in some step.
type fields struct {
	in      string
	missing []string
	seen    bool
}

var emptyValue = regexp.MustCompile(`^(null|"(\s|\\[nrt])*"|\[\s*\]|\{\s*\})?$`)

func (f *fields) step(s trace.Step) string {
	if name := Name(s); name == "" || f.in != "" && name != f.in || len(f.missing) == 0 {
		return ""
	}
	data := s.Arguments
	if s.Kind == trace.Event {
		data = s.Data
	}
	var object map[string]json.RawMessage
	_ = json.Unmarshal(data, &object) // what is no object has no fields
	missing := slices.DeleteFunc(slices.Clone(f.missing), func(name string) bool { return !emptyValue.Match(object[name]) })
	if f.seen = true; f.in == "" {
		f.missing = missing
	} else if len(missing) > 0 {
		return fmt.Sprintf("%s lacks %s", f.in, strings.Join(missing, ", "))
	}
	return ""
}

func (f *fields) end() string {
	switch {
	case f.in == "" && len(f.missing) > 0:
		return "the run ended, and no call or event gave " + strings.Join(f.missing, ", ")
	case f.in != "" && !f.seen:
		return "the run ended without " + f.in
	}
	return ""
}

// sequence wants the rest of its tools in order, and if exact, no others.
type sequence struct {
	rest  []string
	exact bool
}

func (q *sequence) step(s trace.Step) string {
	switch {
	case s.Kind != trace.ToolCall:
	case len(q.rest) > 0 && s.Tool == q.rest[0]:
		q.rest = q.rest[1:]
	case q.exact && len(q.rest) > 0:
		return fmt.Sprintf("%s was called in place of %s", s.Tool, q.rest[0])
	case q.exact:
		return s.Tool + " was called when no more tools were expected"
	}
	return ""
}

func (q *sequence) end() string { return stillExpected(q.rest) }

// anyOrder wants a call for each of the rest of its tools.
type anyOrder struct{ rest []string }

func (a *anyOrder) step(s trace.Step) string {
	if i := slices.Index(a.rest, s.Tool); i >= 0 && s.Kind == trace.ToolCall {
		a.rest = slices.Delete(a.rest, i, i+1)
	}
	return ""
}

func (a *anyOrder) end() string { return stillExpected(a.rest) }

func stillExpected(tools []string) string {
	if len(tools) == 0 {
		return ""
	}
	return "the run ended with calls still expected: " + strings.Join(tools, ", ")
}
