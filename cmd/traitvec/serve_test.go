package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	random "math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/servertest"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/vector"
)

// A deployment is a kind of database, and how many servers share it.
type deployment struct {
	database func(testing.TB) string
	replicas int
}

// deployments gains PostgreSQL under the integration tag.
var deployments = map[string]deployment{"sqlite": {servertest.SQLite, 1}}

// A serverProcess is a running traitvec serve.
type serverProcess struct {
	*exec.Cmd
	url string
	// stopping is closed when the server logs that it is.
	stopping chan struct{}
}

func startServer(t testing.TB, db string, flags ...string) *serverProcess {
	t.Helper()
	p := &serverProcess{stopping: make(chan struct{})}
	p.Cmd = exec.Command("traitvec", append([]string{"serve", "--listen", "127.0.0.1:0", "--db", db}, flags...)...)
	stderr, err := p.StderrPipe()
	if err := errors.Join(err, p.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.kill)
	lines := bufio.NewScanner(stderr)
	var first struct{ URL string }
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &first) != nil {
		t.Fatalf("the server said %q", lines.Text())
	}
	p.url = first.URL
	go func() {
		for lines.Scan() {
			if strings.Contains(lines.Text(), `"msg":"stopping"`) {
				close(p.stopping)
			}
		}
	}()
	return p
}

func (p *serverProcess) kill() { _, _ = p.Process.Kill(), p.Wait() }

// issueTokens opens a new database, and returns tokens for the agents 0, 1 and so on.
func issueTokens(t testing.TB, location string, n int) (db *store.Store, tokens []string) {
	t.Helper()
	db, err := store.Open(t.Context(), location, true)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	for i := range n {
		token, err := db.Issue(t.Context(), fmt.Sprint(i))
		if err != nil {
			t.Fatal(err)
		}
		tokens = append(tokens, token)
	}
	return db, tokens
}

func connect(t testing.TB, url, token string) *protocol.Client {
	t.Helper()
	c, err := protocol.NewClient(url, token)
	if err != nil {
		t.Fatal(err)
	}
	c.HTTP.RetryMax = 0
	return c
}

func wantLogged(t testing.TB, db *store.Store, entries, results int) {
	t.Helper()
	if a, err := db.Verify(t.Context(), ""); err != nil || !a.Verified || a.Entries != entries || a.Results != results {
		t.Errorf("got %+v and %v, want %d entries and %d results", a, err, entries, results)
	}
}

var ownBinary = protocol.Runtime{Kind: protocol.Binary}

// evaluateSelf takes an agent through the four steps.
func evaluateSelf(ctx context.Context, c *protocol.Client, name string, version int, parts []vector.Part) (*protocol.Receipt, error) {
	task, err := c.Request(ctx, protocol.Request{Executor: name})
	if err != nil {
		return nil, err
	}
	a, err := c.Accept(ctx, task.ID, rand.Text())
	if err != nil {
		return nil, err
	}
	return c.Submit(ctx, a.ID, a.Sign(servertest.Edit(a.Task, 3, version, parts), ownBinary, false))
}

