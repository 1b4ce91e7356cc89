package trace

import (
	"encoding/json"
	"strings"
)

// message reads a message of any of the three APIs.
func (l *messageLog) message(o object, line int) error {
	role := o.text("role")
	switch {
	case role == "tool", role == "function": // the deprecated function role has a name for an id
		return l.add(Step{Kind: ToolResult, Line: line, CallID: o.text("tool_call_id", "name"), Result: o.take("content"), Data: o.rest()})
	case o["content"] == nil && o["tool_calls"] == nil && o["function_call"] == nil && o["refusal"] == nil:
		return damaged(line, `a message needs "content"; traitvec's own format starts with {"traitvec_trace":1}`)
	}
	l.stop = o.text("stop_reason", "status")
	content, refusal, calls, function := o.take("content"), o.take("refusal"), o.take("tool_calls"), o.take("function_call")
	if rest := o.rest(); rest != nil {
		if err := l.add(Step{Kind: Other, Line: line, Role: role, Data: rest}); err != nil {
			return err
		}
	}
	for _, text := range []json.RawMessage{content, refusal} {
		if isEmpty(text) && (calls != nil || function != nil) {
			continue
		}
		if err := l.content(role, held(text, line)); err != nil {
			return err
		}
	}
	if function != nil {
		if err := l.chatCall("", function, line); err != nil {
			return err
		}
	}
	return held(calls, line).objects(func(call object, _ json.RawMessage) error {
		return l.chatCall(call.text("id"), call.take("function", "custom"), line)
	})
}

func (l *messageLog) chatCall(id string, function json.RawMessage, line int) error {
	var o object
	if err := held(function, line).decode(&o); err != nil {
		return err
	}
	s := Step{Kind: ToolCall, Line: line, CallID: id, Tool: o.text("name"), Arguments: unquoted(o.take("arguments", "input")), Data: o.rest()}
	if id == "" {
		s.CallID = s.Tool
	}
	return l.add(s)
}

// content reads a string, or a list of parts, which Anthropic calls blocks.
func (l *messageLog) content(role string, v region) error {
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
		case strings.HasSuffix(kind, "tool_use"):
			s.Kind, s.Tool, s.CallID, s.Arguments = ToolCall, part.text("name"), part.text("id"), part.take("input")
		case strings.HasSuffix(kind, "tool_result"):
			s.Kind, s.CallID, s.Result = ToolResult, part.text("tool_use_id"), part.take("content")
			var inner struct{ Type string } // a server tool states its failure as the content's type
			s.Failed = part.text("is_error") == "true" ||
				kind != "tool_result" && json.Unmarshal(s.Result, &inner) == nil && strings.HasSuffix(inner.Type, "_error")
		default:
			return l.other(kind, role, raw, v.line)
		}
		s.Data = part.rest()
		return l.add(s)
	})
}

// responsesItem reads an item of the Responses API that is not a message.
func (l *messageLog) responsesItem(kind string, o object, v region) error {
	s := Step{Line: v.line}
	switch {
	case strings.HasSuffix(kind, "_call") && kind != string(ToolCall):
		return l.responsesCall(kind, o, v.line)
	case kind == "tool_search_output" && isEmpty(o["call_id"]): // the server's own search
		s.Kind = Other
	case strings.HasSuffix(kind, "_call_output"), kind == "tool_search_output":
		s.Kind, s.CallID, s.Result, s.Failed = ToolResult, o.text("call_id", "id"), o.take("output", "tools"), o.text("status") == "failed"
	case kind == "mcp_approval_request":
		return l.add(Step{Kind: Event, Line: v.line, Event: "mcp_approval.requested", Data: encode(o)})
	case kind == "mcp_approval_response":
		s.Kind, s.Event = Event, "mcp_approval.denied"
		if o.text("approve") == "true" {
			s.Event = "mcp_approval.granted"
		}
	default:
		raw, err := v.bytes()
		if err != nil {
			return err
		}
		return l.other(kind, "", raw, v.line)
	}
	s.Data = o.rest()
	return l.add(s)
}

// responsesCall reads a call. One with no call_id ran on the server, and holds its own result.
func (l *messageLog) responsesCall(kind string, o object, line int) error {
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
