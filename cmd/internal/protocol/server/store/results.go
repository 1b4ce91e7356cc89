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
		c.extend(&result)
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
}

// extend adds a result to the chain, and fills in its sequence number and levels.
func (c *chain) extend(r *protocol.Result) {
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
			l = levels{c.Sequence, map[string]float64{}}
		}
		for _, file := range r.Files {
			switch file.Status {
			case protocol.Scored:
				l.Files[file.ID] += file.Scores[i].Score
				file.Scores[i].Level = l.Files[file.ID]
			case protocol.New, protocol.Deleted:
				delete(l.Files, file.ID)
			}
		}
		for _, id := range slices.Sorted(maps.Keys(l.Files)) {
			trait.Level += l.Files[id]
		}
		c.Vectors[trait.Vector], trait.Since = l, l.Since
	}
}
