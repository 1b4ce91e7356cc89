package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A session turns one file of a harness into entries. It does what the dialects share.
type session struct {
	*family
	items
	file  string // a subagent's, or "" for the agent's own
	agent string // the subagent that acts
	yield func(entry) bool

	// Of the record that is being read:
	line     int
	time     time.Time
	identity string // tells its copies from other records, or is ""
	count    int    // of its steps so far
	shown    string // the text of the file that its result shows, if that is exact

	events  []Step // the user's own, which wait for the next record that has a time
	unnamed []string
	reads   map[string]skillRead // by the call's id
	acted   bool
	replied bool // whether the file may end here
	// The dialect's own, which may be nil. watch sees each step, and returns any skill that it loads.
	watch  func(Step) []Step
	finish func() error
}

// agentFile matches what stands around a subagent's id in the name of its file.
var agentFile = regexp.MustCompile(`^agent-|^rollout-[\dT-]{20}|\.jsonl$`)

func newSession(f *family, file string, yield func(entry) bool) *session {
	s := &session{family: f, file: file, yield: yield, reads: map[string]skillRead{}}
	s.sink = s
	if file != "" {
		s.agent = agentFile.ReplaceAllString(filepath.Base(file), "")
	}
	return s
}

func (s *session) read(whole region) error {
	record := s.dialect(s)
	s.line = 1
	err := whole.scan().each(func(v region) error {
		err := s.record(v, record)
		if _, ok := errors.AsType[*DamageError](err); !ok {
			return err
		}
		s.note(s.file, err)
		return nil
	})
	if err = cmp.Or(err, s.flush()); err != nil {
		return err
	}
	switch {
	case slices.Contains(unfinished, s.stop):
		s.stopsEarly("the last reply stopped as %q", s.stop)
	case !s.replied:
		s.stopsEarly("it does not end with the assistant's reply")
	}
	if s.finish == nil {
		return nil
	}
	return s.finish()
}

func (s *session) stopsEarly(format string, args ...any) {
	reason := fmt.Sprintf(format, args...)
	s.unfinished = cmp.Or(s.unfinished, inFile(s.file, cutOff(s.line, `%s; to test it as it is, add {"type":"end"} to %s`, reason, filepath.Base(s.path))))
}

func (s *session) record(v region, read func(region) error) error {
	if s.ended && s.file == "" {
		return afterEnd(v.line)
	}
	m, err := v.members("type", "timestamp")
	if err != nil {
		return err
	}
	s.line, s.identity, s.count, s.shown = v.line, "", 0, ""
	if kind := m["type"].text(); s.file == "" && (kind == "event" || kind == "skill" || kind == "end") {
		step, err := nativeStep(v)
		if s.ended = kind == "end"; err == nil && !s.ended {
			s.events = append(s.events, step)
		}
		if err == nil && len(s.events) > maxWaiting {
			return s.flush()
		}
		return err
	}
	s.at(m["timestamp"].text())
	return read(v)
}

// at moves the clock on. A record with no time has that of the one before.
func (s *session) at(timestamp string) {
	if t, err := time.Parse(time.RFC3339Nano, timestamp); err == nil && t.After(s.time) {
		s.time = t
	}
}

// flush gives the user's events the time of the step after them, so that an
// approval is not taken to precede what a subagent did in between.
func (s *session) flush() error {
	for ; len(s.events) > 0; s.events = s.events[1:] {
		if !s.yield(entry{Step: s.events[0], time: s.time}) {
			return errStopped
		}
	}
	return nil
}

func (s *session) emit(step Step) error {
	if err := s.flush(); err != nil {
		return err
	}
	step.Line, step.File, step.Agent = s.line, s.file, s.agent
	e := entry{Step: step, time: s.time}
	if s.count++; s.identity != "" {
		e.identity = keyOf(s.identity, strconv.Itoa(s.count))
	}
	if !s.yield(e) {
		return errStopped
	}
	return nil
}

// add emits a step, and after it any skill that it shows to be in use.
func (s *session) add(step Step) error {
	var skills []Step
	switch step.Kind {
	case Message:
		if step.Role == "assistant" || step.Role == "user" {
			s.replied = step.Role == "assistant"
			s.acted = s.acted || s.replied
		}
	case ToolCall:
		s.noteCall(step.Tool, step.CallID)
		if step.CallID == "" { // such calls are answered in order
			step.CallID = fmt.Sprintf("%s:%d:%d", s.agent, s.line, s.count)
			s.unnamed = append(s.unnamed, step.CallID)
		}
		if read, ok := skillReadBy(step); ok {
			s.reads[step.CallID] = read
		}
		s.acted, s.replied = true, false
	case ToolResult:
		if step.CallID == "" && len(s.unnamed) > 0 {
			step.CallID, s.unnamed = s.unnamed[0], s.unnamed[1:]
		}
		if !step.Failed {
			skills = s.skillsOf(s.reads[step.CallID], s.shown)
		}
		delete(s.reads, step.CallID)
	}
	if s.watch != nil {
		skills = append(skills, s.watch(step)...)
	}
	for _, step := range append([]Step{step}, skills...) {
		if err := s.emit(step); err != nil {
			return err
		}
	}
	return nil
}

