package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/http"
	"regexp"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
)

var agentName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func checkName(name string) error {
	if !agentName.MatchString(name) {
		return refuse(http.StatusBadRequest, "malformed", `an agent's name has 1 to 64 letters, digits, ".", "_" or "-", and starts with a letter or digit`)
	}
	return nil
}

// An Agent is a name that has had a token.
type Agent struct {
	Name    string `json:"agent"`
	Revoked bool   `json:"revoked"`
}

// Agents lists the agents by name.
func (s *Store) Agents(ctx context.Context) (agents []Agent, err error) {
	err = s.read(ctx).each(func(rows *sql.Rows) error {
		var a Agent
		err := rows.Scan(&a.Name, &a.Revoked)
		agents = append(agents, a)
		return err
	}, `SELECT name, token_hash IS NULL FROM agents ORDER BY name`)
	return agents, err
}

func (t *tx) hasToken(name string) (has bool, err error) {
	if err := checkName(name); err != nil {
		return false, err
	}
	err = optional(t.row(`SELECT token_hash IS NOT NULL FROM agents WHERE name = $1`, name), &has)
	return has, err
}

// Issue returns a token for an agent that has none. Only its hash is kept, and
// a fast one will do for 130 random bits.
func (s *Store) Issue(ctx context.Context, name string) (string, error) {
	token := "tv_" + rand.Text()
	return token, s.write(ctx, func(t *tx) error {
		if has, err := t.hasToken(name); err != nil {
			return err
		} else if has {
			return fmt.Errorf("%s has a token; to replace it, revoke it first", name)
		}
		const upsert = `INSERT INTO agents VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET token_hash = $2`
		if err := t.exec(upsert, name, digest(token)); err != nil {
			return err
		}
		return t.log("issued", name, "", "")
	})
}

// Revoke ends an agent's token. Its tasks and chains are kept for the next one.
func (s *Store) Revoke(ctx context.Context, name string) error {
	return s.write(ctx, func(t *tx) error {
		if has, err := t.hasToken(name); err != nil {
			return err
		} else if !has {
			return fmt.Errorf("%s has no token", name)
		}
		if err := t.exec(`UPDATE agents SET token_hash = NULL WHERE name = $1`, name); err != nil {
			return err
		}
		return t.log("revoked", name, "", "")
	})
}

// Authenticate returns the name of the agent that holds a token.
func (s *Store) Authenticate(ctx context.Context, token string) (name string, err error) {
	err = optional(s.read(ctx).row(`SELECT name FROM agents WHERE token_hash = $1`, digest(token)), &name)
	if err == nil && name == "" {
		err = refuse(http.StatusUnauthorized, "unauthorized", "the token is missing, unknown or revoked; traitvec admin issue makes one")
	}
	return name, err
}

// Me returns who may evaluate an agent.
func (s *Store) Me(ctx context.Context, name string) (protocol.Me, error) {
	allowed, err := s.read(ctx).column(`SELECT requester FROM allowed WHERE executor = $1 ORDER BY requester`, name)
	return protocol.Me{Name: name, Allowed: allowed}, err
}

// allows reports whether requester may evaluate executor.
func (t *tx) allows(executor, requester string) (bool, error) {
	allowed := executor == requester
	err := optional(t.row(`SELECT true FROM allowed WHERE executor = $1 AND requester = $2`, executor, requester), &allowed)
	return allowed, err
}

// Allow lets requester evaluate executor.
func (s *Store) Allow(ctx context.Context, executor, requester string) error {
	return s.write(ctx, func(t *tx) error {
		if has, err := t.hasToken(requester); err != nil {
			return err
		} else if !has {
			return refuse(http.StatusNotFound, "not_found", "no agent named %s has a token", requester)
		}
		if already, err := t.allows(executor, requester); already || err != nil {
			return err
		}
		if err := t.exec(`INSERT INTO allowed VALUES ($1, $2)`, executor, requester); err != nil {
			return err
		}
		return t.log("allowed", executor, "", requester)
	})
}

// Disallow undoes [Store.Allow], and declines the open tasks between the two.
func (s *Store) Disallow(ctx context.Context, executor, requester string) error {
	if err := checkName(requester); err != nil {
		return err
	}
	return s.write(ctx, func(t *tx) error {
		if allowed, err := t.allows(executor, requester); !allowed || executor == requester || err != nil {
			return err
		}
		if err := t.exec(`DELETE FROM allowed WHERE executor = $1 AND requester = $2`, executor, requester); err != nil {
			return err
		}
		open, err := t.openTasks(executor, requester)
		if err != nil {
			return err
		}
		for _, id := range open {
			if err := t.decline(executor, id, "the executor withdrew its permission"); err != nil {
				return err
			}
		}
		return t.log("disallowed", executor, "", requester)
	})
}