func TestKillingTheServerLosesAndDuplicatesNothing(t *testing.T) {
	const agents, kills = 8, 20
	for name, d := range deployments {
		t.Run(name, func(t *testing.T) {
			location, parts := d.database(t), servertest.Parts(4, 3)
			db, tokens := issueTokens(t, location, agents)
			_ = db.Close() // so that each server recovers the file by itself
			var running atomic.Pointer[serverProcess]
			var finished atomic.Bool
			var retries atomic.Int64
			clients, receipts, progress := make([]*protocol.Client, agents), make([][]protocol.Receipt, agents), make(chan struct{})
			group, ctx := errgroup.WithContext(t.Context())
			for i, token := range tokens {
				c := connect(t, "http://127.0.0.1", token)
				c.HTTP.RetryMax, c.HTTP.RetryWaitMin, c.HTTP.RetryWaitMax, clients[i] = 10_000, 10*time.Millisecond, 10*time.Millisecond, c
				c.HTTP.PrepareRetry = func(*http.Request) error { retries.Add(1); return nil }
				c.HTTP.HTTPClient.Transport = &http.Transport{Dial: func(network, _ string) (net.Conn, error) {
					if p := running.Load(); p != nil {
						return net.Dial(network, strings.TrimPrefix(p.url, "http://"))
					}
					return nil, errors.New("the server is down")
				}}
				group.Go(func() error {
					for !finished.Load() {
						receipt, err := evaluateSelf(ctx, c, fmt.Sprint(i), len(receipts[i]), parts)
						if err != nil {
							return err
						}
						receipts[i] = append(receipts[i], *receipt)
						select {
						case progress <- struct{}{}:
						default:
						}
					}
					return nil
				})
			}
			start := func() {
				running.Store(startServer(t, location, "--trait", "../../vector/testdata/valid.json", "--rate", "1e6"))
			}
			for range kills {
				start()
				select {
				case <-progress:
				case <-ctx.Done():
				}
				time.Sleep(random.N(30 * time.Millisecond))
				running.Swap(nil).kill()
			}
			start()
			finished.Store(true)
			if err := group.Wait(); err != nil {
				t.Fatal(err)
			}
			total := 0
			for i, c := range clients {
				results, err := c.Trajectory(t.Context(), fmt.Sprint(i))
				if err != nil || len(results) != len(receipts[i]) {
					t.Fatalf("agent %d has %d receipts and %d results: %v", i, len(receipts[i]), len(results), err)
				}
				for j, r := range results {
					if r.Receipt != receipts[i][j] || r.Sequence != j+1 {
						t.Errorf("acknowledged %+v, and stored %+v", receipts[i][j], r.Receipt)
					}
				}
				total += len(results)
			}
			db, _ = issueTokens(t, location, 0)
			wantLogged(t, db, agents+3*total, total)
			t.Logf("%d results, %d kills, %d retries", total, kills, retries.Load())
		})
	}
}

func TestTwoServersNeverGiveOutATaskTwice(t *testing.T) {
	const tasks, rivals = 40, 6
	for name, d := range deployments {
		t.Run(name, func(t *testing.T) {
			location, ctx, parts := d.database(t), t.Context(), servertest.Parts(2, 3)
			db, tokens := issueTokens(t, location, 1)
			var clients [2]*protocol.Client
			for i := range clients {
				clients[i] = connect(t, startServer(t, location, "--trait", "../../vector/testdata/valid.json", "--rate", "1e6").url, tokens[0])
			}
			race := func(do func(*protocol.Client) error) {
				var group errgroup.Group
				for i := range rivals {
					group.Go(func() error { return do(clients[i%2]) })
				}
				if err := group.Wait(); err != nil {
					t.Fatal(err)
				}
			}
			for version := range tasks {
				var mutex sync.Mutex
				var winners []*protocol.Assignment
				race(func(c *protocol.Client) error {
					task, err := c.Request(ctx, protocol.Request{Executor: "0", Key: fmt.Sprint(version)})
					if err != nil {
						return err
					}
					a, err := c.Accept(ctx, task.ID, rand.Text())
					if protocol.HasCode(err, protocol.CodeTaken) {
						return nil
					}
					mutex.Lock()
					defer mutex.Unlock()
					winners = append(winners, a)
					return err
				})
				if len(winners) != 1 {
					t.Fatalf("task %d was given out %d times", version, len(winners))
				}
				a := winners[0]
				race(func(c *protocol.Client) error {
					_, err := c.Submit(ctx, a.ID, a.Sign(servertest.Edit(a.Task, 3, version, parts), ownBinary, false))
					return err
				})
			}
			wantLogged(t, db, 1+3*tasks, tasks)
		})
	}
}

func TestServeFinishesATLSRequestBeforeItStops(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // has a certificate for loopback, and a client that trusts it
	defer lender.Close()
	location, both := servertest.SQLite(t), filepath.Join(t.TempDir(), "tls.pem")
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	encoded := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(err, os.WriteFile(both, encoded, 0o600)); err != nil {
		t.Fatal(err)
	}
	_, tokens := issueTokens(t, location, 1)
	p := startServer(t, location, "--tls-cert", both, "--tls-key", both)

	body, writer := io.Pipe()
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() {
		go func() { // the handler has begun to read
			_ = p.Process.Signal(syscall.SIGTERM)
			<-p.stopping
			_, err := io.WriteString(writer, `{"executor":"0"}`)
			writer.CloseWithError(err)
		}()
	}})
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, p.url+"/v1/tasks", body)
	request.Header = http.Header{"Authorization": {"Bearer " + tokens[0]}, "Expect": {"100-continue"}}
	lender.Client().Transport.(*http.Transport).ExpectContinueTimeout = time.Minute
	response, err := lender.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(response.Body.Close(), p.Wait()); err != nil || response.StatusCode != http.StatusCreated || response.TLS == nil {
		t.Errorf("got %s, and the server ended with %v", response.Status, err)
	}
}
