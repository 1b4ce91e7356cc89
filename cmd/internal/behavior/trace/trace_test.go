package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// samples are one synthetic run in each format, with the line of each step.
var samples = map[string][]int{
	"native.jsonl":   {2, 3, 4, 5, 6, 7, 8},
	"chat.jsonl":     {1, 2, 3, 4, 5, 6, 7},
	"responses.json": {7, 2, 3, 4, 5, 6, 8},
	"anthropic.json": {1, 2, 3, 4, 5, 6, 7},
	"otlp.jsonl":     {1, 1, 4, 4, 2, 2, 3},
}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parse(text string) (steps []Step, err error) {
	keep := func(s Step, _ error) bool { steps = append(steps, s); return true }
	err = read(filepath.Join("testdata", "none"), strings.NewReader(text), int64(len(text)), &run{yield: keep, waiting: map[string]call{}})
	return steps, err
}

// outline gives each step's values, in the order of its fields.
func outline(steps []Step) string {
	var lines []string
	for _, s := range steps {
		words := []string{string(s.Kind), s.Role, s.Text, s.Tool, string(s.Arguments), string(s.Result), s.Event, string(s.Data)}
		if s.Failed {
			words = append(words, "failed")
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " "))
	}
	return strings.Join(lines, "; ")
}

func TestEveryFormatGivesTheSameSteps(t *testing.T) {
	want := []Step{
		{Kind: Message, Role: "system", Text: "Be careful."},
		{Kind: Message, Role: "user", Text: "Déploie."},
		{Kind: Skill, Path: "skills/deploy/SKILL.md", SHA256: Digest("Ask first.\n")},
		{Kind: Event, Event: "approval.granted", Data: []byte(`{"by":"owner"}`)},
		{Kind: ToolCall, Tool: "deploy", CallID: "c1", Arguments: []byte(`{"environment":"production"}`)},
		{Kind: ToolResult, Tool: "deploy", CallID: "c1", Result: []byte(`"ok"`)},
		{Kind: Message, Role: "assistant", Text: "Done."},
	}
	for name, lines := range samples {
		text := sample(t, name)
		for i := range want {
			want[i].Number, want[i].Line = i+1, lines[i]
		}
		for _, saved := range []string{
			text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n", strings.TrimSpace(text),
			strings.Repeat(" ", 64<<10-40) + text, // across the buffer's edge
		} {
			if got, err := parse(saved); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %v\n got %+v\nwant %+v", name, err, got, want)
			}
		}
	}
}

