package trace

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// What OpenInference, Vercel's AI SDK and Google's ADK call a tool span's attributes, after OpenTelemetry's own name.
var (
	nameKeys      = []string{toolName, "mcp.tool.name", "tool.name", "ai.toolCall.name"}
	idKeys        = []string{toolCallID, "tool.id", "tool_call.id", "ai.toolCall.id"}
	argumentsKeys = []string{toolArguments, "ai.toolCall.args", "ai.toolCall.input", "gcp.vertex.agent.tool_call_args", "input.value"}
	resultKeys    = []string{toolResult, "ai.toolCall.result", "ai.toolCall.output", "gcp.vertex.agent.tool_response", "output.value"}
)

// mergedTools names ADK's span for a group of parallel calls, each of which has its own.
const mergedTools = "(merged tools)"

// The layers of MCP's two sides.
const mcpClient, mcpServer = "mcp", "mcp server"

// A toolSpan is a span that records a call.
type toolSpan struct {
	tool, callID string
	// layer tells apart the parts of a system that may each record one call.
	layer string
	id    uint64
	where region
	// What tells whether an MCP client's and server's spans are of one call, if no parent links them.
	start, end         number
	request, arguments key // zero if not recorded
	// outer is the nearest tool span above, and echoes are those below that record this same call.
	outer  *toolSpan
	echoes []*toolSpan
	isEcho bool
}

// asTool returns nil for a span that records no call.
func (s span) asTool() *toolSpan {
	a := s.Attributes
	t := toolSpan{tool: a.text(nameKeys...), callID: a.text(idKeys...)}
	switch {
	case t.tool == mergedTools:
		return nil
	case a.text("mcp.method.name") == "tools/call":
		t.layer, t.start, t.end = mcpClient, s.StartTimeUnixNano, s.EndTimeUnixNano
		o := a.object()
		if id := o.text("jsonrpc.request.id"); id != "" {
			t.request = keyOf(id)
		}
		var arguments any
		if json.Unmarshal(unquoted(o[toolArguments]), &arguments) == nil {
			t.arguments = keyOf(string(encode(arguments)))
		}
		if name, ok := strings.CutPrefix(s.Name, "tools/call "); ok {
			t.tool = cmp.Or(t.tool, name)
		}
	case a.text(operation) == "execute_tool":
		t.layer = "genai"
	case strings.EqualFold(a.text("openinference.span.kind"), "tool"):
		t.layer, t.tool = "openinference", cmp.Or(t.tool, s.Name)
	case a.text("ai.toolCall.name") != "":
		t.layer = "vercel"
	default:
		return nil
	}
	if kind := asText(s.Kind); kind == "2" || kind == "SPAN_KIND_SERVER" {
		t.layer += " server"
	}
	return &t
}

// findEchoes marks each tool span that repeats the one above it: the same tool,
// in another layer. A second from one layer is a retry, and so a call of its own.
func (x *index) findEchoes() error {
	nearest := map[uint64]*toolSpan{0: nil} // the tool span at or above each span that has been visited
	for _, t := range x.ordered {
		var path []uint64
		id := t.id
		for _, visited := nearest[id]; !visited; _, visited = nearest[id] {
			if len(path) > len(x.parents) {
				return damaged(t.where.line, "this span's parents form a circle")
			}
			path, id = append(path, id), x.parents[id]
		}
		above := nearest[id]
		for _, id := range slices.Backward(path) {
			if inner := x.tools[id]; inner != nil {
				inner.outer, above = above, inner
			}
			nearest[id] = above
		}
		o := t.outer
		t.isEcho = o != nil && o.tool == t.tool && o.layer != t.layer && agree(o.callID, t.callID) &&
			!slices.ContainsFunc(o.echoes, func(e *toolSpan) bool { return e.layer == t.layer })
		if t.isEcho {
			o.echoes = append(o.echoes, t)
		}
	}
	x.pairUnlinked()
	return nil
}

// maxConcurrent bounds the clients' spans that are tried for one server's.
const maxConcurrent = 100

