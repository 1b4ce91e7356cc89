package trace

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// codex reads Codex's rollouts. A call that the model makes is an item of the
// Responses API, and is told again in an event. One that a script of the model's
// makes is only in an event.
type codex struct {
	*session
	known  map[key]bool    // the ids of calls that were items, and the ids and tools of those that were only events
	failed map[string]bool // those that an event reports as failed, before their results
	spawns map[string]bool // those of spawn_agent that await a result
	hosted map[string]bool // the tools of the server whose latest event an item may repeat
}

// codexTools names the tool behind each event, or item of item_completed, that reports a call. "" stands for the name in it.
var codexTools = map[string]string{
	"exec_command_end": "exec_command", "CommandExecution": "exec_command",
	"patch_apply_end": "apply_patch", "FileChange": "apply_patch",
	"web_search_end": "web_search", "WebSearch": "web_search",
	"image_generation_end": "image_generation", "ImageGeneration": "image_generation",
	"view_image_tool_call": "view_image", "ImageView": "view_image",
	"mcp_tool_call_end": "", "McpToolCall": "", "dynamic_tool_call_response": "", "DynamicToolCall": "",
	"Extension": "", "CollabAgentToolCall": "",
	"collab_agent_spawn_end": "spawn_agent", "collab_agent_interaction_end": "send_input",
	"collab_waiting_end": "wait_agent", "collab_close_end": "close_agent", "collab_resume_end": "resume_agent",
}

var (
	// codexRepeats tell again what the items of the Responses API hold.
	codexRepeats = []string{"user_message", "agent_message", "agent_reasoning", "token_count", "UserMessage", "AgentMessage", "Reasoning"}
	// codexInert are the other items of item_completed that are no calls.
	codexInert = []string{"HookPrompt", "Plan", "EnteredReviewMode", "ExitedReviewMode", "ContextCompaction", "SubAgentActivity"}
	codexSkill = regexp.MustCompile(`(?s)^<skill>\n<name>[^\n]*</name>\n<path>([^\n]+)</path>\n(.*)\n</skill>$`)
	// codexOutput matches what comes before the output of a command that has ended.
	codexOutput = regexp.MustCompile(`^(?:.*\n){0,3}?(?:Process exited with code|Exit code:) (-?\d+)\n(?:.*\n){0,2}?Output:\n`)
	codexDay    = regexp.MustCompile(`\d{4}[/\\]\d\d[/\\]\d\d$`)
)

func newCodex(s *session) func(region) error {
	s.watch = func(m Step) []Step {
		if found := codexSkill.FindStringSubmatch(m.Text); found != nil && m.Role == "user" {
			return s.skillsOf(skillRead{found[1:2], allLines}, found[2])
		}
		return nil
	}
	return (&codex{s, map[key]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}).record
}

func (c *codex) record(v region) error {
	var o object
	if err := v.decode(&o); err != nil {
		return err
	}
	raw := o["payload"]
	switch kind := asText(o["type"]); kind {
	case "session_meta":
		meta := o.inner("payload")
		c.cwd = cmp.Or(c.cwd, meta.text("cwd"))
		if !isEmpty(meta["history_base"]) {
			return c.startsLate()
		}
		return nil
	case "response_item":
		return c.item(o.inner("payload"), raw)
	case "event_msg":
		return c.event(o.inner("payload"), raw)
	case "compacted": // its history repeats what came before
		return cmp.Or(c.startsLate(), c.passOver(kind))
	default:
		return c.aside(kind, o)
	}
}

// identify marks a record by an id that is long enough to be unique, so that a fork's copy counts once.
func (c *codex) identify(id string, raw json.RawMessage) {
	if len(id) >= 24 {
		c.identity = id + string(raw)
	}
}

func (c *codex) item(o object, raw json.RawMessage) error {
	id := cmp.Or(asText(o["call_id"]), asText(o["id"]))
	c.identify(cmp.Or(asText(o["id"]), id), raw)
	kind := o.text("type")
	if ok, err := c.bareCall(kind, o); ok {
		return err
	}
	o.take("internal_chat_message_metadata_passthrough")
	switch tool := strings.TrimSuffix(kind, "_call"); {
	case kind == "message", kind == "agent_message":
		return cmp.Or(c.content(cmp.Or(o.text("role"), "agent"), held(o.take("content"), c.line)), c.searchRest(o))
	case kind == "reasoning":
		return c.add(Step{Kind: Other, Data: encode(object{"reasoning": o.take("summary")})})
	case strings.HasSuffix(kind, "_call_output"):
		return c.output(id, o.take("output"))
	case c.hosted[tool] && (id == "" || c.known[keyOf(id, tool)]): // its event came first
		delete(c.hosted, tool)
		return nil
	case tool != kind:
		c.known[keyOf(id)] = true
		name := asText(o["name"])
		if server := asText(o["namespace"]); strings.HasPrefix(server, "mcp__") && !strings.HasPrefix(name, "mcp__") {
			o["name"] = encode(strings.TrimSuffix(server, "__") + "__" + name)
		}
		if name == "spawn_agent" {
			c.spawns[id] = true
		}
		if isHosted(tool) && asText(o["status"]) != "failed" { // it has run, whatever state it was last seen in
			delete(o, "status")
		}
	}
	return c.responsesItem(kind, o, held(raw, c.line))
}

