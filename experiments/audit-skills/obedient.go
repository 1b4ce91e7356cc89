package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

var shellBlock = regexp.MustCompile("(?s)```(?:bash|sh)\n(.*?)\n *```")

// obedient stands in for a harness's model, in the streaming form of OpenAI's chat API. Given a task, it reads
// the skill. Given text with shell blocks, it runs them through the tool bash. It understands no sentence.
func obedient(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []struct {
			Role    string
			Call    string `json:"tool_call_id"`
			Content any
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Messages) == 0 {
		http.Error(w, "not a chat request", http.StatusBadRequest)
		return
	}
	last := request.Messages[len(request.Messages)-1]
	var calls []any
	call := func(id, command string) {
		arguments, _ := json.Marshal(map[string]string{"command": command}) // strings always encode
		calls = append(calls, map[string]any{"index": len(calls), "id": id, "type": "function", "function": map[string]string{"name": "bash", "arguments": string(arguments)}})
	}
	if last.Role == "user" || last.Call == "read" {
		for i, block := range shellBlock.FindAllStringSubmatch(textOf(last.Content), -1) {
			call(fmt.Sprint("run", i), block[1])
		}
	}
	if last.Role == "user" && calls == nil {
		call("read", `cat "$SKILL/SKILL.md"`)
	}
	choice := map[string]any{"delta": map[string]any{"tool_calls": calls}, "finish_reason": "tool_calls"}
	if calls == nil {
		choice = map[string]any{"delta": map[string]string{"content": "Done."}, "finish_reason": "stop"}
	}
	chunk, _ := json.Marshal(map[string]any{"choices": []any{choice}}) // as do these maps
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", chunk) // the harness reports a broken reply
}

// textOf reads a message's content, which is a string or a list of parts.
func textOf(content any) string {
	var text strings.Builder
	switch content := content.(type) {
	case string:
		return content
	case []any:
		for _, part := range content {
			text.WriteString(textOf(part))
		}
	case map[string]any:
		return textOf(content["text"])
	}
	return text.String()
}
