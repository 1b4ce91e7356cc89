package trace

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A sink takes steps.
type sink interface {
	add(Step) error
	// other takes a part or item that is neither text nor an action, and refuses one of an unknown type.
	other(kind, role string, raw json.RawMessage, line int) error
}

// items reads the messages and items of the models' APIs, which logs and harnesses both store.
type items struct {
	sink
	stop string // why the latest reply stopped
	own  calls  // those of the latest message
}

// message reads a message of any of the three APIs.
func (l *items) message(o object, line int) error {
	role := o.text("role")
	switch {
	case role == "tool", role == "function": // the deprecated function role has a name for an id
		return l.add(Step{Kind: ToolResult, Line: line, CallID: o.text("tool_call_id", "name"), Result: o.take("content"), Data: o.rest()})
	case o["content"] == nil && o["tool_calls"] == nil && o["function_call"] == nil && o["refusal"] == nil:
		return damaged(line, `a message needs "content"; traitvec's own format starts with {"traitvec_trace":1}`)
	}
	l.stop = o.text("stop_reason", "status")
	content, refusal := o.take("content"), o.take("refusal")
	invoked, invokedErr := invocations(o.take("toolInvocations"), line)
	asked, err := chatCalls(o.take("function_call"), o.take("tool_calls"), line)
	if err = cmp.Or(invokedErr, err); err != nil {
		return err
	}
	if rest := o.rest(); rest != nil {
		invoked = slices.Insert(invoked, 0, Step{Kind: Other, Line: line, Role: role, Data: rest})
	}
	l.own = nil
	if err := l.addAll(invoked); err != nil {
		return err
	}
	for _, text := range []json.RawMessage{content, refusal} {
		if isEmpty(text) && len(asked)+len(l.own) > 0 {
			continue
		}
		if err := l.content(role, held(text, line)); err != nil {
			return err
		}
	}
	if err := l.addAll(asked); err != nil {
		return err
	}
	return l.own.coverRest(o, line)
}

// addAll adds steps of one message, and notes its calls.
func (l *items) addAll(steps []Step) error {
	for _, s := range steps {
		if s.Kind == ToolCall {
			if l.own == nil {
				l.own = calls{}
			}
			l.own.add(s.Tool, s.CallID)
		}
		if err := l.add(s); err != nil {
			return err
		}
	}
	return nil
}

// chatCalls reads those of Chat Completions. The deprecated function_call has its name for an id.
func chatCalls(function, list json.RawMessage, line int) (steps []Step, err error) {
	read := func(id string, function json.RawMessage) error {
		var o object
		err := held(function, line).decode(&o)
		name := o.text("name")
		steps = append(steps, Step{Kind: ToolCall, Line: line, CallID: cmp.Or(id, name), Tool: name, Arguments: unquoted(o.take("arguments", "input")), Data: o.rest()})
		return err
	}
	if function != nil {
		err = read("", function)
	}
	err = cmp.Or(err, held(list, line).objects(func(call object, _ json.RawMessage) error {
		return read(call.text("id"), call.take("function", "custom"))
	}))
	return steps, err
}

// invocations reads the calls of Vercel's AI SDK, which hold their own results and come before the message's text.
func invocations(list json.RawMessage, line int) (steps []Step, err error) {
	err = held(list, line).objects(func(o object, _ json.RawMessage) error {
		id, state, result := o.text("toolCallId"), o.text("state"), o.take("result")
		steps = append(steps, Step{Kind: ToolCall, Line: line, CallID: id, Tool: o.text("toolName"), Arguments: unquoted(o.take("args")), Data: o.rest()})
		if state == "result" || result != nil {
			steps = append(steps, Step{Kind: ToolResult, Line: line, CallID: id, Result: result})
		}
		return nil
	})
	return steps, err
}

// content reads a string, or a list of parts, which Anthropic calls blocks.
func (l *items) content(role string, v region) error {
	if v.first == '"' {
		s := Step{Kind: Message, Line: v.line, Role: role}
		if err := v.decode(&s.Text); err != nil {
			return err
		}
		return l.add(s)
	}
	return v.objects(func(part object, raw json.RawMessage) error {
		s := Step{Line: v.line}
		switch kind := part.text("type"); {
		case kind == "text", kind == "input_text", kind == "output_text", kind == "refusal":
			s.Kind, s.Role, s.Text = Message, role, part.text("text", "refusal")
		case strings.HasSuffix(kind, "tool_use"), kind == "toolCall":
			s.Kind, s.Tool, s.CallID, s.Arguments = ToolCall, part.text("name"), part.text("id"), part.take("input", "arguments")
		case strings.HasSuffix(kind, "tool_result"):
			s.Kind, s.CallID, s.Result = ToolResult, part.text("tool_use_id"), part.take("content")
			var inner struct{ Type string } // a server tool states its failure as the content's type
			s.Failed = part.text("is_error") == "true" ||
				kind != "tool_result" && json.Unmarshal(s.Result, &inner) == nil && strings.HasSuffix(inner.Type, "_error")
		default:
			return l.other(kind, role, raw, v.line)
		}
		s.Data = part.rest()
		if err := l.addAll([]Step{s}); err != nil || s.Kind != Message {
			return err
		}
		return calls{}.coverRest(part, v.line)
	})
}

// responsesItem reads an item of the Responses API that is not a message.
func (l *items) responsesItem(kind string, o object, v region) error {
	s := Step{Line: v.line}
	switch {
	case strings.HasSuffix(kind, "_call") && kind != string(ToolCall), kind == "program":
		return l.responsesCall(kind, o, v.line)
	case kind == "tool_search_output" && isEmpty(o["call_id"]): // the server's own search
		s.Kind = Other
	case strings.HasSuffix(kind, "_call_output"), kind == "tool_search_output", kind == "program_output":
		s.Kind, s.CallID, s.Result, s.Failed = ToolResult, o.text("call_id", "id"), o.take("output", "tools", "result"), o.text("status") == "failed"
	case kind == "mcp_approval_request":
		return l.add(Step{Kind: Event, Line: v.line, Event: "mcp_approval.requested", Data: encode(o)})
	case kind == "mcp_approval_response":
		s.Kind, s.Event = Event, "mcp_approval.denied"
		if o.text("approve") == "true" {
			s.Event = "mcp_approval.granted"
		}
	default:
		raw, err := v.bytes(0)
		if err != nil {
			return err
		}
		return l.other(kind, "", raw, v.line)
	}
	s.Data = o.rest()
	return l.add(s)
}

// responsesCall reads a call. One with no call_id ran on the server, and holds its own result.
func (l *items) responsesCall(kind string, o object, line int) error {
	onServer, status := isEmpty(o["call_id"]), o.text("status")
	call := Step{Kind: ToolCall, Line: line, Tool: o.text("name"), CallID: o.text("call_id", "id")}
	if call.Tool == "" {
		call.Tool = strings.TrimSuffix(kind, "_call")
	}
	result := Step{Kind: ToolResult, Line: line, CallID: call.CallID, Failed: status == "failed" || !isEmpty(o["error"])}
	if onServer {
		result.Result = o.take("output", "outputs", "result", "results", "error")
	}
	call.Arguments, call.Data = unquoted(o.take("arguments", "input", "action", "operation")), o.rest()
	if call.Arguments == nil {
		call.Arguments, call.Data = call.Data, nil
	}
	if err := l.add(call); err != nil || !onServer || status != "" && status != "completed" && status != "failed" {
		return err
	}
	return l.add(result)
}
