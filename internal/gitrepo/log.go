package gitrepo

import (
	"fmt"
	"slices"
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

// A Change leaves the Entry at a path, or deletes the path if that is zero. Git
// is not asked for renames: settings, attributes and unrelated files sway it.
type Change struct {
	Path  string
	Added bool
	Entry
}

// Log returns the first-parent history of a commit, oldest first, without reading
// a blob. A merge holds all that it brought in. A shallow clone is refused.
func (r *Repo) Log(commit string) ([]LogEntry, error) {
	if r.Shallow {
		return nil, ErrShallow
	}
	ids, err := r.run("rev-list", "--first-parent", "--reverse", commit, "--")
	if err != nil {
		return nil, err
	}
	var pairs strings.Builder
	parent := ""
	for id := range strings.FieldsSeq(ids) {
		fmt.Fprintln(&pairs, strings.TrimSpace(id+" "+parent))
		parent = id
	}
	rest, err := fields(r.runWith(pairs.String(), "diff-tree", "--stdin", "--root", "--always", "-r", "-z",
		"--ignore-submodules=none", "--encoding=UTF-8", "--format=%H%x00%ct%x00%s"))
	if err != nil {
		return nil, err
	}
	var log []LogEntry
	for len(rest) > 0 {
		switch about := strings.Fields(rest[0]); {
		case len(about) == 1 && len(rest) >= 3: // a commit's ID, then its time and its subject
			seconds, _ := strconv.ParseInt(rest[1], 10, 64) // git prints nothing for a damaged date
			log, rest = append(log, LogEntry{ID: about[0], Time: time.Unix(seconds, 0).UTC(), Subject: rest[2]}), rest[3:]
		case len(about) == 5 && len(rest) >= 2 && len(log) > 0: // two modes, two IDs and a status, then a path
			c, last := Change{Path: rest[1], Added: about[4] == "A"}, &log[len(log)-1]
			if about[4] != "D" {
				c.Entry = Entry{Mode: about[1], ID: about[3]}
			}
			last.Changes, rest = append(last.Changes, c), rest[2:]
		default:
			return nil, fmt.Errorf("git diff-tree: unexpected output %.80q", rest[0])
		}
	}
	return log, nil
}

// Versions returns the IDs of the blobs that commits gave to a plain file, newest
// first and each once. The commits are those of HEAD that since does not reach.
func (r *Repo) Versions(since, path string) (blobs []string, err error) {
	ids, err := r.run("rev-list", "--topo-order", "HEAD", "^"+since, "--")
	if err != nil || ids == "" {
		return nil, err
	}
	records, err := fields(r.runWith(ids+"\n", "diff-tree", "--stdin", "--root", "--no-commit-id", "-m", "-r", "-z", "--", path))
	for ; len(records) >= 2; records = records[2:] {
		about := strings.Fields(records[0]) // two modes, two IDs and a status
		if records[1] == path && strings.HasPrefix(about[1], "100") && !slices.Contains(blobs, about[3]) {
			blobs = append(blobs, about[3])
		}
	}
	return blobs, err
}
