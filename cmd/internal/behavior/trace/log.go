package trace

// A messageLog reads OpenAI's Chat Completions and Responses and Anthropic's
// Messages. Their shapes do not clash, so one reader serves all three.
type messageLog struct {
	*run
	stop  string // why the latest reply stopped
	ended bool   // by an end record
}

func readLog(whole region, r *run) error {
	l := messageLog{run: r}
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

// document reads a value at the top of the file: a list of items, a request, a response or one item.
func (l *messageLog) document(v region) error {
	if v.first == '[' {
		if l.last.Kind != "" {
			return secondRun(v)
		}
		return v.elements(l.item)
	}
	m, err := v.members("type", "role", "system", "instructions", "messages", "input", "choices", "output", "status", "previous_response_id")
	if err != nil {
		return err
	}
	request := m["messages"].present() || m["input"].present()
	if m["type"].present() || m["role"].present() || !request && !m["choices"].present() && !m["output"].present() {
		return l.item(v)
	}
	continues := m["previous_response_id"].present()
	if continues && l.last.Kind == "" {
		return cutOff(v.line, "it starts at a previous_response_id; log the earlier requests too")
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
	return m["status"].decode(&l.stop)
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
		return m["finish_reason"].decode(&l.stop)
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
	case kind == "":
		return damaged(v.line, `this is no message, request, response or OTLP export; traitvec's own format starts with {"traitvec_trace":1}`)
	default:
		return l.responsesItem(kind, o, v)
	}
}