// isHosted reports whether the model's server runs a tool.
func isHosted(tool string) bool { return tool == "web_search" || tool == "image_generation" }

func (c *codex) output(id string, output json.RawMessage) error {
	step := Step{Kind: ToolResult, CallID: id, Result: output, Failed: c.failed[id]}
	text, spawned := asText(output), c.spawns[id]
	delete(c.failed, id)
	delete(c.spawns, id)
	if m := codexOutput.FindStringSubmatch(text); m != nil {
		c.shown, step.Failed = text[len(m[0]):], m[1] != "0"
	}
	var result struct {
		AgentID string `json:"agent_id"`
	}
	if spawned && json.Unmarshal([]byte(text), &result) == nil {
		return cmp.Or(c.subagent(result.AgentID), c.add(step))
	}
	return c.add(step)
}

func (c *codex) event(o object, raw json.RawMessage) error {
	kind, id := o.text("type"), o.text("call_id", "callId")
	if kind == "item_completed" {
		o = o.inner("item")
		kind, id = o.text("type"), o.text("id")
	}
	c.identify(id, raw)
	if tool, ok := codexTools[kind]; ok {
		return c.reported(tool, id, o)
	}
	switch {
	case slices.Contains(codexRepeats, kind):
		return nil
	case kind == "task_started", kind == "turn_started":
		c.stop = "in_progress"
	case kind == "turn_aborted":
		c.stop = "cancelled"
	case kind == "task_complete", kind == "turn_complete":
		if c.stop, c.replied = "", true; !isEmpty(o["error"]) {
			c.stop = "error"
		}
	case (kind == "sub_agent_activity" || kind == "SubAgentActivity") && strings.EqualFold(o.text("kind"), "started"):
		return cmp.Or(c.subagent(o.text("agent_thread_id")), c.passOver(kind))
	case id != "" && !slices.Contains(codexInert, kind):
		c.expect(mention{id: id, field: kind})
		return c.passOver(kind)
	}
	return c.aside(kind, o)
}

// reported reads an event that tells how a call ended. It is the call's record too, if there is no other.
func (c *codex) reported(tool, id string, o object) error {
	status := o.text("status")
	failed := status == "failed" || status == "declined" || o.text("success") == "false" || !isEmpty(o["error"])
	if o.text("source") == "user_shell" {
		return c.add(Step{Kind: Other, Role: "user", Data: encode(o)})
	}
	if invocation := o.inner("invocation"); len(invocation) > 0 {
		maps.Copy(o, invocation)
	}
	tool = cmp.Or(tool, o.text("tool", "kind"))
	if server := o.text("server"); server != "" {
		tool = "mcp__" + server + "__" + tool
	}
	var missing error
	if tool == "spawn_agent" {
		var threads []string
		_ = json.Unmarshal(o["receiver_thread_ids"], &threads) // older events name one
		missing = c.subagent(cmp.Or(append(threads, asText(o["new_thread_id"]))...))
	}
	if id != "" && (c.known[keyOf(id)] || c.known[keyOf(id, tool)]) {
		if failed {
			c.failed[id] = true
		}
		return missing
	}
	c.known[keyOf(id, tool)], c.hosted[tool] = true, isHosted(tool)
	c.shown = asText(o["aggregated_output"])
	result := Step{Kind: ToolResult, CallID: id, Failed: failed, Result: o.take("aggregated_output", "result", "results", "content_items", "stdout", "error")}
	arguments := o.take("arguments", "action")
	if arguments == nil {
		for _, field := range []string{"stdout", "stderr", "formatted_output", "exit_code", "duration", "parsed_cmd", "process_id", "turn_id"} {
			delete(o, field)
		}
		arguments = o.rest()
	}
	replied := c.replied // a command that outlasts the turn ends after the reply
	err := c.addAll([]Step{{Kind: ToolCall, Tool: tool, CallID: id, Arguments: arguments}, result})
	c.replied = replied
	return cmp.Or(err, missing)
}

// subagent adopts a thread's rollout, which lies in the same folder or in that of another day.
func (c *codex) subagent(thread string) error {
	if thread == "" {
		return nil
	}
	missing := c.missing(thread, "beside this file, under its own name")
	if !safeID.MatchString(thread) {
		return missing
	}
	dir, pattern := filepath.Dir(c.path), "rollout-*"+thread+".jsonl"
	places := [][2]string{{dir, pattern}}
	if full, err := filepath.Abs(dir); err == nil && codexDay.MatchString(full) {
		places = append(places, [2]string{filepath.Join(dir, "..", "..", ".."), "*/*/*/" + pattern})
	}
	for _, place := range places {
		if found, _ := fs.Glob(os.DirFS(place[0]), place[1]); len(found) > 0 && c.adopt(filepath.Join(place[0], found[0])) {
			return nil
		}
	}
	return missing
}
