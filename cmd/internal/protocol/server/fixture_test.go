package server

import (
	"bytes"
	"database/sql"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/servertest"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/vector"
)

// databases gains PostgreSQL under the integration tag.
var databases = map[string]func(testing.TB) string{"sqlite": servertest.SQLite}

const testRate = 100

var (
	image  = "example.test/evaluator@sha256:" + strings.Repeat("0", 64)
	binary = protocol.Runtime{Kind: protocol.Binary}
)

// A fixture is a server with a stopped clock, on which b has allowed a, and c is a stranger.
type fixture struct {
	*testing.T
	location string
	store    *store.Store
	sql      *sql.DB
	server   *httptest.Server
	elapsed  atomic.Int64
	tokens   map[string]string
	a, b, c  *protocol.Client
}

// must panics, and so fails the test with the line, if a step on the way went wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample has the weights 1, -0.5 and 0, of which the first two are relevant, and the threshold 0.4.
func sample(name string) *vector.Vector {
	v := must(vector.Load("../../../../vector/testdata/valid.json"))
	v.Trait.Name, v.Probes[0].Text = name, vector.ProbeTexts()[0]
	return v
}

func onEachDatabase(t *testing.T, test func(*fixture)) {
	for name, database := range databases {
		t.Run(name, func(t *testing.T) {
			f, start := &fixture{T: t, location: database(t), tokens: map[string]string{}}, time.Now()
			f.store = must(store.Open(t.Context(), f.location, true))
			f.store.Now = func() time.Time { return start.Add(time.Duration(f.elapsed.Load())) }
			f.sql = must(sql.Open(strings.Replace(name, "postgres", "pgx", 1), f.location))
			other := sample("other-model")
			other.Embedder.Model = "other"
			f.server = httptest.NewServer(must(New(f.store, Options{
				Vectors: []*vector.Vector{sample("one"), sample("two"), other}, Evaluator: image,
				Expiry: time.Hour, Lease: time.Minute, Rate: testRate, Log: slog.New(slog.DiscardHandler),
			})))
			t.Cleanup(func() {
				f.server.Close()
				_, _ = f.sql.Close(), f.store.Close()
			})
			f.a, f.b, f.c = f.agent("a"), f.agent("b"), f.agent("c")
			must(f.b.Allow(t.Context(), "a"))
			test(f)
		})
	}
}

func (f *fixture) agent(name string) *protocol.Client {
	f.tokens[name] = must(f.store.Issue(f.Context(), name))
	c := must(protocol.NewClient(f.server.URL, f.tokens[name]))
	c.HTTP.RetryMax = 0
	return c
}

func (f *fixture) pass(d time.Duration) { f.elapsed.Add(int64(d)) }

// request has a ask b for the traits, or for one.
func (f *fixture) request(traits ...string) *protocol.Task {
	return must(f.a.Request(f.Context(), protocol.Request{Executor: "b", Traits: append(traits, "one")}))
}

func (f *fixture) assign(traits ...string) *protocol.Assignment {
	return must(f.b.Accept(f.Context(), f.request(traits...).ID, "claim"))
}

// edit adds a passage that scores 1, to one of three files.
func edit(a *protocol.Assignment, version int) protocol.Evaluation {
	return servertest.Edit(a.Task, 3, version, []vector.Part{{Sign: 1, Vector: vector.Floats{1, 0, 0}}})
}

// complete submits for b, and returns what a then sees.
func (f *fixture) complete(a *protocol.Assignment, e protocol.Evaluation, restart bool) *protocol.Result {
	must(f.b.Submit(f.Context(), a.ID, a.Sign(e, binary, restart)))
	return must(f.a.Wait(f.Context(), a.ID, time.Millisecond)).Result
}

// dump returns every row of every table.
func (f *fixture) dump() string {
	var lines []string
	for _, table := range []string{"migrations", "agents", "allowed", "tasks", "chains", "log"} {
		rows := must(f.sql.Query("SELECT * FROM " + table))
		cells := make([]any, len(must(rows.Columns())))
		for i := range cells {
			cells[i] = new(sql.NullString)
		}
		for rows.Next() {
			line := bytes.NewBufferString(table)
			must(0, rows.Scan(cells...))
			for _, cell := range cells {
				fmt.Fprint(line, " ", cell)
			}
			lines = append(lines, line.String())
		}
		must(0, rows.Err())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func errorOf[T any](_ T, err error) error { return err }
