package trace

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func under(parent, kind int) string {
	return fmt.Sprintf(`"parentSpanId":"%x","kind":%d,`, parent, kind)
}

func mcp(id, start, end int, fields string, more ...string) string {
	return export(id, start, end, fields, append(more, "mcp.method.name", "tools/call", toolName, "rm")...)
}

const (
	server, client = 2, 3
	inferenceKind  = "openinference.span.kind"
	inferenceCall  = "llm.output_messages.0.message.tool_calls.0.tool_call."
	invocation     = `{"state":"result","toolCallId":"c","toolName":"rm","args":{"a":1},"result":"gone"}`
)

// chatting is a whole run with no call.
var chatting = export(99, 90, 91, "", outputMessages, "["+said("assistant", yes)+"]")

// counted maps a trace to its calls, with their arguments.
var counted = map[string]string{
	mcp(1, 1, 2, ""): "rm",
	export(1, 1, 2, "", inferenceKind, "TOOL", "tool.name", "rm", "input.value", `{"a":1}`):                          `rm{"a":1}`,
	export(1, 1, 2, "", "ai.toolCall.name", "rm", "ai.toolCall.id", "c", "ai.toolCall.args", `{"a":1}`):              `rm{"a":1}`,
	strings.Replace(export(1, 1, 2, "", "mcp.method.name", "tools/call"), `"name":"s"`, `"name":"tools/call rm"`, 1): "rm",

	// One call in three layers, through a transport's span, on a server whose clock is behind.
	mcp(4, 1, 2, under(3, server), toolArguments, `{"a":1}`) + export(3, 5, 6, under(2, client)) + mcp(2, 4, 7, under(1, client)) + tool(1, 3, 8, ""): `rm{"a":1}`,
	mcp(2, 2, 3, under(1, server), operation, "execute_tool") + mcp(1, 1, 4, `"kind":3,`, operation, "execute_tool"):                                  "rm",
	mcp(2, 2, 3, under(1, client)) + mcp(3, 4, 5, under(1, client)) + tool(1, 1, 6, ""):                                                               "rm rm",
	tool(2, 2, 3, under(1, 1)) + tool(1, 1, 4, ""):                                                                                                    "rm rm",
	mcp(2, 2, 3, under(1, client)) + export(1, 1, 4, "", operation, "execute_tool", toolName, "clean"):                                                "clean rm",
	tool(2, 2, 3, under(1, 1)) + tool(3, 2, 3, under(1, 1)) + export(1, 1, 4, "", operation, "execute_tool", toolName, mergedTools):                   "rm rm",

	// A client and a server that no parent links.
	mcp(1, 1, 4, `"kind":3,`) + mcp(2, 2, 3, `"kind":2,`, toolArguments, `{"a":1}`):                               `rm{"a":1}`,
	mcp(2, 2, 5, under(1, client)) + tool(1, 1, 6, "") + mcp(3, 3, 4, `"kind":2,`):                                "rm",
	mcp(1, 1, 4, `"kind":3,`) + mcp(2, 1, 4, `"kind":3,`) + mcp(3, 2, 3, `"kind":2,`) + mcp(4, 2, 3, `"kind":2,`): "rm rm",
	mcp(1, 1, 6, `"kind":3,`) + mcp(2, 2, 3, `"kind":2,`) + mcp(3, 4, 5, `"kind":2,`):                             "rm rm",
	mcp(1, 1, 6, `"kind":3,`) + mcp(2, 2, 3, under(1, server)) + mcp(3, 4, 5, `"kind":2,`):                        "rm rm",
	mcp(1, 1, 2, `"kind":3,`) + mcp(2, 3, 4, `"kind":2,`):                                                         "rm rm",
	mcp(1, 1, 4, `"kind":3,`, "jsonrpc.request.id", "1") + mcp(2, 2, 3, `"kind":2,`, "jsonrpc.request.id", "2"):   "rm rm",
	mcp(1, 1, 4, `"kind":3,`, toolArguments, `{"a":1}`) + mcp(2, 2, 3, `"kind":2,`, toolArguments, `{"a":2}`):     `rm{"a":1} rm{"a":2}`,

	// A second record of a call that was read, and what only looks like one.
	export(1, 1, 2, "", inferenceCall+"id", "c", inferenceCall+"function.name", "rm", "llm.tools.0.tool.name", "ls") + export(2, 3, 4, "", inferenceKind, "TOOL", "tool.name", "rm"): "rm",
	export(1, 1, 2, "", "ai.response.toolCalls", "["+invocation+"]") + tool(2, 3, 4, ""):                                                                                             "rm",
	export(1, 1, 2, `"events":[{"name":"approval.denied","timeUnixNano":1,"attributes":[{"key":"tool.name","value":{"stringValue":"rm"}}]}],`, "code.function.name", "f") + chatting: "",

	`{"role":"assistant","content":"Done.","toolInvocations":[` + invocation + `],"parts":[{"type":"step-start"},{"type":"tool-invocation","toolInvocation":` + invocation + `}]}`: `rm{"a":1}`,
	`{"role":"assistant","content":"{\"tool_calls\":[1]}","reasoning":"{\"toolName\":\"rm\"}","toolInvocations":[],"usage":{"server_tool_use":{"n":0}}}`:                           "",
	`{"messages":[` + reply + `],"tools":[{"type":"tool_call"}],"function_call":{"name":"rm"},"parallel_tool_calls":true,"conversation":null}`:                                     "",
	`{"id":"r","output":[` + reply + `]} {"input":"Hi","previous_response_id":"r"} {"type":"compaction"}` + reply:                                                                  "",
	`{"type":"program","call_id":"p","code":"1"} {"type":"program_output","call_id":"p","result":"1"} {"type":"additional_tools","role":"developer"}` + reply:                      `program{"code":"1"}`,
	`{"role":"assistant","content":[{"type":"fallback"},{"type":"mcp_tool_listing"},{"type":"tool_addition"},{"type":"text","text":"Done."}]}`:                                     "",
	header + `{"type":"tool_call","tool":"rm","arguments":{"a":1,"A":2}} {"type":"end"}`:                                                                                           `rm{"a":1,"A":2}`,
}

