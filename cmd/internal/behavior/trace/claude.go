package trace

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// claude reads the transcripts of Claude Code, and what it prints as stream-json.
type claude struct {
	*session
	injected  bool // whether the harness wrote the message that is being read
	running   bool // between a stream's init and its result
	searched  bool // whether the session's folder has been
	messages  int
	sidechain bool // whether the file is a subagent's from its first message
	inline    bool // whether a subagent's messages lie among the agent's
	// delegated holds, by their ids, the lines of the calls that started subagents.
	delegated map[string]int
}

var (
	claudeSkill = regexp.MustCompile(`^Base directory for this skill: (.*[/\\].*)`)
	// claudeLocal matches the record of a command that the user gave to the harness or the shell, not to the model.
	claudeLocal = regexp.MustCompile(`^<(command-name|local-command-\w+|bash-(input|stdout))>`)
)

func newClaude(s *session) func(region) error {
	c := &claude{session: s, delegated: map[string]int{}}
	s.watch, s.finish = c.watched, c.finished
	if s.file == "" {
		s.note("", s.adoptAll(filepath.Join(strings.TrimSuffix(s.path, filepath.Ext(s.path)), "subagents"), "agent-*.jsonl"))
	}
	return c.record
}

func (c *claude) watched(s Step) []Step {
	switch found := claudeSkill.FindStringSubmatch(s.Text); {
	case found != nil && c.injected:
		return []Step{c.skill(strings.TrimSpace(found[1])+"/"+skillFile, "")}
	case s.Kind == ToolCall && (s.Tool == "Agent" || s.Tool == "Task"):
		c.delegated[s.CallID] = c.line
	case s.Failed:
		delete(c.delegated, s.CallID)
	}
	return nil
}

func (c *claude) finished() error {
	if c.running {
		c.stopsEarly("it has no result record")
	}
	if c.file == "" && len(c.delegated) > 0 && !c.inline && len(c.files) == 1 {
		return cutOff(slices.Min(slices.Collect(maps.Values(c.delegated))), "this call starts a subagent, whose transcript is missing; keep it %s", claudeSubagents)
	}
	return nil
}

const claudeSubagents = "beside this file, in SESSION/subagents"

func (c *claude) record(v region) error {
	var o object
	if err := v.decode(&o); err != nil {
		return err
	}
	c.cwd = cmp.Or(c.cwd, o.text("cwd"))
	if id := o.text("sessionId"); !c.searched && c.file == "" && safeID.MatchString(id) { // the file may have been renamed
		c.searched = true
		c.note("", c.adoptAll(filepath.Join(filepath.Dir(c.path), id, "subagents"), "agent-*.jsonl"))
	}
	kind := o.text("type")
	if ok, err := c.bareCall(kind, o); ok {
		return err
	}
	switch subtype := o.text("subtype"); {
	case kind == "user", kind == "assistant":
		return c.claudeMessage(kind, o)
	case kind == "stream_event": // a part of a message that comes whole later
		return nil
	case kind == "tools-used":
		return cmp.Or(c.search(kind, o["tools"]), c.passOver(kind))
	case kind == "attachment":
		attached := o.inner("attachment")
		if kind = attached.text("type"); kind == "queued_command" { // what the user typed while the agent worked
			c.injected = false
			return c.content("user", held(attached.take("prompt"), c.line))
		}
		return c.aside(kind, attached)
	case kind == "result" && c.running:
		if c.running = false; o.text("is_error") == "true" {
			c.stop = "error"
		}
	case subtype == "init":
		c.running = true
	case subtype == "compact_boundary":
		return cmp.Or(c.startsLate(), c.aside(subtype, o))
	}
	return c.aside(kind, o)
}

func (c *claude) claudeMessage(role string, o object) error {
	message, outcome := o.inner("message"), o.inner("toolUseResult", "tool_use_result")
	content := held(message.take("content"), c.line)
	if !content.present() {
		return damaged(c.line, `a message needs "message", with its content`)
	}
	if id := o.text("uuid"); id != "" {
		c.identity = id + string(content.data)
	}
	c.actor(o)
	if role == "user" && claudeLocal.MatchString(content.text()) {
		return c.add(Step{Kind: Other, Role: role, Data: content.data})
	}
	c.injected = o.text("isMeta") == "true" || o.text("isSynthetic") == "true"
	if file := outcome.inner("file"); file.text("numLines") == file.text("totalLines") {
		c.shown = file.text("content")
	}
	if err := c.content(role, content); err != nil {
		return err
	}
	switch {
	case o.text("isApiErrorMessage") == "true":
		c.stop = "error"
	case o.text("isAbortedMidStream") == "true":
		c.stop = "cancelled"
	case role == "assistant":
		c.stop = message.text("stop_reason")
	case o.text("toolEndsTurn") == "true":
		c.stop, c.replied = "", true
	}
	return cmp.Or(c.subagent(outcome.text("agentId")), c.searchRest(message), c.searchRest(o))
}

// actor notes whose message this is, in a file that may hold a subagent's too.
func (c *claude) actor(o object) {
	agent := o.text("agentId", "agent_id", "parent_tool_use_id")
	if o.text("isSidechain") == "true" {
		agent = cmp.Or(agent, "subagent")
	}
	if c.messages++; c.messages == 1 {
		c.sidechain = agent != ""
	}
	if !c.sidechain && c.file == "" {
		c.agent, c.inline = agent, c.inline || agent != ""
	}
}

// subagent requires the transcript of one that a result names. Older versions put it beside the agent's.
func (c *claude) subagent(id string) error {
	if id == "" || c.inline || c.running { // in a stream, one that runs in the background speaks later
		return nil
	}
	name := "agent-" + id + ".jsonl"
	for file := range c.files {
		if filepath.Base(file) == name {
			return nil
		}
	}
	if safeID.MatchString(id) && c.adopt(filepath.Join(filepath.Dir(c.path), name)) {
		return nil
	}
	return c.missing(id, claudeSubagents)
}
