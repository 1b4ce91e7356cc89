package trace

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// gemini reads the sessions and saved chats of Gemini CLI. A session of one
// record a line writes a message again each time that it changes.
type gemini struct {
	*session
	id    string
	hash  string          // the SHA-256 of the project's folder
	seen  map[key]bool    // the parts of messages, the calls and the results that have been read
	asked map[string]bool // the ids of calls, and whether each still awaits a result
}

var geminiSkill = regexp.MustCompile("^Skill \\*\\*.*\\*\\* activated\\. Resources loaded from `([^`]+)`")

func newGemini(s *session) func(region) error {
	return (&gemini{session: s, seen: map[key]bool{}, asked: map[string]bool{}}).record
}

// fresh reports whether some texts come together for the first time.
func (g *gemini) fresh(texts ...string) bool {
	k := keyOf(texts...)
	old := g.seen[k]
	g.seen[k] = true
	return !old
}

func (g *gemini) record(v region) error {
	m, err := v.members("sessionId", "projectHash", "messages", "history", "$set", "$patch", "$rewindTo")
	switch {
	case err != nil:
		return err
	case m["$set"].present():
		if m, err = m["$set"].members("messages"); err != nil {
			return err
		}
	case m["$patch"].present(), m["$rewindTo"].present(): // what is taken back has still happened
		var o object
		if err := v.decode(&o); err != nil {
			return err
		}
		return g.aside("rewrite", o)
	case m["sessionId"].present():
		g.id, g.hash = m["sessionId"].text(), m["projectHash"].text()
		if safeID.MatchString(g.id) {
			g.note(g.file, g.adoptAll(filepath.Join(filepath.Dir(g.path), g.id), "*.jsonl"))
		}
	case !m["history"].present():
		return g.geminiMessage(v)
	}
	return cmp.Or(m["messages"].elements(g.geminiMessage), m["history"].elements(g.geminiMessage))
}

func (g *gemini) geminiMessage(v region) error {
	var o object
	if err := v.decode(&o); err != nil {
		return err
	}
	g.line, g.count = v.line, 0
	g.at(o.text("timestamp"))
	id, role := o.text("id"), o.text("type", "role")
	switch role {
	case "gemini", "model":
		role = "assistant"
	case "user":
	default:
		return g.aside(role, o)
	}
	if thoughts := o.take("thoughts"); !isEmpty(thoughts) && g.fresh(id, string(thoughts)) {
		if err := g.add(Step{Kind: Other, Role: role, Data: thoughts}); err != nil {
			return err
		}
	}
	content := o.take("content", "parts")
	if len(content) > 0 && content[0] != '[' {
		content = slices.Concat([]byte("["), content, []byte("]"))
	}
	n := 0
	err := held(content, g.line).elements(func(part region) error {
		if n++; id != "" && !g.fresh(id, strconv.Itoa(n), string(part.data)) {
			return nil
		}
		return g.part(id, role, part)
	})
	if err != nil {
		return err
	}
	listed := map[string]bool{}
	err = held(o.take("toolCalls"), g.line).objects(func(call object, _ json.RawMessage) error {
		name := asText(call["id"])
		if listed[name] && name != "" {
			return damaged(g.line, "two calls of one message have the id %.80q", name)
		}
		listed[name] = true
		return g.toolCall(id, call)
	})
	return cmp.Or(err, g.searchRest(o))
}

func (g *gemini) part(message, role string, v region) error {
	o := object{"text": v.data}
	if v.first != '"' {
		if o = nil; v.decode(&o) != nil {
			return damaged(g.line, "a part of a message must be text or an object")
		}
	}
	switch {
	case o["functionCall"] != nil:
		call := o.inner("functionCall")
		id := call.text("id")
		// A session repeats its calls as parts when it rewrites its history. A saved chat's messages have no ids.
		if _, read := g.asked[id]; read && id != "" && message != "" {
			return nil
		}
		g.fresh(message, id, "call")
		g.asked[id] = true
		return g.add(Step{Kind: ToolCall, Tool: call.text("name"), CallID: id, Arguments: call.take("args")})
	case o["functionResponse"] != nil:
		response := o.inner("functionResponse")
		id := response.text("id")
		if awaits, read := g.asked[id]; read && !awaits && id != "" {
			return nil
		}
		g.asked[id] = false
		result := response["response"]
		return g.add(Step{Kind: ToolResult, CallID: id, Result: result, Failed: response.inner("response")["error"] != nil})
	case o["text"] != nil && o.text("thought") != "true":
		if text := o.text("text"); text != "" {
			return g.add(Step{Kind: Message, Role: role, Text: text})
		}
		return nil
	case o["text"] != nil, o["inlineData"] != nil, o["fileData"] != nil, o["thoughtSignature"] != nil && len(o) == 1:
		return g.add(Step{Kind: Other, Role: role, Data: v.data})
	}
	return damaged(g.line, "a part of a message is of no known kind, and could hide a tool call")
}

// toolCall reads the state of a call that a message lists.
func (g *gemini) toolCall(message string, o object) error {
	id, tool, status := o.text("id"), o.text("name"), o.text("status")
	if g.fresh(message, id, "call") || message == "" || id == "" {
		g.asked[id] = true
		if err := g.add(Step{Kind: ToolCall, Tool: tool, CallID: id, Arguments: o.take("args")}); err != nil {
			return err
		}
	}
	if !g.asked[id] || !slices.Contains([]string{"success", "error", "cancelled"}, status) {
		return nil
	}
	g.asked[id] = false
	g.at(o.text("timestamp"))
	step := Step{Kind: ToolResult, CallID: id, Result: o.take("result"), Failed: status != "success"}
	g.shown = ""
	var parts []struct {
		FunctionResponse struct{ Response struct{ Output string } }
	}
	if tool == "read_file" && json.Unmarshal(step.Result, &parts) == nil && len(parts) == 1 {
		g.shown = parts[0].FunctionResponse.Response.Output
	}
	if m := geminiSkill.FindStringSubmatch(o.text("resultDisplay")); m != nil && tool == "activate_skill" {
		g.reads[id] = skillRead{paths: []string{m[1] + "/" + skillFile}}
	}
	for _, file := range g.reads[id].paths {
		g.findRoot(file)
	}
	if err := g.add(step); err != nil {
		return err
	}
	g.replied = tool == "complete_task" // which is how a subagent replies
	if agent := o.text("agentId"); agent != "" && !g.files[filepath.Join(filepath.Dir(g.path), g.id, agent+".jsonl")] {
		return g.missing(agent, "beside this file, in the folder that has the session's id")
	}
	return nil
}

// findRoot looks among the folders above a file for the project's, of which a session holds only a hash.
func (g *gemini) findRoot(file string) {
	for at, c := range file {
		if g.cwd == "" && at < maxName && (c == '/' || c == '\\') && Digest(file[:at]) == g.hash {
			g.cwd = file[:at]
		}
	}
}