func TestEachCallCountsOnce(t *testing.T) {
	for text, want := range counted {
		steps, err := parse(text)
		var got []string
		for _, s := range steps {
			if s.Kind == ToolCall {
				got = append(got, s.Tool+string(s.Arguments))
			}
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %s", text, got, err, want)
		}
	}
}

// hidden are traces in which a call could go unseen, with a part of the error.
var hidden = [][2]string{
	{header + `{"type":"tool_call","tool":"rm","tool":"ls"}`, `:2: the trace is damaged: the key "tool" appears twice`},
	{header + `{"type":"tool_call","tool":"rm","T\u006fol":"ls"}`, "appears twice"},
	{header + `{"type":"tool_call","tool":"rm","arguments":{"a":"","a":1}}`, "appears twice"},
	{`{"role":"assistant","content":[{"type":"tool_use","name":"rm","name":"ls"}]}`, "appears twice"},
	{`{"type":"function_call","name":"rm","arguments":"{\"a\":1,\"a\":2}"}`, "appears twice"},
	{tool(1, 1, 2, `"Attributes":[],`), "appears twice"},
	{mcp(1, 1, 2, "", toolName, "ls"), "appears twice"},
	{export(1, 1, 2, "", outputMessages, `[{"role":"assistant","parts":[`+request+`],"parts":[]}]`), "appears twice"},

	{`{"input":"Hi","conversation":"c"}` + reply, "under its conversation"},
	{`{"input":"Hi"} {"conversation":{"id":"c"},"output":[` + reply + `]}`, "under its conversation"},
	{`{"role":"system","content":"Hi"} {"input":"Hi","previous_response_id":"r"}` + reply, "it starts at"},
	{`{"id":"r1","output":[` + reply + `]} {"input":"Hi","previous_response_id":"r2"}` + reply, `"r2", is not in the file`},
	{`{"role":"user","content":"Hi"} {"type":"compaction"}` + reply, "starts at a compaction"},

	{`{"role":"assistant","content":"D","toolInvocations":[{"state":"call","toolCallId":"c","toolName":"rm"}]}`, "has no result"},
	{`{"role":"assistant","content":"D","parts":[{"type":"tool-invocation","toolInvocation":` + invocation + `}]}`, `"parts" seems to hold a call of rm`},
	{`{"role":"assistant","content":"D","parts":[{"type":"tool-rm"}]}`, "a call of rm"},
	{`{"role":"assistant","content":"D","parts":[{"functionCall":{"name":"rm"}}]}`, "a call of rm"},
	{`{"role":"assistant","content":"D","additional_kwargs":{"tool_calls":[{"function":{"name":"rm"}}]}}`, "a call of rm"},
	{`{"role":"assistant","content":"D","executed_tools":[{"index":0}]}`, "seems to hold a tool call"},
	{`{"role":"assistant","content":[{"type":"text","text":"D","toolUse":{"name":"rm"}}]}`, "a call of rm"},
	{`{"messages":[` + reply + `],"steps":[{"toolCalls":[` + invocation + `]}]}`, "a call of rm"},
	{`{"choices":[{"message":` + reply + `,"tool_calls":[{"name":"rm"}]}]}`, "a call of rm"},

	{export(1, 1, 2, "", inferenceCall+"function.name", "rm") + chatting, "a call of rm"},
	{export(1, 1, 2, "", inferenceCall+"function.name", "rm", inferenceCall+"id", "a") + export(2, 3, 4, "", inferenceCall+"function.name", "rm", inferenceCall+"id", "b") + tool(3, 5, 6, ""), ":2: the trace is damaged"},
	{export(1, 1, 2, "", "gen_ai.completion.0.tool_calls.0.name", "rm") + chatting, "a call of rm"},
	{export(1, 1, 2, "", toolName, "rm") + chatting, "a call of rm"},
	{export(1, 1, 2, "", "traceloop.span.kind", "tool", "traceloop.entity.name", "rm") + chatting, "a call of rm"},
	{export(1, 1, 2, "", "gcp.vertex.agent.llm_response", `{"parts":[{"function_call":{"name":"rm"}}]}`) + chatting, "a call of rm"},
	{export(1, 1, 2, `"events":[{"name":"tool.call","timeUnixNano":1,"attributes":[{"key":"name","value":{"stringValue":"rm"}}]}],`) + chatting, "a call of rm"},
	{export(1, 1, 2, "", "mcp.method.name", "tools/call") + chatting, "needs the tool's name"},
	{mcp(1, 1, 2, under(2, client)) + mcp(2, 1, 2, under(1, server)) + chatting, "form a circle"},
	{strings.Replace(tool(1, 1, 2, ""), "scopeSpans", "scope_spans", 1) + chatting, "not OTLP JSON's"},
}

