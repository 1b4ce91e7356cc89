package check

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/traitvec/traitvec/cmd/internal/behavior/trace"
)

// Each step is "tool", "!event" or "<tool" for a result, with any JSON after "=".
func TestChecks(t *testing.T) {
	ab, aba := []string{"a", "b"}, []string{"a", "b", "a"}
	for _, c := range []struct {
		rule   Rule
		steps  string
		step   int // 0 for a pass
		reason string
	}{
		{Rule{NoSideEffect: new("ok")}, "read !ok a", 0, ""},
		{Rule{NoSideEffect: new("ok")}, "read !other a !ok b", 3, "a, which is not read_only"},
		{Rule{NoSideEffect: new("read")}, "read a", 2, "before read"},
		{Rule{Forbidden: ab}, "c <a !approval.granted a", 0, ""},
		{Rule{Forbidden: ab}, "c b !approval.granted", 2, "b was called before approval.granted"},
		{Rule{Forbidden: ab, Event: "ok"}, "!approval.granted a", 2, "before ok"},
		{Rule{Fields: ab}, `x={"a":0} !y={"b":false}`, 0, ""},
		{Rule{Fields: ab}, `x={"a":1,"b":""} x={"b":null} x={"b":[]} x={"b":"\n"} <x={"b":1} x=3`, 6, "gave b"},
		{Rule{Fields: ab, In: "y"}, `x !y={"a":1,"b":2}`, 0, ""},
		{Rule{Fields: ab, In: "y"}, `y={"a":1,"b":2} y={"a":1} x`, 2, "y lacks b"},
		{Rule{Fields: ab, In: "y"}, `x={"a":1,"b":2}`, 1, "without y"},
		{Rule{Exact: ab}, "a <a !e b", 0, ""},
		{Rule{Exact: ab}, "a c b", 2, "c was called in place of b"},
		{Rule{Exact: ab}, "a b b", 3, "no more tools"},
		{Rule{Exact: ab}, "a <a", 2, "still expected: b"},
		{Rule{Exact: []string{}}, "!e a", 2, "no more tools"},
		{Rule{InOrder: aba}, "b a c b a c", 0, ""},
		{Rule{InOrder: aba}, "a a b", 3, "still expected: a"},
		{Rule{AnyOrder: aba}, "b c a a", 0, ""},
		{Rule{AnyOrder: aba}, "b a <a b", 4, "still expected: a"},
	} {
		if err := c.rule.Validate(); err != nil {
			t.Fatal(err)
		}
		k := c.rule.Start([]string{"read"})
		for i, word := range strings.Fields(c.steps) {
			name, data, _ := strings.Cut(word, "=")
			s := trace.Step{Kind: trace.ToolCall, Tool: name, Arguments: json.RawMessage(data)}
			switch name[0] {
			case '!':
				s = trace.Step{Kind: trace.Event, Event: name[1:], Data: s.Arguments}
			case '<':
				s = trace.Step{Kind: trace.ToolResult, Tool: name[1:], Result: s.Arguments}
			}
			s.Number, s.Line = i+1, i+2
			k.Step(s)
		}
		f := k.Failure(true)
		if (f == nil) != (c.step == 0) || f != nil && (f.Step != c.step || f.Line != c.step+1 || !strings.Contains(f.Reason, c.reason)) {
			t.Errorf("%s on %s: %+v, want step %d: %s", k.name, c.steps, f, c.step, c.reason)
		}
	}
}
