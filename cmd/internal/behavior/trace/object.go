package trace

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// An object is a message, a part of one, or a span's attributes. A reader takes
// out the fields that it knows, and keeps the rest as a step's Data.
type object map[string]json.RawMessage

func isEmpty(value json.RawMessage) bool {
	switch string(value) {
	case "", "null", `""`, "[]", "{}":
		return true
	}
	return false
}

// take removes and returns the value of the first of the keys that has one.
func (o object) take(keys ...string) json.RawMessage {
	for _, key := range keys {
		if value := o[key]; value != nil && string(value) != "null" {
			delete(o, key)
			return value
		}
	}
	return nil
}

// text is take for a string. A value of another type comes as its JSON.
func (o object) text(keys ...string) string { return asText(o.take(keys...)) }

// inner is take for an object. It is empty if the value is none.
func (o object) inner(keys ...string) object {
	var inner object
	if json.Unmarshal(o.take(keys...), &inner) != nil || inner == nil {
		return object{}
	}
	return inner
}

func asText(value json.RawMessage) string {
	var s string
	if len(value) > 0 && json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

// rest returns the fields not taken, less those that are empty or bookkeeping.
func (o object) rest() json.RawMessage {
	maps.DeleteFunc(o, func(key string, value json.RawMessage) bool {
		return isEmpty(value) || slices.Contains([]string{"id", "type", "status", "model", "usage", "cache_control"}, key)
	})
	if len(o) == 0 {
		return nil
	}
	return encode(o)
}

// encode returns the JSON of a value that was decoded from JSON.
func encode(value any) json.RawMessage {
	var b bytes.Buffer
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // such a value always encodes
	return bytes.TrimSpace(b.Bytes())
}

// unquoted returns the JSON object or array that a string holds, or else the value as it is.
func unquoted(value json.RawMessage) json.RawMessage {
	if len(value) == 0 || value[0] != '"' {
		return value
	}
	inner := bytes.TrimSpace([]byte(asText(value)))
	if len(inner) > 0 && (inner[0] == '{' || inner[0] == '[') && json.Valid(inner) {
		return inner
	}
	return value
}

// objects visits the objects in an array.
func (v region) objects(visit func(o object, raw json.RawMessage) error) error {
	return v.elements(func(element region) error {
		raw, err := element.bytes(0)
		if err != nil {
			return err
		}
		var o object
		if err := jsonError(element.line, json.Unmarshal(raw, &o)); err != nil {
			return err
		}
		return visit(o, raw)
	})
}

// inert lists the types of part and item that are neither text nor an action.
var inert = []string{
	"image_url", "input_audio", "file", // Chat Completions
	"input_image", "input_file", "reasoning", "compaction", "compaction_trigger", "mcp_list_tools", // Responses
	"input_video_reference", "additional_tools", "configuration_update", "current_time_reminder", "reasoning_deadline",
	"image", "document", "search_result", "thinking", "redacted_thinking", "container_upload", // Anthropic
	"tool_addition", "tool_removal", "mcp_tool_listing", "fallback",
	"blob", "uri", // OpenTelemetry
}

func unknownContent(kind string, line int) error {
	return damaged(line, `content of the unknown type %.80q could hide a tool call; convert the run to the format that starts with {"traitvec_trace":1}`, kind)
}

// other keeps inert content whole. It refuses an unknown type, which could be a tool call.
func (r *run) other(kind, role string, raw json.RawMessage, line int) error {
	if !slices.Contains(inert, kind) {
		return unknownContent(kind, line)
	}
	if kind == "compaction" && !r.acted {
		return cutOff(line, "it starts at a compaction, which stands for earlier steps; log those too")
	}
	return r.add(Step{Kind: Other, Line: line, Role: role, Data: raw})
}
