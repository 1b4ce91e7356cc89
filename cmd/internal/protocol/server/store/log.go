package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
)

// submitted is the event whose detail is the digest of a task's result.
const submitted = "submitted"

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}

type entry struct {
	number, at                 int64
	event, agent, task, detail string
}

// hash is unambiguous, since no field holds a line break.
func (e entry) hash(previous string) string {
	return digest(fmt.Sprintf("%s\n%d\n%d\n%s\n%s\n%s\n%s", previous, e.number, e.at, e.event, e.agent, e.task, e.detail))
}

func (t *tx) log(event, agent, task, detail string) error {
	e, previous := entry{0, t.now.UnixMilli(), event, agent, task, detail}, ""
	if err := optional(t.row(`SELECT number, hash FROM log ORDER BY number DESC LIMIT 1`), &e.number, &previous); err != nil {
		return err
	}
	e.number++
	return t.exec(`INSERT INTO log VALUES ($1, $2, $3, $4, $5, $6, $7)`, e.number, e.at, event, agent, task, detail, e.hash(previous))
}

// An Audit is what [Store.Verify] found.
type Audit struct {
	Verified bool `json:"verified"`
	Entries  int  `json:"entries"`
	Results  int  `json:"results"`
	// Head is the last entry's hash. It commits to all before it.
	Head string `json:"head"`
	// Problem is the first one found.
	Problem string `json:"problem,omitempty"`
}

// Verify checks the log's chain of hashes, and that the stored results are exactly
// those that it records. An earlier head, if given, must still be in the log.
func (s *Store) Verify(ctx context.Context, head string) (a Audit, err error) {
	problem := func(format string, args ...any) {
		if a.Problem == "" {
			a.Problem = fmt.Sprintf(format, args...)
		}
	}
	t, headSeen := s.read(ctx), head == ""
	err = t.each(func(rows *sql.Rows) error {
		var e entry
		var hash, result string
		if err := rows.Scan(&e.number, &e.at, &e.event, &e.agent, &e.task, &e.detail, &hash, &result); err != nil {
			return err
		}
		if a.Entries++; e.number != int64(a.Entries) {
			problem("entry %d is missing", a.Entries)
		}
		if e.hash(a.Head) != hash {
			problem("entry %d does not match its hash", e.number)
		}
		if e.event == submitted {
			if a.Results++; digest(result) != e.detail {
				problem("the result of task %s is not the one that entry %d records", e.task, e.number)
			}
		}
		a.Head, headSeen = hash, headSeen || hash == head
		return nil
	}, `SELECT number, at, event, agent, log.task, detail, hash, coalesce(result, '') FROM log
		LEFT JOIN tasks ON event = $1 AND id = log.task ORDER BY number`, submitted)
	if err != nil {
		return a, err
	}
	unlogged, err := t.column(`SELECT id FROM tasks WHERE result <> '' EXCEPT SELECT task FROM log WHERE event = $1`, submitted)
	if len(unlogged) > 0 {
		problem("the result of task %s is not in the log", unlogged[0])
	}
	if !headSeen {
		problem("no entry has the hash %s, so the log was cut short or rewritten", head)
	}
	a.Verified = a.Problem == ""
	return a, err
}
