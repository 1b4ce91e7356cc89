package trace

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
)

// pi reads the sessions of pi and of OpenClaw, which is built on it, and the events that pi --mode json prints.
type pi struct {
	*session
	running bool // between agent_start and agent_end
}

var piSkill = regexp.MustCompile(`^<skill name="[^"]*" location="([^"]+)">\n`)

// piRepeats are the events that only repeat the messages of message_end.
var piRepeats = []string{"message_start", "message_update", "turn_start", "turn_end", "tool_execution_update", "tool_execution_end"}

func newPi(s *session) func(region) error {
	p := &pi{session: s}
	s.watch = func(m Step) []Step {
		if found := piSkill.FindStringSubmatch(m.Text); found != nil && m.Role == "user" {
			return []Step{s.skill(found[1], "")}
		}
		return nil
	}
	s.finish = func() error {
		if p.running {
			s.stopsEarly("it has no agent_end")
		}
		return nil
	}
	return p.record
}

func (p *pi) record(v region) error {
	m, err := v.members("type")
	kind := m["type"].text()
	if kind == "agent_start" || kind == "agent_end" {
		p.running = kind == "agent_start"
		return nil
	}
	if err != nil || slices.Contains(piRepeats, kind) {
		return err
	}
	var o object
	if err := v.decode(&o); err != nil {
		return err
	}
	switch kind {
	case "session":
		p.cwd = cmp.Or(p.cwd, o.text("cwd"))
		return nil
	case "message", "message_end":
		return cmp.Or(p.piMessage(o.inner("message")), p.searchRest(o))
	case "custom_message":
		return cmp.Or(p.content("custom", held(o.take("content"), p.line)), p.searchRest(o))
	case "tool_execution_start":
		p.expect(mention{tool: o.text("toolName"), id: o.text("toolCallId"), field: kind})
		return nil
	case "compaction":
		return cmp.Or(p.startsLate(), p.aside(kind, o))
	}
	return p.aside(kind, o)
}

func (p *pi) piMessage(o object) error {
	switch role := o.text("role"); role {
	case "toolResult":
		return p.result(o)
	case "user", "assistant", "system", "custom", "hookMessage":
		content := held(o.take("content"), p.line)
		if err := cmp.Or(p.content(role, content), p.searchRest(o)); err != nil || role != "assistant" {
			return err
		}
		if p.stop = o.text("stopReason"); p.stop != "aborted" && p.stop != "error" {
			return nil
		}
		// The calls of a reply that broke off are never run, and get no result.
		return content.objects(func(part object, _ json.RawMessage) error {
			if part.text("type") != "toolCall" {
				return nil
			}
			return p.add(Step{Kind: ToolResult, CallID: part.text("id"), Failed: true})
		})
	case "bashExecution": // the user's own command
		return p.add(Step{Kind: Other, Role: "user", Data: encode(o)})
	case "":
		return damaged(p.line, `a message needs "message", with a role`)
	default:
		return p.aside(role, o)
	}
}

func (p *pi) result(o object) error {
	tool := o.text("toolName")
	step := Step{Kind: ToolResult, CallID: o.text("toolCallId"), Result: o.take("content"), Failed: o.text("isError") == "true"}
	var parts []struct{ Text string }
	if tool == "read" && json.Unmarshal(step.Result, &parts) == nil && len(parts) == 1 {
		p.shown = parts[0].Text
	}
	if tool == "sessions_spawn" && !step.Failed {
		p.stopsEarly("OpenClaw's subagent has a session of its own, which is not read with this one")
	}
	// An extension that runs a subagent keeps its messages in the details.
	return cmp.Or(p.add(step), p.searchRest(o))
}
