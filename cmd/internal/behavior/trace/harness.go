package trace

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"
)

const maxSubagents = 1000

// A dialect starts the reading of one file of a harness. It returns what reads each record.
type dialect func(*session) func(v region) error

// dialectOf tells the harness from a file's first record, or returns nil if none wrote it.
func dialectOf(first region) (dialect, error) {
	m, err := first.members("type", "role", "messages", "input", "choices", "output",
		"sessionId", "session_id", "leafUuid", "messageId", "projectHash", "history")
	if err != nil {
		return nil, err
	}
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return m[key].present() })
	}
	switch kind := m["type"].text(); {
	case has("role"), isLogItem(kind):
		return nil, nil
	case kind == "session":
		return newPi, nil
	case kind == "session_meta":
		return newCodex, nil
	case kind == "thread.started", kind == "init" && has("session_id"):
		return nil, damaged(first.line, "this is what Codex or Gemini CLI prints, which leaves out some calls; list the session's stored transcript instead")
	case kind != "" && has("sessionId", "session_id", "leafUuid", "messageId"):
		return newClaude, nil
	case kind == "" && (has("projectHash") && has("sessionId") || has("history") && !has("messages", "input", "choices", "output")):
		return newGemini, nil
	}
	return nil, nil
}

// isLogItem reports whether a message log may start with an item of this type.
func isLogItem(kind string) bool {
	return slices.Contains(inert, kind) || slices.Contains([]string{"message", "event", "skill", "end", "program"}, kind) ||
		strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_output") || strings.HasPrefix(kind, "mcp_")
}

// A family is the files of one run: the agent's transcript, and those of its subagents.
type family struct {
	dialect dialect
	path    string // of the agent's own
	cwd     string // the folder in which the run started
	// files holds every path that is known. Those in unopened have yet to be read.
	files    map[string]bool
	unopened []string

	called    calls
	mentioned []mention // signs of calls that had not been read at the time
	// A harness's records stand alone, so reading goes on after the first damage.
	damage error
	// unfinished is why the run seems to stop early. An end record overrules it.
	unfinished error
	ended      bool
}

// An entry is a step that waits for its turn among those of other files.
type entry struct {
	Step
	time time.Time
	// identity, unless zero, is shared by the copies that a resumed or forked session holds.
	identity key
}

// readHarness merges the files of a run by time. Each file keeps its own order.
func readHarness(d dialect, path string, whole region, r *run) error {
	f := &family{dialect: d, path: path, files: map[string]bool{path: true}, called: calls{}}
	type cursor struct {
		entry
		next func() (entry, bool)
	}
	var cursors []*cursor
	var stops []func()
	defer func() {
		for _, stop := range stops {
			stop()
		}
	}()
	start := func(entries iter.Seq[entry]) {
		next, stop := iter.Pull(entries)
		stops = append(stops, stop)
		if first, ok := next(); ok {
			cursors = append(cursors, &cursor{first, next})
		}
	}
	start(func(yield func(entry) bool) { f.note("", newSession(f, "", yield).read(whole)) })
	for taken := map[key]bool{}; len(cursors)+len(f.unopened) > 0; {
		if len(f.unopened) > 0 {
			file := f.unopened[0]
			f.unopened = f.unopened[1:]
			start(func(yield func(entry) bool) { f.note(file, f.readSubagent(file, yield)) })
			continue
		}
		c := slices.MinFunc(cursors, func(a, b *cursor) int { return a.time.Compare(b.time) })
		if !taken[c.identity] {
			err := r.add(c.Step)
			if errors.Is(err, errStopped) {
				return err
			}
			f.note(c.File, err)
			taken[c.identity] = c.identity != key{}
		}
		var more bool
		if c.entry, more = c.next(); !more {
			cursors = slices.DeleteFunc(cursors, func(other *cursor) bool { return other == c })
		}
	}
	if err := cmp.Or(f.damage, f.called.cover(f.mentioned)); err != nil || f.ended {
		return err
	}
	return cmp.Or(r.finished(""), f.unfinished)
}

func (f *family) readSubagent(path string, yield func(entry) bool) error {
	return withFile(path, func(file io.ReaderAt, size int64) error {
		whole, err := content(file, size)
		if err != nil {
			return err
		}
		return newSession(f, path, yield).read(whole)
	})
}

// note keeps the first error. file is a subagent's, or "" for the agent's own.
func (f *family) note(file string, err error) {
	if f.damage == nil && !errors.Is(err, errStopped) {
		f.damage = inFile(file, err)
	}
}

// adopt adds a subagent's transcript to those that will be read, if it exists.
func (f *family) adopt(path string) (exists bool) {
	if f.files[path] {
		return true
	}
	if _, err := os.Stat(path); err != nil {
		return false
	}
	if len(f.files) > maxSubagents {
		f.note("", damaged(1, "over the limit of %d subagents", maxSubagents))
	} else {
		f.files[path], f.unopened = true, append(f.unopened, path)
	}
	return true
}
