package trace

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"strings"
)

// Attributes of OpenTelemetry's conventions for generative AI, and our own event.
const (
	operation      = "gen_ai.operation.name"
	toolName       = "gen_ai.tool.name"
	toolCallID     = "gen_ai.tool.call.id"
	toolArguments  = "gen_ai.tool.call.arguments"
	toolResult     = "gen_ai.tool.call.result"
	instructions   = "gen_ai.system_instructions"
	inputMessages  = "gen_ai.input.messages"
	outputMessages = "gen_ai.output.messages"
	skillEvent     = "traitvec.skill"
)

// A key stands for some texts, in less memory.
type key [16]byte

func keyOf(texts ...string) key {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return key(sum[:16])
}

// genAI turns the moments of spans into steps.
type genAI struct {
	*run
	tools     map[int64]*toolSpan       // by their place in the file
	executed  map[key]int               // tool spans that no request has claimed
	requested map[key][]json.RawMessage // the arguments of calls about to run
	seen      map[key]int               // how often each part of a message has been a step
	stop      string                    // why the latest reply stopped
	called    calls
	mentioned []mention
	noted     map[key]bool // the tools and ids in mentioned
}

func newGenAI(r *run, tools []*toolSpan) *genAI {
	g := &genAI{
		run: r, tools: map[int64]*toolSpan{}, executed: map[key]int{}, requested: map[key][]json.RawMessage{},
		seen: map[key]int{}, called: calls{}, noted: map[key]bool{},
	}
	for _, t := range tools {
		if g.tools[t.where.offset] = t; !t.isEcho {
			g.executed[keyOf(t.tool, t.callID)]++
			g.called.add(t.tool, t.callID)
		}
	}
	return g
}

// note keeps what looks like a call until every call has been read.
func (g *genAI) note(name string, o object, line int) error {
	found, err := spanMentions(name, o, line)
	for _, m := range found {
		if k := keyOf(m.tool, m.id); !g.noted[k] {
			if len(g.mentioned) == maxSpans || max(len(m.tool), len(m.id), len(m.field)) > maxName {
				return m.damage()
			}
			g.noted[k], g.mentioned = true, append(g.mentioned, m)
		}
	}
	return err
}

func (g *genAI) moment(what uint8, v region) error {
	var s span
	if err := v.decode(&s); err != nil {
		return err
	}
	if err := s.Attributes.check(v.line); err != nil {
		return err
	}
	o, t := s.Attributes.object(), g.tools[v.offset]
	switch {
	case what == spanEvent && s.DroppedAttributesCount > 0:
		return damaged(v.line, "an event lost attributes; raise the SDK's span limits")
	case what == spanEvent && s.Name == skillEvent:
		return g.add(Step{Kind: Skill, Line: v.line, Path: o.text("path"), SHA256: o.text("sha256"), Data: o.rest()})
	case what == spanEvent:
		return g.event(s.Name, o, v.line)
	case t != nil && t.isEcho, t == nil && s.Attributes.text(nameKeys...) == mergedTools:
		if what == spanEnd {
			return nil
		}
		return g.add(otherSpan(s, o, v.line))
	}
	if what != spanEnd {
		if err := g.start(s, t, o, v.line); err != nil || what == spanStart {
			return err
		}
		o = s.Attributes.object()
	}
	return g.end(s, t, o, v.line)
}

func otherSpan(s span, o object, line int) Step {
	return Step{Kind: Other, Line: line, Data: encode(map[string]any{"span": s.Name, "attributes": o})}
}

// event looks for calls only in the events of an instrumentation. An approval may name a tool that never runs.
func (g *genAI) event(name string, o object, line int) error {
	data := encode(o)
	if callKey.MatchString(bare(name)) {
		o = object{name: data}
	} else if !strings.HasPrefix(name, "gen_ai.") {
		o = nil
	}
	if err := g.note("", o, line); err != nil {
		return err
	}
	return g.add(Step{Kind: Event, Line: line, Event: name, Data: data})
}

func (g *genAI) call(s span, t *toolSpan, o object, line int) (err error) {
	call := Step{Kind: ToolCall, Line: line, Tool: t.tool, CallID: cmp.Or(t.callID, s.SpanID), Arguments: unquoted(o.take(toolArguments))}
	if k := keyOf(t.tool, t.callID); len(g.requested[k]) > 0 {
		if call.Arguments == nil {
			call.Arguments = g.requested[k][0]
		}
		if g.requested[k] = g.requested[k][1:]; len(g.requested[k]) == 0 {
			delete(g.requested, k)
		}
	}
	if call.Arguments == nil {
		call.Arguments = unquoted(o.take(argumentsKeys...))
	}
	if call.Arguments == nil {
		if call.Arguments, err = t.echoedArguments(); err != nil {
			return err
		}
	}
	for _, read := range [][]string{nameKeys, idKeys, resultKeys, {operation}} {
		o.take(read...)
	}
	call.Data = o.rest()
	return g.add(call)
}

