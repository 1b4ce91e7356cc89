// Package store keeps the server's agents, tasks, chains and log in SQLite or PostgreSQL.
//
// Each change is one transaction, which also appends to the log, and which is on
// disk before its method returns. A refusal is a [*protocol.Error], and changes nothing.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "modernc.org/sqlite"             // the driver "sqlite"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
)

//go:embed migrations/*.sql
var migrations embed.FS

// A Store is an open database. It is safe for concurrent use, by several processes too.
type Store struct {
	// Now is the clock.
	Now      func() time.Time
	db       *sql.DB
	postgres bool
	// writing queues this process's writers, which would else hold every connection as they wait.
	writing sync.Mutex
}

// Open opens a postgres:// URL or an SQLite file, and migrates its schema. It
// makes a missing file only if create is set.
func Open(ctx context.Context, location string, create bool) (*Store, error) {
	const connections = 8
	s := &Store{Now: time.Now}
	driver, source, name := "pgx", location, "PostgreSQL"
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		s.postgres = true
	case isURL:
		return nil, errors.New("the database must be an SQLite file's path, or a postgres:// URL")
	default:
		if err := ensureFile(location, create); err != nil {
			return nil, err
		}
		driver, name = "sqlite", location
		source = "file:" + url.PathEscape(location) +
			"?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(full)&_pragma=foreign_keys(on)"
	}
	var err error
	if s.db, err = sql.Open(driver, source); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s.db.SetMaxOpenConns(connections)
	s.db.SetMaxIdleConns(connections)
	if err := s.write(ctx, migrate); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", name, err), s.Close())
	}
	return s, nil
}

// ensureFile makes the file for its owner alone, since it holds the tasks' keys.
func ensureFile(path string, create bool) error {
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !create {
		return fmt.Errorf("there is no database at %s; give the --db that the server has", path)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func migrate(t *tx) error {
	if err := t.exec(`CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)`); err != nil {
		return err
	}
	var version int
	if err := t.row(`SELECT count(*) FROM migrations`).Scan(&version); err != nil {
		return err
	}
	files, _ := fs.Glob(migrations, "migrations/*") // fails only on a malformed pattern
	if version > len(files) {
		return fmt.Errorf("schema version %d is unknown to this traitvec, which has version %d; upgrade traitvec", version, len(files))
	}
	for ; version < len(files); version++ {
		script, err := migrations.ReadFile(files[version])
		if err == nil {
			err = t.exec(string(script))
		}
		if err == nil {
			err = t.exec(`INSERT INTO migrations VALUES ($1)`, version+1)
		}
		if err != nil {
			return fmt.Errorf("migration %d: %w", version+1, err)
		}
	}
	return nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Ping returns nil if the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.db.PingContext(ctx) }

// A tx runs statements at one instant of the clock, in a transaction if it came from write.
type tx struct {
	ctx context.Context
	now time.Time
	sql interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
}

func (s *Store) read(ctx context.Context) *tx {
	return &tx{ctx, s.Now().UTC().Truncate(time.Millisecond), s.db}
}

// write runs change as the only writer in any process. The log's chain needs one
// order anyway, and so no change has to reason about another.
func (s *Store) write(ctx context.Context, change func(*tx) error) error {
	// A replica that hangs with the lock is cut off.
	const lock = `SELECT set_config('idle_in_transaction_session_timeout', '30s', true), pg_advisory_xact_lock(hashtext('traitvec'))`
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	// A client that hangs up must not release the mutex before the rollback is over.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	var options sql.TxOptions
	if s.postgres {
		options.Isolation = sql.LevelReadCommitted // so that what follows the lock sees the last writer's work
	}
	transaction, err := s.db.BeginTx(ctx, &options)
	if err != nil {
		return err
	}
	defer func() { _ = transaction.Rollback() }() // does nothing after a commit
	if s.postgres {
		if _, err := transaction.ExecContext(ctx, lock); err != nil {
			return err
		}
	}
	t := s.read(ctx)
	t.sql = transaction
	if err := change(t); err != nil {
		return err
	}
	return transaction.Commit()
}

func (t *tx) exec(query string, args ...any) error {
	_, err := t.sql.ExecContext(t.ctx, query, args...)
	return err
}

func (t *tx) row(query string, args ...any) *sql.Row {
	return t.sql.QueryRowContext(t.ctx, query, args...)
}

// optional scans a row, and leaves dst alone if there is none.
func optional(row *sql.Row, dst ...any) error {
	if err := row.Scan(dst...); !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return nil
}

func (t *tx) each(visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := t.sql.QueryContext(t.ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = visit(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// column returns the values of a query with one column of text.
func (t *tx) column(query string, args ...any) ([]string, error) {
	values := []string{}
	err := t.each(func(rows *sql.Rows) error {
		values = append(values, "")
		return rows.Scan(&values[len(values)-1])
	}, query, args...)
	return values, err
}

var refuse = protocol.Refuse
