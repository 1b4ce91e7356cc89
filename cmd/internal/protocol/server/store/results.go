package store

import (
	"cmp"
	"context"
	"crypto/hmac"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
)

// Admit checks that a submission, whose digest is given, was made under the
// task's present lease. If it is on record already, Admit returns its receipt.
func (r *Record) Admit(s *protocol.Submission, digest string) (*protocol.Receipt, error) {
	switch {
	case r.Result != nil && r.Result.Digest == digest:
		return &r.Result.Receipt, nil
	case !strings.HasPrefix(s.Nonce, r.ID+".") || !s.Expires.Equal(r.Expires):
		return nil, refuse(http.StatusConflict, "replay", "the nonce or the expiry is not this task's")
	case !r.State.Open():
		return nil, r.checkOpen()
	case r.State != protocol.Leased || s.Nonce != r.nonce:
		return nil, refuse(http.StatusConflict, protocol.CodeLeaseLost, "the lease has lapsed; accept the task again")
	case !hmac.Equal([]byte(s.MAC), []byte(protocol.MAC([]byte(r.key), digest))):
		return nil, refuse(http.StatusForbidden, "bad_mac", "the HMAC is not that of this content under the task's key")
	}
	return nil, nil
}

// Complete records a submission's result, with its place in the chain and the
// levels. The caller has checked the content and scored it.
func (s *Store) Complete(ctx context.Context, executor string, submission *protocol.Submission, result protocol.Result) (receipt *protocol.Receipt, err error) {
	err = s.write(ctx, func(t *tx) error {
		r, err := t.assigned(executor, result.Task)
		if err != nil {
			return err
		}
		if receipt, err = r.Admit(submission, result.Digest); receipt != nil || err != nil {
			return err
		}
		root, stored := "", "{}"
		if err := optional(t.row(`SELECT root, chain FROM chains WHERE requester = $1 AND executor = $2`, r.Requester, executor), &root, &stored); err != nil {
			return err
		}
		if root != "" && root != result.BeforeRoot && !submission.Restart {
			return refuse(http.StatusConflict, protocol.CodeBrokenChain,
				"the last evaluation for %s ended at the root %s, and this one starts from %s; start from those files, or restart the chain", r.Requester, root, result.BeforeRoot)
		}
		var c chain
		if err := json.Unmarshal([]byte(stored), &c); err != nil {
			return err
		}
		result.Submitted, result.Restarted, receipt = t.now, submission.Restart && root != "", &result.Receipt
		c.extend(&result, submission.Changes)
		encodedChain, chainErr := json.Marshal(c)
		encoded, err := json.Marshal(result)
		if err := cmp.Or(chainErr, err); err != nil {
			return err
		}
		const upsert = `INSERT INTO chains VALUES ($1, $2, $3, $4) ON CONFLICT (requester, executor) DO UPDATE SET root = $3, chain = $4`
		if err := t.exec(upsert, r.Requester, executor, result.AfterRoot, string(encodedChain)); err != nil {
			return err
		}
		if err := t.exec(`UPDATE tasks SET state = 'done', mac_key = '', sequence = $2, result = $3 WHERE id = $1`, r.ID, c.Sequence, string(encoded)); err != nil {
			return err
		}
		return t.log(submitted, executor, r.ID, digest(string(encoded)))
	})
	return receipt, err
}

// Trajectory returns a page of the results that follow a sequence number.
func (s *Store) Trajectory(ctx context.Context, requester, executor string, after int64) (page []json.RawMessage, err error) {
	if err := checkName(executor); err != nil {
		return nil, err
	}
	const query = `SELECT result FROM tasks WHERE requester = $1 AND executor = $2 AND sequence > $3 ORDER BY sequence LIMIT $4`
	results, err := s.read(ctx).column(query, requester, executor, after, MaxOpen)
	page = make([]json.RawMessage, len(results))
	for i, result := range results {
		page[i] = json.RawMessage(result)
	}
	return page, err
}

// A chain is what one requester's evaluations of one executor add up to.
type chain struct {
	Sequence int `json:"sequence"`
	Restarts int `json:"restarts"`
	// Vectors are those of the last evaluation, by digest.
	Vectors map[string]levels `json:"vectors"`
}

type levels struct {
	Since int                `json:"since"`
	Files map[string]float64 `json:"files"`
	// Origins has the first that the executor named for each file.
	Origins map[string]origin `json:"origins"`
}

// An origin is a version of a file, and its level. That is 0, unless the file had moved on before its levels began.
type origin struct {
	Digest string  `json:"digest"`
	Level  float64 `json:"level"`
}

// move gives a score its level. One whose change names no origin, or another
// than before, is added to the last level and has no drift.
func (l levels) move(c protocol.Change, s *protocol.Score) {
	s.Level = l.Files[c.ID] + s.Score
	switch o, known := l.Origins[c.ID]; {
	case c.Origin == nil:
	case !known:
		l.Origins[c.ID] = origin{c.Origin.Digest, s.Level - *s.Drift}
	case o.Digest == c.Origin.Digest:
		s.Level = o.Level + *s.Drift
	default:
		s.Drift = nil
	}
	l.Files[c.ID] = s.Level
}

// extend adds a result to the chain, and fills in its sequence number and levels. The changes correspond to its files.
func (c *chain) extend(r *protocol.Result, changes []protocol.Change) {
	earlier := c.Vectors
	if r.Restarted {
		c.Restarts, earlier = c.Restarts+1, nil
	}
	c.Sequence, c.Vectors = c.Sequence+1, map[string]levels{}
	r.Sequence, r.Restarts = c.Sequence, c.Restarts
	for i := range r.Traits {
		trait := &r.Traits[i]
		l, continued := earlier[trait.Vector]
		if !continued {
			l = levels{Since: c.Sequence, Files: map[string]float64{}}
		}
		if l.Origins == nil {
			l.Origins = map[string]origin{}
		}
		for j, file := range r.Files {
			switch file.Status {
			case protocol.Scored:
				l.move(changes[j], &file.Scores[i])
			case protocol.New, protocol.Deleted:
				delete(l.Files, file.ID)
				delete(l.Origins, file.ID)
			}
		}
		for _, id := range slices.Sorted(maps.Keys(l.Files)) {
			trait.Level += l.Files[id]
		}
		c.Vectors[trait.Vector], trait.Since = l, l.Since
	}
}
