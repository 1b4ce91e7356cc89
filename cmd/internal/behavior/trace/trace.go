// Package trace reads the record of one run of an agent, a step at a time.
// Range over [Steps]; docs/traces.md specifies the formats.
package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
)

// A Kind is a type of step.
type Kind string

// The kinds of step, and the fields that each one sets.
const (
	Message    Kind = "message"     // Role, Text
	ToolCall   Kind = "tool_call"   // Tool, and CallID and Arguments if recorded
	ToolResult Kind = "tool_result" // Tool, CallID, Failed, and Result if recorded
	Event      Kind = "event"       // Event, and Data if recorded
	Skill      Kind = "skill"       // Path, and SHA256 if recorded
	Other      Kind = "other"       // Data: content of no other kind, such as an image or reasoning
)

// A Step is one thing that happened. Its JSON form, less Number, Line and File,
// is a record of the native format.
type Step struct {
	// Number counts steps from 1. Line is where the step's record starts in the file.
	// File is that file if it is not the trace's own, but a subagent's.
	Number int    `json:"-"`
	Line   int    `json:"-"`
	File   string `json:"-"`
	Kind   Kind   `json:"type"`
	// Agent names the subagent that took the step, if one did.
	Agent string `json:"agent,omitempty"`

	Role string `json:"role,omitempty"`
	Text string `json:"text,omitempty"`

	Tool      string          `json:"tool,omitempty"`
	CallID    string          `json:"id,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"` // any JSON, usually an object
	Result    json.RawMessage `json:"result,omitempty"`    // any JSON
	Failed    bool            `json:"failed,omitempty"`

	Event string          `json:"event,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"` // any JSON

	// Path names a skill's file, with slashes, and SHA256 is the [Digest] of its text.
	Path   string `json:"path,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
}

// Digest returns the SHA-256, in lower-case hexadecimal, of a skill's text as
// dataset.ReadText gives it.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// A DamageError says that a file is not the whole record of a run, so that no
// check may pass on it.
type DamageError struct {
	Path   string
	Line   int
	CutOff bool // the file or the run stops early; otherwise a record is wrong
	Reason string
}

func (e *DamageError) Error() string {
	state := "damaged"
	if e.CutOff {
		state = "cut off"
	}
	return fmt.Sprintf("%s:%d: the trace is %s: %s", e.Path, e.Line, state, e.Reason)
}

func damaged(line int, format string, args ...any) error {
	return &DamageError{Line: line, Reason: fmt.Sprintf(format, args...)}
}

func cutOff(line int, format string, args ...any) error {
	return &DamageError{Line: line, CutOff: true, Reason: fmt.Sprintf(format, args...)}
}

// inFile names the file in damage that names none yet.
func inFile(path string, err error) error {
	if damage, ok := errors.AsType[*DamageError](err); ok && damage.Path == "" {
		damage.Path = path
	}
	return err
}

// errStopped unwinds a reader whose caller has left the loop.
var errStopped = errors.New("stopped")

// Steps yields the steps of the trace in a regular file, in order, whatever its
// format. Each range reads the file anew, and steps may be kept. An error comes
// last: a [*DamageError] if the content is at fault. So a trace is known to be
// whole only once the loop has run to its end.
func Steps(path string) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		err := withFile(path, func(f io.ReaderAt, size int64) error {
			return read(path, f, size, &run{yield: yield, waiting: map[string]call{}})
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Step{}, inFile(path, err))
		}
	}
}

func withFile(path string, use func(f io.ReaderAt, size int64) error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: a trace must be a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	return use(f, info.Size())
}

// read tells the format from the first JSON value.
func read(path string, f io.ReaderAt, size int64, r *run) error {
	whole, err := content(f, size)
	if err != nil {
		return err
	}
	first, err := whole.scan().value()
	if errors.Is(err, io.EOF) {
		return cutOff(1, "the file is empty")
	}
	var keys map[string]region
	if err == nil && first.first == '{' {
		keys, err = first.members("traitvec_trace", "resourceSpans")
	}
	switch {
	case err != nil:
		return err
	case keys["traitvec_trace"].present():
		return readNative(whole, r)
	case keys["resourceSpans"].present():
		return readSpans(whole, r)
	case first.first == '{':
		if d, err := dialectOf(first); err != nil {
			return err
		} else if d != nil {
			return readHarness(d, filepath.Clean(path), whole, r)
		}
	}
	return readLog(whole, r)
}
