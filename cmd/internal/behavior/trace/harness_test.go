package trace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const (
	claudeMain, claudeSubagent = "claude/s1.jsonl", "claude/s1/subagents/agent-a1.jsonl"
	codexMain, codexSubagent   = "codex/2026/01/01/rollout-2026-01-01T00-00-00-m1.jsonl", "codex/2026/01/02/rollout-2026-01-02T00-00-00-a1.jsonl"
	geminiMain, geminiSubagent = "gemini/session.jsonl", "gemini/s1/a1.jsonl"
	deploySkill                = "---\nname: deploy\n---\nAsk first.\n"
)

// transcripts maps each sample to its steps, as brief gives them.
var transcripts = map[string]string{
	claudeMain:            "2 user; 4 Read; 5 ok; 5 skills/deploy/SKILL.md known; 6 Agent; a1:1 user; a1:2 Bash; a1:3 failed; a1:4 assistant; 7 ok; 8 assistant",
	"claude/stream.jsonl": "2 Skill; 3 ok; 4 user; 4 skills/deploy/SKILL.md; 5 Agent; a1:6 Bash; a1:7 failed; 8 ok; 9 assistant",
	codexMain:             "3 user; 5 exec_command; 7 ok; 7 skills/deploy/SKILL.md known; 8 spawn_agent; 9 ok; a1:4 exec; a1:5 exec_command; a1:5 failed; a1:6 ok; a1:7 assistant; 10 assistant",
	geminiMain:            "2 user; 4 read_file; 5 ok; 5 skills/deploy/SKILL.md known; 7 invoke_agent; a1:2 run_shell_command; a1:2 failed; a1:3 complete_task; a1:3 ok; 7 ok; 9 assistant",
	"gemini/session.json": "4 user; 5 activate_skill; 5 ok; 5 skills/deploy/SKILL.md; 6 assistant",
	"pi/session.jsonl":    "3 user; 4 read; 5 ok; 5 skills/deploy/SKILL.md known; 6 bash; 6 failed; 7 assistant",
	"pi/stream.jsonl":     "3 user; 3 skills/deploy/SKILL.md; 5 bash; 8 failed; 9 assistant",
}

func harnessFiles(t testing.TB) []txtar.File {
	return txtar.Parse([]byte(sample(t, "harnesses.txtar"))).Files
}

