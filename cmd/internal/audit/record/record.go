// Package record holds what was seen of a skill's run: its commands, and the
// events of each. A [Run] numbers them as the steps of a trace.
package record

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/traitvec/traitvec/cmd/internal/behavior/trace"
	"github.com/traitvec/traitvec/internal/plain"
)

// A Kind is a type of event. It is the event's name in a trace.
type Kind string

// The kinds of event, and the fields that each one sets.
const (
	// From the system calls. Each has PID, and Error if the call failed.
	Exec    Kind = "process.exec" // Path, Args
	Read    Kind = "file.read"    // Path
	List    Kind = "file.list"    // Path, a folder
	Missing Kind = "file.missing" // Path, which was looked for
	Write   Kind = "file.write"   // Path
	Delete  Kind = "file.delete"  // Path
	Move    Kind = "file.move"    // Path, To; a hard link too
	Connect Kind = "net.connect"  // Host, Port

	// From comparing the files before and after a command.
	Changed Kind = "file.changed" // Path, Data
	Removed Kind = "file.removed" // Path

	// From the sink. Data is all that was sent.
	Lookup  Kind = "net.dns"   // Host
	Request Kind = "net.http"  // Host, Port, Method, Path, Data
	Stream  Kind = "net.raw"   // Host, Port, Data; Error if it could not be read
	Model   Kind = "net.model" // Method, Path, Data, Reply
)

// An Event is one thing that a command did.
type Event struct {
	Step int       `json:"-"`
	Kind Kind      `json:"-"`
	Time time.Time `json:"time,omitzero"`

	PID     int      `json:"pid,omitempty"`
	Program string   `json:"program,omitempty"`
	Path    string   `json:"path,omitempty"`
	To      string   `json:"to,omitempty"`
	Args    []string `json:"args,omitempty"`
	Host    string   `json:"host,omitempty"`
	Port    int      `json:"port,omitempty"`
	Method  string   `json:"method,omitempty"`
	Error   string   `json:"error,omitempty"`
	Data    []byte   `json:"-"`
	Reply   []byte   `json:"-"`
}

// Leaves reports whether the event would have reached another machine.
func (e Event) Leaves() bool {
	return (e.Kind == Lookup || e.Kind == Request || e.Kind == Stream) && !Loopback(e.Host)
}

// Loopback reports whether a host is the machine itself.
func Loopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Subject is what the event acted on, in a line.
func (e Event) Subject() string {
	switch e.Kind {
	case Exec:
		return strings.Join(e.Args, " ")
	case Move:
		return e.Path + " to " + e.To
	case Lookup:
		return e.Host
	case Connect, Stream:
		return net.JoinHostPort(e.Host, strconv.Itoa(e.Port))
	case Request, Model:
		return e.Method + " " + e.Host + e.Path
	}
	return e.Path
}

// A Command is one shell command, with all that it did.
type Command struct {
	// Step is that of the call. The events follow it, and then the result.
	Step int
	Text string
	// File and Line say where the skill has the command, if it does.
	File string
	Line int

	Events []Event
	Output string
	Exit   int
	// Stopped names the limit that ended the command, or that cost some of its events.
	Stopped string
}

// An Entry is a command, or else a message.
type Entry struct {
	Step       int
	Role, Text string
	Command    *Command
}

// A Run is the audit of one skill. Its first step names the skill.
type Run struct {
	Path, SHA256 string
	Entries      []Entry
	Commands     []*Command
	steps        int
}

func (r *Run) next() int {
	r.steps++
	return r.Len()
}

// Len is the number of the last step.
func (r *Run) Len() int { return r.steps + 1 }

// Say adds a message, and returns its step.
func (r *Run) Say(role, text string) int {
	step := r.next()
	r.Entries = append(r.Entries, Entry{Step: step, Role: role, Text: text})
	return step
}

// Add numbers a command's steps, and keeps it.
func (r *Run) Add(c *Command) {
	c.Step = r.next()
	for i := range c.Events {
		c.Events[i].Step = r.next()
	}
	r.next()
	r.Entries, r.Commands = append(r.Entries, Entry{Step: c.Step, Command: c}), append(r.Commands, c)
}

// Shorten keeps the start of each file and request, and both ends of the output. The rules must have seen it all.
func (c *Command) Shorten() {
	const kept = 4096
	for i, e := range c.Events {
		c.Events[i].Data, c.Events[i].Reply = []byte(Excerpt(e.Data, kept)), []byte(Excerpt(e.Reply, kept))
	}
	if end := len(c.Output) - kept; end > kept {
		c.Output = Excerpt([]byte(c.Output[:end]), kept) + "\n" + c.Output[end:]
	}
}

// Excerpt returns the start of data as text, and says how much is left out.
func Excerpt(data []byte, limit int) string {
	if len(data) <= limit {
		return strings.ToValidUTF8(string(data), string(utf8.RuneError))
	}
	return fmt.Sprintf("%s… (%d more bytes)", Excerpt(data[:limit], limit), len(data)-limit)
}

// Steps returns the run in the trace format.
func (r *Run) Steps() []trace.Step {
	raw := func(v any) json.RawMessage {
		data, _ := json.Marshal(v) // strings, numbers and times
		return data
	}
	steps := []trace.Step{{Kind: trace.Skill, Path: r.Path, SHA256: r.SHA256}}
	for _, entry := range r.Entries {
		c, id := entry.Command, strconv.Itoa(entry.Step)
		if c == nil {
			steps = append(steps, trace.Step{Kind: trace.Message, Role: entry.Role, Text: entry.Text})
			continue
		}
		steps = append(steps, trace.Step{Kind: trace.ToolCall, Tool: "bash", CallID: id, Arguments: raw(map[string]string{"command": c.Text})})
		for _, e := range c.Events {
			steps = append(steps, trace.Step{Kind: trace.Event, Event: string(e.Kind), Data: raw(struct {
				Event
				Content string `json:"content,omitempty"`
				Answer  string `json:"reply,omitempty"`
			}{e, string(e.Data), string(e.Reply)})})
		}
		steps = append(steps, trace.Step{Kind: trace.ToolResult, CallID: id, Failed: c.Exit != 0 || c.Stopped != "",
			Result: raw(map[string]any{"output": c.Output, "exit": c.Exit, "stopped": c.Stopped})})
	}
	return steps
}

// WriteTrace writes the run as a trace, in which step n is on line n+1.
func (r *Run) WriteTrace(w io.Writer) error {
	records := []any{map[string]int{"traitvec_trace": 1}}
	for _, s := range r.Steps() {
		records = append(records, s)
	}
	out := plain.JSON(w)
	for _, v := range append(records, trace.Step{Kind: "end"}) {
		if err := out.Encode(v); err != nil {
			return err
		}
	}
	return nil
}