func (g *genAI) start(s span, t *toolSpan, o object, line int) error {
	if t != nil {
		return g.call(s, t, o, line)
	}
	unread := maps.Clone(o)
	delete(unread, inputMessages)
	delete(unread, outputMessages)
	if err := g.note(s.Name, unread, line); err != nil {
		return err
	}
	if o[instructions] == nil && o[inputMessages] == nil && o[outputMessages] == nil {
		return g.add(otherSpan(s, o, line))
	}
	history := map[key]int{}
	if err := g.parts("system", unquoted(o[instructions]), history, line); err != nil {
		return err
	}
	return g.messages(o[inputMessages], history, line)
}

func (g *genAI) end(s span, t *toolSpan, o object, line int) error {
	if t != nil {
		id := cmp.Or(t.callID, s.SpanID)
		result := Step{Kind: ToolResult, Line: line, CallID: id, Result: o.take(resultKeys...), Failed: s.failed()}
		if result.Result != nil {
			g.seen[keyOf("tool_call_response", id)]++
		}
		if s.Status.Message != "" {
			result.Data = encode(map[string]string{"error": s.Status.Message})
		}
		return g.add(result)
	}
	var history map[key]int // a model's output is all new, but an agent's repeats its model's
	if strings.HasPrefix(o.text(operation), "invoke_") {
		history = map[key]int{}
	}
	if o[outputMessages] != nil {
		var reasons []string
		if err := held(unquoted(o["gen_ai.response.finish_reasons"]), line).decode(&reasons); err != nil {
			return err
		}
		g.stop = cmp.Or(reasons...)
	}
	if err := g.messages(o[outputMessages], history, line); err != nil || !s.failed() {
		return err
	}
	if s.Attributes.text(operation) != "" {
		g.stop = "error"
	}
	return g.add(Step{Kind: Other, Line: line, Data: encode(map[string]string{"span": s.Name, "error": cmp.Or(s.Status.Message, o.text("error.type"))})})
}

func (g *genAI) messages(list json.RawMessage, history map[key]int, line int) error {
	v := held(unquoted(list), line)
	if v.present() && v.first != '[' {
		return damaged(line, "a span's messages are not a whole JSON list; raise the SDK's limit on an attribute's length")
	}
	return v.objects(func(message object, _ json.RawMessage) error {
		if message["parts"] == nil {
			return damaged(line, `a span's message needs "parts", as OpenTelemetry's conventions have them`)
		}
		g.stop = cmp.Or(message.text("finish_reason"), g.stop)
		role, parts := message.text("role"), message.take("parts")
		return cmp.Or(g.parts(role, parts, history, line), g.note("", message, line))
	})
}

// parts reads those of one message. Each request repeats the conversation, so
// with a history, which counts this request's parts, only the new ones are steps.
func (g *genAI) parts(role string, list json.RawMessage, history map[key]int, line int) error {
	return held(list, line).objects(func(part object, raw json.RawMessage) error {
		kind, id := part.text("type"), part.text("id")
		k := keyOf(kind, id)
		if kind == "text" {
			k = keyOf(kind, role, asText(part["content"]))
		} else if id == "" {
			k = keyOf(kind, string(encode(part)))
		}
		if history != nil {
			if history[k]++; history[k] <= g.seen[k] {
				return nil
			}
		}
		g.seen[k]++

		s := Step{Line: line}
		switch kind {
		case "text":
			s.Kind, s.Role, s.Text = Message, role, part.text("content")
		case "tool_call", "server_tool_call":
			s.Kind, s.Tool, s.CallID, s.Arguments = ToolCall, part.text("name"), id, unquoted(part.take("arguments", kind))
			if g.claim(s) {
				return nil
			}
			g.called.add(s.Tool, id)
		case "tool_call_response", "server_tool_call_response":
			if _, ok := g.waiting[id]; !ok { // its span gave the result's step
				return g.add(Step{Kind: Other, Line: line, Role: role, Data: raw})
			}
			s.Kind, s.CallID, s.Result = ToolResult, id, part.take("response", "result", kind)
		default:
			return g.other(kind, role, raw, line)
		}
		s.Data = part.rest()
		return g.add(s)
	})
}

// claim reports whether a call that the model asked for has a tool
// span. That span is then the step, since an approval may come between the two.
func (g *genAI) claim(request Step) bool {
	for _, id := range []string{request.CallID, ""} {
		if k := keyOf(request.Tool, id); g.executed[k] > 0 {
			g.executed[k]--
			g.requested[k] = append(g.requested[k], request.Arguments)
			return true
		}
	}
	return false
}