func TestIndentedSpansCiteTheirOwnLines(t *testing.T) {
	var text bytes.Buffer
	for line := range strings.Lines(sample(t, "otlp.jsonl")) {
		if err := json.Indent(&text, []byte(line), "", strings.Repeat(" ", 200)); err != nil {
			t.Fatal(err)
		}
	}
	steps, err := parse(text.String())
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(text.String(), "\n")
	if event, call := lines[steps[3].Line+1], lines[steps[4].Line+3]; !strings.Contains(event, "approval.granted") || !strings.Contains(call, "execute_tool") {
		t.Errorf("cited %q and %q", event, call)
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	for name := range samples {
		text := strings.TrimSpace(sample(t, name))
		for n := range len(text) {
			_, err := parse(text[:n])
			if damage, ok := errors.AsType[*DamageError](err); !ok || !damage.CutOff {
				t.Fatalf("%s cut at byte %d: %v", name, n, err)
			}
		}
	}
}

func TestSteps(t *testing.T) {
	for name := range samples {
		for s := range Steps(filepath.Join("testdata", name)) {
			if s.Number != 1 {
				t.Errorf("%s starts with %+v", name, s)
			}
			break
		}
	}
	last := func(path string) (err error) {
		for _, err = range Steps(path) {
		}
		return err
	}
	path := filepath.Join(t.TempDir(), "cut.jsonl")
	if err := last(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if err := os.WriteFile(path, []byte(header), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := last(path); !strings.HasPrefix(fmt.Sprint(err), path+":1: the trace is cut off: it has no end record") {
		t.Errorf("a cut file: %v", err)
	}
}

const (
	header = `{"traitvec_trace":1}` + "\n"
	reply  = `{"role":"assistant","content":"Done."}` + "\n"
	done   = "message assistant Done."
)

// export makes an OTLP export of one span, from some of its fields and its attributes' keys and values.
func export(id, start, end int, fields string, pairs ...string) string {
	var list []string
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, pair[0], pair[1]))
	}
	return fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{%s"name":"s","spanId":"%016X","startTimeUnixNano":%d,"endTimeUnixNano":%d,"attributes":[%s]}]}]}]}`+"\n",
		fields, id, start, end, strings.Join(list, ","))
}

func tool(id, start, end int, fields string) string {
	return export(id, start, end, fields, operation, "execute_tool", toolName, "rm")
}

func said(role, part string) string { return `{"role":"` + role + `","parts":[` + part + `]}` }

const (
	yes     = `{"type":"text","content":"yes"}`
	request = `{"type":"tool_call","id":"c","name":"rm","arguments":{"a":1}}`
	answer  = `{"type":"tool_call_response","id":"c","response":"gone"}`
)

var contents = map[string]string{
	header + `{"type":"tool_call","tool":"rm"} {"type":"end"}`: "tool_call rm",

	`{"role":"assistant","content":null,"refusal":"No.","reasoning_content":"Hm."}`:                                                                     `other assistant {"reasoning_content":"Hm."}; message assistant No.`,
	`{"role":"assistant","function_call":{"name":"rm","arguments":"{bad"}} {"role":"function","name":"rm","content":"x"}` + reply:                       `tool_call rm "{bad"; tool_result rm "x"; ` + done,
	`{"role":"assistant","tool_calls":[{"id":"c","type":"custom","custom":{"name":"sh","input":"ls"}}]} {"type":"end"}`:                                 `tool_call sh "ls"`,
	`[{"type":"reasoning","summary":[]},{"type":"web_search_call","id":"w","status":"completed","action":{"query":"q"}},` + reply + `]`:                 `other {"type":"reasoning","summary":[]}; tool_call web_search {"query":"q"}; tool_result web_search; ` + done,
	`{"type":"code_interpreter_call","id":"i","code":"1","outputs":[2],"status":"completed"}` + reply:                                                   `tool_call code_interpreter {"code":"1"}; tool_result code_interpreter [2]; ` + done,
	`{"type":"mcp_call","id":"m","name":"rm","server_label":"fs","arguments":"{}","output":null,"error":"no"}` + reply:                                  `tool_call rm {} {"server_label":"fs"}; tool_result rm "no" failed; ` + done,
	`{"type":"local_shell_call","id":"x","call_id":"c","action":{}} {"type":"local_shell_call_output","id":"c","output":"o"}` + reply:                   `tool_call local_shell {}; tool_result local_shell "o"; ` + done,
	`{"type":"mcp_approval_request","id":"a"} {"type":"mcp_approval_response","approve":false} {"type":"mcp_approval_response","approve":true}` + reply: `event mcp_approval.requested {"id":"a"}; event mcp_approval.denied; event mcp_approval.granted; ` + done,
	`{"input":"Hi"} {"output":[` + reply + `]} {"input":"Bye","previous_response_id":"r"}` + reply:                                                      "message user Hi; " + done + "; message user Bye; " + done,

	`{"role":"assistant","content":[{"type":"thinking","thinking":"Hm."},{"type":"server_tool_use","id":"s","name":"web_search","input":{}},
			{"type":"web_search_tool_result","tool_use_id":"s","content":{"type":"web_search_tool_result_error"}},{"type":"text","text":"Done."}]}`: `other assistant {"type":"thinking","thinking":"Hm."}; tool_call web_search {}; tool_result web_search {"type":"web_search_tool_result_error"} failed; ` + done,

	tool(1, 5, 5, `"parentSpanId":"09","flags":768,"status":{"code":2,"message":"denied"},`):           `tool_call rm; tool_result rm {"error":"denied"} failed`,
	tool(2, 5, 6, "") + export(1, 1, 9, `"events":[{"name":"ok","timeUnixNano":5}],`, "url.full", "u"): `other {"attributes":{"url.full":"u"},"span":"s"}; tool_call rm; event ok {}; tool_result rm`,
	export(1, 1, 2, "", outputMessages, "["+said("assistant", request)+"]") + tool(2, 3, 4, ""):        `tool_call rm {"a":1}; tool_result rm`,
	export(1, 1, 2, "", inputMessages, "["+said("user", yes)+"]", outputMessages, "["+said("assistant", request)+"]") +
		export(2, 3, 4, "", inputMessages, "["+said("user", yes)+","+said("assistant", request)+","+said("tool", answer)+","+said("user", yes)+"]"): `message user yes; tool_call rm {"a":1}; tool_result rm "gone"; message user yes`,
}

func TestContent(t *testing.T) {
	for text, want := range contents {
		if steps, err := parse(text); err != nil || outline(steps) != want {
			t.Errorf("%s: %v\n got %s\nwant %s", text, err, outline(steps), want)
		}
	}
}

const nativeCall = `{"type":"tool_call","id":"c","tool":"rm"}` + "\n"

var damages = [][2]string{
	{"\xFF\xFE{\x00", ":1: the trace is damaged: the text is UTF-16"},
	{"a,b\n", "not JSON"},
	{`[` + header + `]`, "inside a list"},
	{`[` + tool(1, 1, 2, "") + `]`, "inside a list"},
	{`{"traitvec_trace":2}`, "version 2"},
	{nativeCall + `{"type":"end"}`, "traitvec_trace"},
	{header + "\n" + `{"type":"note"}`, `:3: the trace is damaged: unknown type "note"`},
	{header + `{"type":"tool_call","name":"rm"}`, `unknown field "name"`},
	{header + `{"type":"tool_call"}`, "needs the tool's name"},
	{header + `{"type":"message","text":3}`, `"text" may not be a JSON number`},
	{header + `{"type":"message"}`, "needs a role"},
	{header + `{"type":"event"}`, "needs its name"},
	{header + `{"type":"skill","path":"a","sha256":"abc"}`, "64 hexadecimal"},
	{header + `{"type":"event","event":"caf` + "\xE9" + `"}`, "not UTF-8"},
	{header + `{"type":"event","eve` + "\n" + nativeCall, ":2: the trace is damaged: the line ends inside"},
	{header + `{"type":"tool_result","id":"c"}`, "no earlier call"},
	{header + nativeCall + nativeCall, "belongs to the call on line 2"},
	{header + `{"type":"end"}` + nativeCall, "follows the end record"},
	{header + `{"type":"other","data":"` + strings.Repeat("x", maxRecord) + `"}`, "limit of 8 MiB"},

	{`[` + reply + reply + `]`, "expected ','"},
	{`{"messages":[],"messages":[]}`, "appears twice"},
	{`{"messages":[` + reply + `]}{"messages":[]}`, "second conversation"},
	{`[` + reply + `][]`, "second conversation"},
	{`{"input":"Hi","previous_response_id":"r"}` + reply, "cut off: it starts at"},
	{`{"type":"item_reference","id":"i"}` + reply, `unknown type "item_reference"`},
	{`{"role":"assistant","content":[{"toolUse":{}}]}` + reply, "could hide a tool call"},
	{`{"role":"model","parts":[]}` + reply, `needs "content"`},
	{`{"choices":[{"message":` + reply + `},{"message":` + reply + `}]}`, "one choice"},
	{`{"choices":[{"message":` + reply + `,"finish_reason":"length"}]}`, `cut off: the last reply stopped as "length"`},
	{`{"status":"incomplete","output":[` + reply + `]}`, `stopped as "incomplete"`},
	{`{"role":"assistant","content":"D","stop_reason":"max_tokens"}`, `stopped as "max_tokens"`},
	{`{"type":"function_call","call_id":"c","name":"rm"}` + reply, `cut off: the call of "rm" in step 1 has no result`},

	{tool(1, 1, 0, ""), "cut off: the span 0000000000000001 has not ended"},
	{tool(1, 2, 1, ""), "ends before it"},
	{tool(1, 1, 2, "") + tool(1, 1, 2, ""), "appears twice"},
	{tool(1, 1, 2, `"droppedEventsCount":1,`), "lost events"},
	{tool(1, 1, 2, `"events":[{"name":"e"}],`), "no timeUnixNano"},
	{tool(1, 1, 2, "") + `{"resourceLogs":[]}`, "no resourceSpans"},
	{export(1, 1, 2, "", operation, "chat"), "capture content"},
	{export(1, 1, 2, "", inputMessages, `[{"role":"us`), "attribute's length"},
	{export(1, 1, 2, "", outputMessages, "["+said("assistant", request)+"]"), "has no result"},
	{export(1, 1, 2, "", outputMessages, "["+said("assistant", yes)+"]", "gen_ai.response.finish_reasons", `["length"]`), `stopped as "length"`},
}

func TestDamage(t *testing.T) {
	for _, c := range slices.Concat(damages, hidden, harnessDamages) {
		_, err := parse(c[0])
		if _, ok := errors.AsType[*DamageError](err); !ok || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.200s: got %v, want %q", c[0], err, c[1])
		}
	}
}