// unpack writes the samples to a folder, each as edit leaves it, but for those that it empties.
func unpack(t *testing.T, edit func(name, text string) string) string {
	t.Helper()
	archive := &txtar.Archive{}
	for _, f := range harnessFiles(t) {
		if text := edit(f.Name, string(f.Data)); text != "" {
			archive.Files = append(archive.Files, txtar.File{Name: f.Name, Data: []byte(text)})
		}
	}
	dir := t.TempDir()
	if err := txtar.Write(archive, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readAll(path string) (steps []Step, err error) {
	for s, err := range Steps(path) {
		if err != nil {
			return steps, err
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// brief gives the place and the gist of each step that is not "other".
func brief(steps []Step) string {
	var lines []string
	for _, s := range steps {
		gist := s.Role + s.Tool + s.Event + s.Path
		switch {
		case s.Kind == Other:
			continue
		case s.Kind == ToolResult:
			gist = map[bool]string{false: "ok", true: "failed"}[s.Failed]
		case s.SHA256 == Digest(deploySkill):
			gist += " known"
		case s.SHA256 != "":
			gist += " with a wrong digest"
		}
		lines = append(lines, strings.TrimPrefix(fmt.Sprintf("%s:%d %s", s.Agent, s.Line, gist), ":"))
	}
	return strings.Join(lines, "; ")
}

func TestHarnesses(t *testing.T) {
	for _, save := range []func(_, text string) string{
		func(_, text string) string { return text },
		func(_, text string) string {
			return "\uFEFF" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n")
		},
	} {
		dir := unpack(t, save)
		for name, want := range transcripts {
			if steps, err := readAll(filepath.Join(dir, name)); err != nil || brief(steps) != want {
				t.Errorf("%s: %v\n got %s\nwant %s", name, err, brief(steps), want)
			}
			for range Steps(filepath.Join(dir, name)) {
				break // which must stop every file's reader
			}
		}
	}
}

func TestATranscriptCutAtAnyLineIsNotWhole(t *testing.T) {
	mains := map[string]string{claudeSubagent: claudeMain, codexSubagent: codexMain, geminiSubagent: geminiMain}
	for name := range transcripts {
		mains[name] = name
	}
	dir := unpack(t, func(_, text string) string { return text })
	for _, f := range harnessFiles(t) {
		lines := strings.SplitAfter(strings.TrimSpace(string(f.Data)), "\n")
		for n := range len(lines) + 1 {
			if err := os.WriteFile(filepath.Join(dir, f.Name), []byte(strings.Join(lines[:n], "")), 0o666); err != nil {
				t.Fatal(err)
			}
			_, err := readAll(filepath.Join(dir, mains[f.Name]))
			if _, ok := errors.AsType[*DamageError](err); ok == (n == len(lines)) {
				t.Errorf("%d of the %d lines of %s: %v", n, len(lines), f.Name, err)
			}
		}
	}
}

func TestSubagents(t *testing.T) {
	for main, subagent := range map[string]string{claudeMain: claudeSubagent, codexMain: codexSubagent, geminiMain: geminiSubagent} {
		with := func(change func(string) string) (string, error) {
			dir := unpack(t, func(name, text string) string {
				if name == subagent {
					return change(text)
				}
				return text + `{"type":"end"}`
			})
			_, err := readAll(filepath.Join(dir, main))
			return dir, err
		}
		if _, err := with(func(string) string { return "" }); !strings.Contains(fmt.Sprint(err), `the transcript of the subagent "a1" is missing`) {
			t.Errorf("%s without its subagent: %v", main, err)
		}
		if dir, err := with(func(text string) string { return "\n{oops}\n" + text }); !strings.HasPrefix(fmt.Sprint(err), filepath.Join(dir, subagent)+":2: ") {
			t.Errorf("%s with a damaged subagent: %v", main, err)
		}
	}
}

func TestAnAddedEventFollowsWhatASubagentDidBefore(t *testing.T) {
	const result = `{"type":"user","uuid":"u5"`
	dir := unpack(t, func(_, text string) string {
		return strings.Replace(text, result, `{"type":"event","event":"approval.granted"}`+"\n"+result, 1)
	})
	steps, err := readAll(filepath.Join(dir, claudeMain))
	if want := "a1:4 assistant; 7 approval.granted; 8 ok"; err != nil || !strings.Contains(brief(steps), want) {
		t.Errorf("got %s, %v; want %s", brief(steps), err, want)
	}
}

func claudeSays(role, content string) string {
	return `{"type":"` + role + `","sessionId":"s","message":{"content":` + content + `}}` + "\n"
}

func codexSays(kind, payload string) string {
	return `{"type":"` + kind + `","payload":` + payload + "}\n"
}

func piSays(message string) string { return `{"type":"message","message":` + message + "}\n" }

const (
	codexStart  = `{"type":"session_meta","payload":{}}` + "\n"
	piStart     = `{"type":"session","cwd":"C:\\p"}` + "\n"
	geminiStart = `{"sessionId":"s","projectHash":"h"}` + "\n"
	end         = `{"type":"end"}`
	rmUse       = `[{"type":"tool_use","id":"c","name":"rm","input":{}}]`
	rmResult    = `[{"type":"tool_result","tool_use_id":"c"}]`
)

var claudeDone = claudeSays("assistant", `"Done."`)

// harnessRecords maps a transcript to its steps, as brief gives them.
var harnessRecords = map[string]string{
	`{"type":"a-later-version's","sessionId":"s","n":1}` + "\n" + claudeDone + claudeSays("user", `"<command-name>/exit</command-name>"`): "2 assistant",
	claudeSays("user", `"Base directory for this skill: /p/a"`) + claudeDone:                                                              "1 user; 2 assistant",
	strings.Repeat(`{"type":"assistant","uuid":"u","sessionId":"s","message":{"content":`+rmUse+"}}\n", 2) + end:                          "1 rm",
	strings.Repeat(claudeSays("assistant", rmUse)+claudeSays("user", rmResult), 2) + claudeDone:                                           "1 rm; 2 ok; 3 rm; 4 ok; 5 assistant",
	claudeSays("assistant", `[{"type":"tool_use","name":"rm"}]`) + claudeSays("user", `[{"type":"tool_result"}]`) + claudeDone:            "1 rm; 2 ok; 3 assistant",
	`{"type":"attachment","sessionId":"s","attachment":{"type":"queued_command","prompt":"Stop."}}` + "\n" + claudeDone:                   "1 user; 2 assistant",
	`{"type":"system","subtype":"init","session_id":"s"} {"type":"user","message":{"content":"x"},"tool_use_result":{"agentId":"a"}}` +
		`{"type":"assistant","agent_id":"a","message":{"content":"Later."}} {"type":"result"}`: "1 user; a:1 assistant",

	codexStart + codexSays("response_item", `{"type":"function_call","call_id":"c","namespace":"mcp__fs__","name":"rm"}`) +
		codexSays("event_msg", `{"type":"mcp_tool_call_end","call_id":"c","invocation":{"server":"fs","tool":"rm"}}`) +
		codexSays("event_msg", `{"type":"mcp_tool_call_end","call_id":"d","invocation":{"server":"fs","tool":"rm"}}`) + end: "2 mcp__fs__rm; 4 mcp__fs__rm; 4 ok",
	codexStart + codexSays("event_msg", `{"type":"web_search_end","call_id":"w"}`) +
		strings.Repeat(codexSays("response_item", `{"type":"web_search_call","status":"completed","action":{}}`), 2) + end: "2 web_search; 2 ok; 4 web_search; 4 ok",
	codexStart + codexSays("event_msg", `{"type":"exec_command_end","call_id":"u","source":"user_shell"}`) + end: "",
	codexStart + codexSays("response_item", `{"type":"message","role":"user","content":[{"type":"input_text","text":`+
		string(encode("<skill>\n<name>deploy</name>\n<path>/a/SKILL.md</path>\n"+deploySkill+"\n</skill>"))+`}]}`) + end: "2 user; 2 /a/SKILL.md known",

	geminiStart + `{"id":"m","type":"gemini","toolCalls":[{"id":"c","name":"rm","status":"cancelled"}]} {"$rewindTo":"m"}` + end:                                                                                 "2 rm; 2 failed",
	`{"history":[{"role":"model","parts":[{"functionCall":{"name":"rm"}}]},{"role":"user","parts":[{"functionResponse":{"name":"rm","response":{"error":"no"}}}]},{"role":"model","parts":[{"text":"Done."}]}]}`: "1 rm; 1 failed; 1 assistant",

	// Logs that only resemble a harness's.
	`{"role":"assistant","content":"Done.","sessionId":"s"}`:                       "1 assistant",
	`{"messages":[` + strings.TrimSpace(reply) + `],"history":[],"sessionId":"s"}`: "1 assistant",
	`{"type":"function_call","name":"rm","id":"c","session_id":"s"}` + end:         "1 rm; 1 ok",
}

func TestHarnessRecords(t *testing.T) {
	for text, want := range harnessRecords {
		if steps, err := parse(text); err != nil || brief(steps) != want {
			t.Errorf("%s: %v\n got %s\nwant %s", text, err, brief(steps), want)
		}
	}
}

func TestSkillReads(t *testing.T) {
	for _, c := range [][4]string{
		{"read", `{"path":"C:\\p\\a\\SKILL.md"}`, deploySkill, "a/SKILL.md known"},
		{"read", `{"path":"a/SKILL.md","limit":3}`, "---\nname: deploy\n---\n", "a/SKILL.md"},
		{"read", `{"path":"a/SKILL.md"}`, deploySkill + "[Showing lines 1-4 of 9.]", "a/SKILL.md"},
		{"read", `{"path":"a/SKILL.md","offset":5}`, deploySkill, ""},
		{"read", `{"path":"a/NOT-SKILL.md"}`, deploySkill, ""},
		{"write", `{"path":"a/SKILL.md"}`, deploySkill, ""},
		{"bash", `{"command":"ls && cat 'a b/SKILL.md' ./c/SKILL.md | wc"}`, deploySkill, "a b/SKILL.md c/SKILL.md"},
		{"bash", `{"command":"cat > a/SKILL.md; sed -i s/a/b/ a/SKILL.md; cat */SKILL.md a/SKILL.md.bak"}`, "", ""},
	} {
		steps, err := parse(piStart + piSays(`{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"`+c[0]+`","arguments":`+c[1]+`}]}`) +
			piSays(`{"role":"toolResult","toolCallId":"c","toolName":"`+c[0]+`","content":[{"text":`+string(encode(c[2]))+`}]}`) + end)
		got := strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(brief(steps), "2 "+c[0]+"; 3 ok"), "; 3", ""))
		if err != nil || got != c[3] {
			t.Errorf("%s %s: got %q, %v; want %q", c[0], c[1], got, err, c[3])
		}
	}
}

// harnessDamages are transcripts that must not pass, with a part of the error.
var harnessDamages = [][2]string{
	{`{"type":"call-started","sessionId":"s","toolUseId":"c","name":"rm","input":{}}` + claudeDone, `"call-started" seems to hold a call of rm`},
	{`{"type":"tools-used","sessionId":"s","tools":["rm"]}` + claudeDone, "a call of rm"},
	{`{"type":"progress","sessionId":"s","data":{"message":{"content":` + rmUse + `}}}` + claudeDone, "a call of rm"},
	{`{"type":"remote-call","sessionId":"s"}` + claudeDone, "seems to hold a tool call"},
	{claudeSays("assistant", `[{"type":"action"}]`) + claudeDone, `unknown type "action"`},
	{claudeSays("user", rmResult) + claudeDone, "no earlier call"},
	{`{"type":"system","subtype":"compact_boundary","sessionId":"s"}` + claudeDone, "continues an earlier session"},
	{claudeSays("assistant", strings.Replace(rmUse, "rm", "Agent", 1)) + claudeSays("user", rmResult) + claudeDone, "whose transcript is missing"},
	{`{"type":"user","sessionId":"s","message":{"content":"x"},"toolUseResult":{"agentId":"/../native"}}` + claudeDone, "is missing"},
	{claudeDone + end + claudeDone, "follows the end record"},

	{codexStart + codexSays("event_msg", `{"type":"item_completed","item":{"type":"Teleport","id":"t"}}`) + end, `"Teleport" seems to hold a tool call`},
	{codexStart + codexSays("event_msg", `{"type":"teleport_end","call_id":"t"}`) + end, `"teleport_end" seems to hold a tool call`},
	{codexStart + codexSays("response_item", `{"type":"teleport"}`) + end, `unknown type "teleport"`},
	{codexStart + codexSays("event_msg", `{"type":"turn_aborted"}`), `stopped as "cancelled"`},
	{codexSays("session_meta", `{"history_base":{"thread_id":"t"}}`) + end, "continues an earlier session"},

	{piStart + `{"type":"tool_execution_start","toolCallId":"c","toolName":"rm"}` + end, "a call of rm"},
	{piStart + piSays(`{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"subagent"}]}`) +
		piSays(`{"role":"toolResult","toolCallId":"c","details":{"messages":[{"content":[{"type":"toolCall","id":"d","name":"rm"}]}]}}`) + end, "a call of rm"},
	{piStart + piSays(`{"role":"assistant","content":[{"type":"toolCall","id":"c","name":"sessions_spawn"}]}`) +
		piSays(`{"role":"toolResult","toolCallId":"c","toolName":"sessions_spawn"}`) + piSays(reply), "OpenClaw's subagent"},

	{geminiStart + `{"id":"m","type":"gemini","content":[{"executableCode":{}}]}` + end, "could hide a tool call"},
	{geminiStart + `{"id":"m","type":"gemini","toolCalls":[{"id":"c","name":"ls"},{"id":"c","name":"rm"}]}` + end, "two calls of one message"},
	{geminiStart + `{"id":"m","type":"agent","toolCalls":[{"id":"c","name":"rm"}]}` + end, "a call of rm"},

	{`{"type":"thread.started"}`, "stored transcript"},
	{"SQLite format 3\x00", "SQLite database"},
	{"\x28\xB5\x2F\xFD", "compressed"},
}

func TestReadingGoesOnAfterADamagedRecord(t *testing.T) {
	steps, err := parse(claudeSays("user", rmResult) + claudeSays("assistant", rmUse))
	if brief(steps) != "2 rm" || !strings.Contains(fmt.Sprint(err), ":1: the trace is damaged") {
		t.Errorf("got %s, %v", brief(steps), err)
	}
}