// noteCall lets a call cover its signs, which may lack its server's prefix or its name.
func (s *session) noteCall(tool, id string) {
	s.called.add(tool, id)
	if at := strings.LastIndex(tool, "__"); at > 0 {
		s.called.add(tool[at+2:], id)
	}
	if id != "" {
		s.called[keyOf("", id)]++
	}
}

func (s *session) other(kind, role string, raw json.RawMessage, line int) error {
	if !slices.Contains(inert, kind) && !slices.Contains([]string{"encrypted_content", "context_compaction", "ghost_snapshot", "tool_reference"}, kind) {
		return unknownContent(kind, line)
	}
	return s.add(Step{Kind: Other, Role: role, Data: raw})
}

// aside reads a record that holds no message. Harnesses add such types often,
// so an unknown one is damage only if it has signs of a call that is not read.
func (s *session) aside(kind string, o object) error {
	if !isEmpty(o["name"]) && (o["input"] != nil || o["arguments"] != nil || o["args"] != nil) {
		s.expect(mention{tool: o.text("name"), id: callID(o), field: kind})
		return s.passOver(kind)
	}
	o["type"] = encode(kind)
	return cmp.Or(s.search(kind, encode(o)), s.passOver(kind))
}

// passOver gives a record a step that only names its type.
func (s *session) passOver(kind string) error {
	return s.add(Step{Kind: Other, Data: encode(map[string]string{"record": kind})})
}

func callID(o object) string {
	return o.text("call_id", "tool_use_id", "toolUseId", "toolCallId", "id")
}

// bareCall reads a call or result that stands outside any message, and reports whether the record is one.
func (s *session) bareCall(kind string, o object) (bool, error) {
	switch kind {
	case "tool_use", "tool_call":
		function := o.inner("function")
		return true, s.add(Step{Kind: ToolCall, Tool: cmp.Or(o.text("name"), function.text("name")), CallID: callID(o), Arguments: unquoted(o.take("input", "arguments"))})
	case "tool_result":
		return true, s.add(Step{Kind: ToolResult, CallID: callID(o), Result: o.take("output", "result", "content"), Failed: o.text("is_error") == "true"})
	}
	return false, nil
}

// search looks for signs of calls in a value that is not read.
func (s *session) search(field string, value json.RawMessage) error {
	found, err := mentionsIn(field, value, s.line)
	for _, m := range found {
		s.expect(m)
	}
	return err
}

// searchRest is search for the fields of an object that no reader took.
func (s *session) searchRest(o object) error {
	found, err := mentionsBeside(o, s.line)
	for _, m := range found {
		s.expect(m)
	}
	return err
}

// expect requires that a call be read by the run's end.
func (s *session) expect(m mention) {
	m.line, m.file = s.line, s.file
	switch {
	case s.called[keyOf(m.tool, m.id)] > 0:
	case len(s.mentioned) == maxWaiting || max(len(m.tool), len(m.id), len(m.field)) > maxName:
		s.note(s.file, m.damage())
	default:
		s.mentioned = append(s.mentioned, m)
	}
}

// startsLate refuses a file whose first steps only a summary stands for.
func (s *session) startsLate() error {
	if s.acted || s.file != "" {
		return nil
	}
	return cutOff(s.line, "it continues an earlier session, whose steps it lacks; put that session's lines before these")
}

// safeID matches an id that can be a part of a file's name and leads to no other folder.
var safeID = regexp.MustCompile(`^[\w-]+$`)

// adoptAll adopts the files below a folder whose names match a pattern.
func (s *session) adoptAll(dir, pattern string) error {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrPermission):
		return err
	case info == nil || !info.IsDir():
		return nil
	}
	return fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		if matches, _ := filepath.Match(pattern, e.Name()); matches {
			s.adopt(filepath.Join(dir, path))
		}
		return nil
	})
}

// missing is the error for a subagent whose transcript is not where its harness puts it.
func (s *session) missing(id, where string) error {
	return cutOff(s.line, "the transcript of the subagent %.80q is missing; keep it %s", id, where)
}
