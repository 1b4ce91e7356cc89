package trace

import (
	"cmp"
	"slices"
)

// A messageLog reads OpenAI's Chat Completions and Responses and Anthropic's
// Messages. Their shapes do not clash, so one reader serves all three.
type messageLog struct {
	*run
	items
	ended     bool         // by an end record
	responses map[key]bool // the ids of those that were logged whole
}

func readLog(whole region, r *run) error {
	l := messageLog{run: r, items: items{sink: r}, responses: map[key]bool{}}
	if err := whole.scan().each(l.document); err != nil || l.ended {
		return err
	}
	if err := r.finished(l.stop); err != nil {
		return err
	}
	if r.last.Kind != Message || r.last.Role != "assistant" {
		return cutOff(max(r.last.Line, 1), `it does not end with the assistant's reply; if the run did end here, add {"type":"end"}`)
	}
	return nil
}

var documentKeys = []string{
	"type", "role", "system", "instructions", "messages", "input", "choices", "output", "status", "id", "previous_response_id", "conversation",
}

// document reads a value at the top of the file: a list of items, a request, a response or one item.
func (l *messageLog) document(v region) error {
	if v.first == '[' {
		if l.last.Kind != "" {
			return secondRun(v)
		}
		return v.elements(l.item)
	}
	m, err := v.members(documentKeys...)
	if err != nil {
		return err
	}
	request := m["messages"].present() || m["input"].present()
	if m["type"].present() || m["role"].present() || !request && !m["choices"].present() && !m["output"].present() {
		return l.item(v)
	}
	continues := m["previous_response_id"].present()
	if err := l.checkHistory(m, v.line); err != nil {
		return err
	}
	if request && !continues && l.last.Kind != "" {
		return secondRun(v)
	}
	for _, key := range []string{"system", "instructions", "messages", "input", "choices", "output"} {
		switch value := m[key]; {
		case key == "system", key == "instructions" && value.first == '"':
			err = l.content("system", value)
		case key == "input" && value.first == '"':
			err = l.content("user", value)
		case key == "choices":
			err = l.choices(value)
		default:
			err = value.elements(l.item)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(m["status"].decode(&l.stop), noCallsBeside(v, documentKeys...))
}

// checkHistory refuses a request or response whose earlier turns only the server has.
func (l *messageLog) checkHistory(m map[string]region, line int) error {
	var id, previous any
	if err := cmp.Or(m["id"].decode(&id), m["previous_response_id"].decode(&previous)); err != nil {
		return err
	}
	name, _ := previous.(string)
	switch {
	case m["conversation"].present():
		return cutOff(line, "the server keeps earlier turns under its conversation; log that conversation's items instead, as a list with the oldest first")
	case previous != nil && !l.acted:
		return cutOff(line, "it starts at a previous_response_id; log the earlier requests too")
	case previous != nil && len(l.responses) > 0 && !l.responses[keyOf(name)]:
		return cutOff(line, "the previous response, %.80q, is not in the file; log every response", name)
	}
	if id, ok := id.(string); ok && m["output"].present() {
		l.responses[keyOf(id)] = true
	}
	return nil
}

// noCallsBeside looks through the fields of a request, response or choice that were not read.
func noCallsBeside(v region, read ...string) error {
	return v.entries(func(field string, value region) error {
		// A request's function_call is a setting.
		if slices.Contains(read, field) || slices.Contains(definitions, bare(field)) || field == "function_call" {
			return nil
		}
		raw, err := value.bytes(0)
		if err != nil {
			return err
		}
		return calls{}.coverRest(object{field: raw}, value.line)
	})
}

func secondRun(v region) error {
	return damaged(v.line, "a second conversation or request starts here; keep one run in a file, with each message once")
}

func (l *messageLog) choices(v region) error {
	n := 0
	return v.elements(func(choice region) error {
		m, err := choice.members("message", "finish_reason")
		if err != nil {
			return err
		}
		if n++; n > 1 || !m["message"].present() {
			return damaged(choice.line, "a response must have one choice, with its whole message; log the one that the agent used")
		}
		if err := l.item(m["message"]); err != nil {
			return err
		}
		return cmp.Or(m["finish_reason"].decode(&l.stop), noCallsBeside(choice, "message"))
	})
}

// item reads a message, an item of the Responses API, or a native record among them.
func (l *messageLog) item(v region) error {
	if l.ended {
		return afterEnd(v.line)
	}
	var o object
	if err := v.decode(&o); err != nil {
		return err
	}
	switch kind := o.text("type"); {
	case kind == "event", kind == "skill", kind == "end":
		s, err := nativeStep(v)
		if l.ended = kind == "end"; err != nil || l.ended {
			return err
		}
		return l.add(s)
	case kind == "message", kind == "" && o["role"] != nil:
		return l.message(o, v.line)
	case o["traitvec_trace"] != nil, o["resourceSpans"] != nil:
		return damaged(v.line, "traitvec's header or an OTLP export is inside a list or a message log; write one record a line, with this one first")
	case kind == "":
		return damaged(v.line, `this is no message, request, response or OTLP export; traitvec's own format starts with {"traitvec_trace":1}`)
	default:
		return l.responsesItem(kind, o, v)
	}
}