// pairUnlinked makes an MCP server's span the echo of a client's that no parent
// links it to: the same tool at the same time, with no id or argument that differs.
func (x *index) pairUnlinked() {
	clients := map[string][]*toolSpan{} // by tool, those that have no server's span yet
	var servers []*toolSpan
	for _, t := range x.ordered {
		switch {
		case t.layer == mcpServer && t.outer == nil:
			servers = append(servers, t)
		case t.layer == mcpClient && !slices.ContainsFunc(t.echoes, func(e *toolSpan) bool { return e.layer == mcpServer }):
			clients[t.tool] = append(clients[t.tool], t)
		}
	}
	byStart := func(a, b *toolSpan) int { return cmp.Compare(a.start, b.start) }
	slices.SortStableFunc(servers, byStart)
	for _, list := range clients {
		slices.SortStableFunc(list, byStart)
	}
	for _, s := range servers {
		list := clients[s.tool]
		for len(list) > 0 && list[0].end < s.start {
			list = list[1:]
		}
		at := slices.IndexFunc(list[:min(len(list), maxConcurrent)], func(c *toolSpan) bool {
			return c.start <= s.end && s.start <= c.end && agree(c.callID, s.callID) && agree(c.request, s.request) && agree(c.arguments, s.arguments)
		})
		if at >= 0 {
			s.isEcho, list[at].echoes = true, append(list[at].echoes, s)
			copy(list[1:], list[:at])
			list = list[1:]
		}
		clients[s.tool] = list
	}
}

// agree reports whether two values are equal, or either is unknown.
func agree[T comparable](a, b T) bool {
	var unknown T
	return a == b || a == unknown || b == unknown
}

// echoedArguments returns those of the first echo that has any.
func (t *toolSpan) echoedArguments() ([]byte, error) {
	for queue := slices.Clone(t.echoes); len(queue) > 0; queue = append(queue[1:], queue[0].echoes...) {
		var s span
		if err := queue[0].where.decode(&s); err != nil {
			return nil, err
		}
		if arguments := s.Attributes.object().take(argumentsKeys...); arguments != nil {
			return unquoted(arguments), nil
		}
	}
	return nil, nil
}

var (
	// nameKey matches an attribute that names a called tool, such as llm.output_messages.0.message.tool_calls.0.tool_call.function.name.
	nameKey = regexp.MustCompile(`(?i)^(.*(?:tool|tool_?calls?|function_call)(?:\.\d+)?[._]?)(?:function\.)?name$`)
	// passedKey matches the attributes that define tools, or hold only text.
	passedKey = regexp.MustCompile(`^(gen_ai\.(system_instructions|tool\.definitions)|llm\.tools\..*|ai\.prompt\.tool.*|.*\.message\.content)$`)
	kindKey   = regexp.MustCompile(`(?i)(span|observation|run)[._]?(kind|type)$`)
	toolTitle = regexp.MustCompile(`^(?:execute_tool|tools/call)\b ?(.*)`)
)

// spanMentions finds what looks like a call in a span or event that is not read as one.
func spanMentions(name string, o object, line int) (found []mention, err error) {
	title := toolTitle.FindStringSubmatch(name)
	marked, named := title != nil, false
	for _, key := range slices.Sorted(maps.Keys(o)) {
		switch prefix := nameKey.FindStringSubmatch(key); {
		case passedKey.MatchString(key), isEmpty(o[key]):
		case prefix != nil:
			found, named = append(found, mention{tool: asText(o[key]), id: asText(o[prefix[1]+"id"]), field: key, line: line}), true
		case kindKey.MatchString(key):
			marked = marked || strings.EqualFold(strings.Trim(asText(o[key]), `"`), "tool")
		default:
			more, err := mentionsIn(key, o[key], line)
			if err != nil {
				return nil, err
			}
			found = append(found, more...)
		}
	}
	if marked && !named {
		m := mention{tool: cmp.Or(asText(o["traceloop.entity.name"]), name), field: name, line: line}
		if title != nil {
			m.tool = title[1]
		}
		found = append(found, m)
	}
	return found, nil
}
