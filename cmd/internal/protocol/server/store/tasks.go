package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/internal/plain"
)

// MaxOpen is the most open tasks between two agents, and the most rows in a reply.
const MaxOpen = 100

var (
	taskID     = regexp.MustCompile(`^[0-9a-f]{32}$`)
	identifier = regexp.MustCompile(`^[!-~]{1,128}$`)
)

func checkIdentifier(what, value string) error {
	if !identifier.MatchString(value) {
		return refuse(http.StatusBadRequest, "malformed", "the %s must be 1 to 128 ASCII characters, without spaces", what)
	}
	return nil
}

// A Record is a task with its result and its lease.
type Record struct {
	protocol.Task
	claim, nonce, key string
}

const selectRecord = `SELECT task, state, reason, claim, nonce, mac_key, lease_until, result FROM tasks `

func (t *tx) scan(row interface{ Scan(...any) error }) (*Record, error) {
	var r Record
	var task, state, reason, result string
	var leaseUntil int64
	err := row.Scan(&task, &state, &reason, &r.claim, &r.nonce, &r.key, &leaseUntil, &result)
	if err == nil {
		err = errors.Join(json.Unmarshal([]byte(task), &r.Task), json.Unmarshal([]byte(cmp.Or(result, "null")), &r.Result))
	}
	switch r.State, r.Reason = protocol.State(state), reason; {
	case r.State != protocol.Pending:
	case !t.now.Before(r.Expires):
		r.State = protocol.Expired
	case t.now.UnixMilli() < leaseUntil:
		r.State = protocol.Leased
	}
	return &r, err
}

// record returns one of an agent's tasks. Another's looks like none at all.
func (t *tx) record(agent, id string) (*Record, error) {
	if taskID.MatchString(id) {
		r, err := t.scan(t.row(selectRecord+`WHERE id = $1 AND (requester = $2 OR executor = $2)`, id, agent))
		if !errors.Is(err, sql.ErrNoRows) {
			return r, err
		}
	}
	return nil, refuse(http.StatusNotFound, "not_found", "%s has no such task", agent)
}

// assigned returns a task of which agent is the executor.
func (t *tx) assigned(agent, id string) (*Record, error) {
	r, err := t.record(agent, id)
	if err == nil && r.Executor != agent {
		return nil, refuse(http.StatusForbidden, "forbidden", "only %s, the executor, may do that", r.Executor)
	}
	return r, err
}

// Assigned returns a task of which agent is the executor, for [Record.Admit].
func (s *Store) Assigned(ctx context.Context, agent, id string) (*Record, error) {
	return s.read(ctx).assigned(agent, id)
}

// Task returns a task as an agent may see it.
func (s *Store) Task(ctx context.Context, agent, id string) (*protocol.Task, error) {
	r, err := s.read(ctx).record(agent, id)
	if err != nil {
		return nil, err
	}
	if r.Requester != agent {
		r.Result = nil
	}
	return &r.Task, nil
}

// Inbox returns an executor's oldest pending tasks.
func (s *Store) Inbox(ctx context.Context, executor string) ([]protocol.Task, error) {
	t, tasks := s.read(ctx), []protocol.Task{}
	err := t.each(func(rows *sql.Rows) error {
		r, err := t.scan(rows)
		tasks = append(tasks, r.Task)
		return err
	}, selectRecord+`WHERE executor = $1 AND state = 'pending' AND expires > $2 AND lease_until <= $2 ORDER BY expires LIMIT $3`,
		executor, t.now.UnixMilli(), MaxOpen)
	return tasks, err
}

func (t *tx) openTasks(executor, requester string) ([]string, error) {
	const query = `SELECT id FROM tasks WHERE executor = $1 AND state = 'pending' AND expires > $2 AND requester = $3 AND sequence IS NULL`
	return t.column(query, executor, t.now.UnixMilli(), requester)
}

