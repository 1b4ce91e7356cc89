package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/behavior/unique"
)

// A mention is what looks like a tool call, in a field that no reader knows.
// Frameworks often record a call twice, so it is harmless if that call was read.
type mention struct {
	tool, id string // either may be unknown
	field    string
	line     int
	file     string // a subagent's
}

func (m mention) damage() error {
	what := "a tool call"
	if m.tool != "" {
		what = "a call of " + m.tool
	}
	return inFile(m.file, damaged(m.line, `%.80q seems to hold %.100s, in a form that is not read; convert the run to the format that starts with {"traitvec_trace":1}`, m.field, what))
}

// Keys and types are compared in lower case, without their separators.
var (
	separators = strings.NewReplacer("_", "", "-", "", ".", "", " ", "")
	callKey    = regexp.MustCompile(`((tool|function|mcp)s?(call|use|invocation|execution|request)s?|(executed|used|called)tools|tools(used|called)|intermediatesteps)$`)
	callType   = regexp.MustCompile(`^(dynamic)?tool$|(call|tooluse|toolinvocation)$`)
	// definitions are the keys of what a model may call or must write, and of counts.
	definitions = []string{"tools", "functions", "toolchoice", "properties", "schema", "usage"}
)

func bare(key string) string { return separators.Replace(strings.ToLower(key)) }

// mentionsIn looks through a field whose value is JSON, or a string of JSON.
func mentionsIn(field string, value json.RawMessage, line int) ([]mention, error) {
	if value = unquoted(value); isEmpty(value) {
		return nil, nil
	}
	if err := unique.Keys(value, 0); err != nil {
		return nil, damaged(line, "%v", err)
	}
	var decoded any
	in := json.NewDecoder(bytes.NewReader(value))
	in.UseNumber()
	if err := in.Decode(&decoded); err != nil {
		return nil, jsonError(line, err)
	}
	found := mentions(nil, field, decoded)
	for i := range found {
		found[i].field, found[i].line = field, line
	}
	return found, nil
}

// mentions appends the calls in the value of a key.
func mentions(found []mention, key string, value any) []mention {
	if key = bare(key); slices.Contains(definitions, key) {
		return found
	}
	return mentionsAmong(found, value, callKey.MatchString(key))
}

// mentionsAmong is told whether the value lies under a call's key.
func mentionsAmong(found []mention, value any, keyed bool) []mention {
	switch value := value.(type) {
	case string:
		if keyed && !slices.Contains([]string{"", "[]", "{}", "null", "auto", "none"}, value) {
			found = append(found, mention{tool: value})
		}
	case []any:
		for _, element := range value {
			if text, ok := element.(string); ok && strings.HasPrefix(text, "{") {
				_ = json.Unmarshal([]byte(text), &element) // or else it stays text
			}
			found = mentionsAmong(found, element, keyed)
		}
	case map[string]any:
		m, isCall := asCall(value, keyed)
		if isCall && m.tool != "" {
			return append(found, m)
		}
		before := len(found)
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			found = mentions(found, inner, value[inner])
		}
		if isCall && len(found) == before {
			found = append(found, m)
		}
	}
	return found
}

// asCall reports whether an object is a call, by its key, its type or its fields.
func asCall(fields map[string]any, keyed bool) (m mention, isCall bool) {
	text := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if s, ok := fields[name].(string); ok {
			text[bare(name)] = s
		}
	}
	function, _ := fields["function"].(map[string]any)
	inner, _ := function["name"].(string)
	m.tool = cmp.Or(text["toolname"], text["name"], text["tool"], inner)
	m.id = cmp.Or(text["toolcallid"], text["callid"], text["tooluseid"], text["id"])
	isCall = len(fields) > 0 && keyed || text["toolname"] != "" || callType.MatchString(bare(text["type"]))
	if name, ok := strings.CutPrefix(text["type"], "tool-"); ok && !isCall { // Vercel's parts
		m.tool, isCall = name, true
	}
	return m, isCall
}

// calls counts those that were read, so that mentions can be set against them.
type calls map[key]int

func (c calls) add(tool, id string) {
	c[keyOf(tool)]++
	c[keyOf(tool, id)]++
}

// cover returns an error for the first mention of a call that was not read. A
// call that was recorded without an id stands for one id.
func (c calls) cover(found []mention) error {
	for _, m := range found {
		exact, unnamed := keyOf(m.tool, m.id), keyOf(m.tool, "")
		switch {
		case c[exact] > 0, m.id == "" && c[keyOf(m.tool)] > 0:
		case c[unnamed] > 0:
			c[unnamed]--
			c[exact]++
		default:
			return m.damage()
		}
	}
	return nil
}

// coverRest is cover for the fields of an object that no reader took.
func (c calls) coverRest(o object, line int) error {
	found, err := mentionsBeside(o, line)
	return cmp.Or(err, c.cover(found))
}

// mentionsBeside looks through the fields of an object that no reader took.
func mentionsBeside(o object, line int) (all []mention, err error) {
	for _, field := range slices.Sorted(maps.Keys(o)) {
		if first := o[field][0]; first == '"' && !callKey.MatchString(bare(field)) {
			continue // text, even if it spells JSON
		}
		found, err := mentionsIn(field, o[field], line)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