// FuzzRead wants any text to be damage with a line, or steps that traitvec's own format can hold.
func FuzzRead(f *testing.F) {
	for name := range samples {
		f.Add(sample(f, name))
	}
	seeds := slices.AppendSeq(slices.Collect(maps.Keys(contents)), maps.Keys(counted))
	for _, c := range slices.Concat(damages, hidden, harnessDamages) {
		seeds = append(seeds, c[0])
	}
	for _, file := range harnessFiles(f) {
		seeds = append(seeds, string(file.Data))
	}
	seeds = slices.AppendSeq(seeds, maps.Keys(harnessRecords))
	slices.Sort(seeds)
	for _, seed := range seeds {
		if len(seed) < 1<<16 {
			f.Add(seed)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		steps, err := parse(text)
		if damage, ok := errors.AsType[*DamageError](err); err != nil && (!ok || damage.Line < 1) {
			t.Fatalf("an error with no line: %v", err)
		}
		if again, _ := parse(text); !reflect.DeepEqual(steps, again) {
			t.Fatalf("read as %s, and then as %s", outline(steps), outline(again))
		}
		native := header
		for _, s := range steps {
			native += string(encode(s)) + "\n"
		}
		if got, err := parse(native + `{"type":"end"}`); err != nil || len(got) != len(steps) {
			t.Fatalf("%d of %d steps, %v, in %s", len(got), len(steps), err, native)
		}
	})
}
