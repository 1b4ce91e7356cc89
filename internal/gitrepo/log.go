package gitrepo

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A LogEntry is a commit, with what it changed from its first parent.
type LogEntry struct {
	ID      string
	Time    time.Time
	Subject string
	Changes []Change
}

// A Change takes the file at From to Path, where it is the Entry. An addition
// has no From, and a deletion no Path.
type Change struct {
	From, Path string
	Entry
}

// Log returns the first-parent history of a commit, oldest first, from one run
// of git. A merge holds all that it brought in. A shallow clone is refused.
func (r *Repo) Log(commit string) ([]LogEntry, error) {
	if r.Shallow {
		return nil, ErrShallow
	}
	fields, err := r.fields("log", "--first-parent", "--diff-merges=first-parent", "--reverse", "--root",
		"--raw", "-z", "--no-abbrev", "--find-renames", "-l0", "--ignore-submodules=none",
		"--no-color", "--no-show-signature", "--encoding=UTF-8", "--format=%H%x00%ct%x00%s", commit, "--")
	if err != nil {
		return nil, err
	}
	var log []LogEntry
	for len(fields) > 0 {
		about := strings.Fields(fields[0]) // a commit's ID; or two modes, two IDs and a status
		size := 3
		if len(about) == 5 && about[4][0] != 'R' {
			size = 2
		}
		if len(fields) < size || len(about) != 1 && (len(about) != 5 || len(log) == 0) {
			return nil, fmt.Errorf("git log: unexpected output %.80q", fields[0])
		}
		record := fields[:size]
		fields = fields[size:]
		if len(about) == 1 {
			seconds, _ := strconv.ParseInt(record[1], 10, 64) // git prints nothing for a damaged date
			log = append(log, LogEntry{ID: about[0], Time: time.Unix(seconds, 0).UTC(), Subject: record[2]})
			continue
		}
		c := Change{From: record[1], Path: record[size-1], Entry: Entry{Mode: about[1], ID: about[3]}}
		switch about[4] {
		case "A":
			c.From = ""
		case "D":
			c.Path, c.Entry = "", Entry{}
		}
		last := &log[len(log)-1]
		last.Changes = append(last.Changes, c)
	}
	return log, nil
}