// Create gives a task its id, state and times, and stores it. If the requester
// has used the key before, it returns that task instead.
func (s *Store) Create(ctx context.Context, task protocol.Task, key string, life time.Duration) (_ *protocol.Task, created bool, err error) {
	key = cmp.Or(key, rand.Text())
	if err := cmp.Or(checkName(task.Executor), checkIdentifier("key", key)); err != nil {
		return nil, false, err
	}
	task.ID = digest(task.Requester + " " + key)[:32]
	err = s.write(ctx, func(t *tx) error {
		switch old, err := t.record(task.Requester, task.ID); {
		case protocol.HasCode(err, "not_found"):
		case err != nil:
			return err
		case old.Executor != task.Executor || !slices.Equal(old.Traits, task.Traits):
			return refuse(http.StatusConflict, "key_reused", "the key was used for another request; choose a new one")
		default:
			task = old.Task
			return nil
		}
		if allowed, err := t.allows(task.Executor, task.Requester); err != nil {
			return err
		} else if !allowed {
			return refuse(http.StatusForbidden, "forbidden", "%s has not allowed %s to evaluate it, or does not exist", task.Executor, task.Requester)
		}
		if open, err := t.openTasks(task.Executor, task.Requester); err != nil {
			return err
		} else if len(open) >= MaxOpen {
			return refuse(http.StatusConflict, "queue_full", "%d tasks already wait for %s; wait for those", len(open), task.Executor)
		}
		task.State, task.Created, task.Expires, created = protocol.Pending, t.now, t.now.Add(life).Truncate(time.Millisecond), true
		encoded, err := json.Marshal(task)
		if err != nil {
			return err
		}
		const insert = `INSERT INTO tasks (id, requester, executor, expires, task) VALUES ($1, $2, $3, $4, $5)`
		if err := t.exec(insert, task.ID, task.Requester, task.Executor, task.Expires.UnixMilli(), string(encoded)); err != nil {
			return err
		}
		return t.log("requested", task.Requester, task.ID, task.Executor)
	})
	return &task, created, err
}

func (r *Record) checkOpen() error {
	if !r.State.Open() {
		return refuse(http.StatusConflict, protocol.CodeClosed, "the task is %s", r.State)
	}
	return nil
}

// checkFree returns nil if the task is open, and no other attempt holds it.
func (r *Record) checkFree(claim string) error {
	if r.State == protocol.Leased && r.claim != claim {
		return refuse(http.StatusConflict, protocol.CodeTaken, "another process of %s holds the task's lease", r.Executor)
	}
	return r.checkOpen()
}

// Accept leases a task to a claim, or renews that claim's lease.
func (s *Store) Accept(ctx context.Context, executor, id, claim string, lease time.Duration) (a protocol.Assignment, err error) {
	if err := checkIdentifier("claim", claim); err != nil {
		return a, err
	}
	err = s.write(ctx, func(t *tx) error {
		r, err := t.assigned(executor, id)
		if err != nil {
			return err
		}
		if err := r.checkFree(claim); err != nil {
			return err
		}
		if r.State == protocol.Pending {
			r.State, r.nonce, r.key = protocol.Leased, id+"."+rand.Text(), rand.Text()
			if err := t.log("accepted", executor, id, ""); err != nil {
				return err
			}
		}
		a = protocol.Assignment{Task: r.Task, Nonce: r.nonce, Key: []byte(r.key), LeaseSeconds: lease.Seconds()}
		if err := optional(t.row(`SELECT root FROM chains WHERE requester = $1 AND executor = $2`, r.Requester, executor), &a.Previous); err != nil {
			return err
		}
		const update = `UPDATE tasks SET claim = $2, nonce = $3, mac_key = $4, lease_until = $5 WHERE id = $1`
		return t.exec(update, id, claim, r.nonce, r.key, t.now.Add(lease).UnixMilli())
	})
	return a, err
}

// Decline closes a task without a result.
func (s *Store) Decline(ctx context.Context, executor, id string, refusal protocol.Refusal) error {
	const maxReason = 200
	if len(refusal.Reason) > maxReason {
		return refuse(http.StatusBadRequest, "malformed", "the reason is over %d bytes", maxReason)
	}
	return s.write(ctx, func(t *tx) error {
		r, err := t.assigned(executor, id)
		if err != nil || r.State == protocol.Declined {
			return err
		}
		if err := r.checkFree(refusal.Claim); err != nil {
			return err
		}
		return t.decline(executor, id, plain.Line(refusal.Reason))
	})
}

func (t *tx) decline(executor, id, reason string) error {
	if err := t.exec(`UPDATE tasks SET state = 'declined', reason = $2, mac_key = '' WHERE id = $1`, id, reason); err != nil {
		return err
	}
	return t.log("declined", executor, id, reason)
}
