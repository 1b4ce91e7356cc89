package server

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/vector"
)

// refused checks that a call gets the refusal, and leaves every table as it was.
func (f *fixture) refused(status int, code string, call func() error) {
	f.Helper()
	before := f.dump()
	err := call()
	if got, ok := errors.AsType[*protocol.Error](err); !ok || got.Status != status || got.Code != code || got.Message == "" {
		f.Errorf("got %#v (%v), want %d %s", got, err, status, code)
	}
	if f.dump() != before {
		f.Errorf("%v: the database changed", err)
	}
}

// send calls the handler as an agent, and returns the refusal that it expects.
func (f *fixture) send(agent string, r *http.Request) error {
	if agent != "" {
		r.Header.Set("Authorization", "Bearer "+f.tokens[agent])
	}
	w := httptest.NewRecorder()
	f.server.Config.Handler.ServeHTTP(w, r)
	refusal := &protocol.Error{Status: w.Code}
	return errors.Join(refusal, json.Unmarshal(w.Body.Bytes(), refusal))
}

func TestBadRequestsChangeNothing(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		task := "/v1/tasks/" + f.assign().ID
		must(f.a.Request(f.Context(), protocol.Request{Executor: "b", Traits: []string{"one"}, Key: "used"}))
		for _, c := range []struct {
			agent, route, body string
			status             int
			code               string
		}{
			{"a", "GET /v2", ``, 404, "not_found"},
			{"a", "DELETE /v1/tasks", ``, 405, "wrong_method"},
			{"a", "POST /v1/tasks", ``, 400, "malformed"},
			{"a", "POST /v1/tasks", `{"executor":"b","trait":"one"}`, 400, "malformed"},
			{"a", "POST /v1/tasks", `{"executor":"b","traits":["one"]} {}`, 400, "malformed"},
			{"a", "POST /v1/tasks", `{"executor":"b\u0000","traits":["one"]}`, 400, "malformed"},
			{"a", "POST /v1/tasks", `{"executor":"b","traits":["one"],"key":"a b"}`, 400, "malformed"},
			{"a", "POST /v1/tasks", `{"executor":"b","traits":["two"],"key":"used"}`, 409, "key_reused"},
			{"a", "POST /v1/tasks", `{"executor":"b","traits":["../one"]}`, 422, "wrong_traits"},
			{"a", "POST /v1/tasks", `{"executor":"b","traits":["one","other-model"]}`, 422, "wrong_traits"},
			{"a", "POST /v1/tasks", `{"executor":"nobody","traits":["one"]}`, 403, "forbidden"},
			{"c", "POST /v1/tasks", `{"executor":"b","traits":["one"]}`, 403, "forbidden"},
			{"a", "POST /v1/tasks", strings.Repeat(" ", maxRequestBytes+1), 413, "too_large"},
			{"a", "GET /v1/tasks/%00%ff", ``, 404, "not_found"},
			{"a", "GET /v1/trajectories/b?after=x", ``, 400, "malformed"},
			{"a", "GET /v1/trajectories/%00", ``, 400, "malformed"},
			{"b", "PUT /v1/me/allowed/nobody", ``, 404, "not_found"},
			{"b", "DELETE /v1/me/allowed/%ff", ``, 400, "malformed"},
			{"c", "GET " + task, ``, 404, "not_found"},
			{"c", "POST " + task + "/accept", `{"claim":"claim"}`, 404, "not_found"},
			{"c", "POST " + task + "/decline", `{"claim":"claim"}`, 404, "not_found"},
			{"c", "POST " + task + "/submit", `{}`, 404, "not_found"},
			{"a", "POST " + task + "/accept", `{"claim":"claim"}`, 403, "forbidden"},
			{"a", "POST " + task + "/decline", `{"claim":"claim"}`, 403, "forbidden"},
			{"a", "POST " + task + "/submit", `{}`, 403, "forbidden"},
			{"b", "POST " + task + "/accept", `{}`, 400, "malformed"},
			{"b", "POST " + task + "/accept", `{"claim":"other"}`, 409, "taken"},
			{"b", "POST " + task + "/decline", `{}`, 409, "taken"},
			{"b", "POST " + task + "/decline", `{"claim":"claim","reason":"` + strings.Repeat("x", 201) + `"}`, 400, "malformed"},
			{"b", "POST " + task + "/submit", `{"probes":["AAA="]}`, 400, "malformed"},
			{"b", "POST " + task + "/submit", `{"changes":[{"parts":[{"vector":[NaN]}]}]}`, 400, "malformed"},
			{"b", "POST " + task + "/submit", `{"changes":[` + strings.Repeat("{},", maxValues+1) + `{}]}`, 413, "too_large"},
		} {
			method, path, _ := strings.Cut(c.route, " ")
			f.refused(c.status, c.code, func() error { return f.send(c.agent, httptest.NewRequest(method, path, strings.NewReader(c.body))) })
		}
		for route := range new(server).routes() {
			if method, path, _ := strings.Cut(route, " "); strings.HasPrefix(path, "/v1/") {
				for _, agent := range []string{"", "one with no token"} {
					f.refused(401, "unauthorized", func() error { return f.send(agent, httptest.NewRequest(method, path, nil)) })
				}
			}
		}
	})
}

func TestBadSubmissionsChangeNothing(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		type submission = protocol.Submission
		ctx, earlier, a := f.Context(), f.assign(), f.assign()
		f.complete(earlier, edit(earlier, 0), false)
		submit := func(id string, s *submission) func() error {
			return func() error { return errorOf(f.b.Submit(ctx, id, s)) }
		}
		values := func(v ...float32) func(*submission) {
			return func(s *submission) { s.Changes[0].Parts[0].Vector = v }
		}
		for code, spoilers := range map[string][]func(*submission){
			"wrong_vector": {values(1, 0), values(1, 0, float32(math.NaN())), values(0, 0, 0)},
			"wrong_embedder": {
				func(s *submission) { s.Method = vector.Paper },
				func(s *submission) { s.Embedder.Model, s.Embedder.Digest = "other", "sha256:ff" },
				func(s *submission) { s.Embedder.Dimensions = 2 },
				func(s *submission) { s.Embedder.Backend = "other" },
				func(s *submission) { s.Embedder.Backend, s.Probes = "other", []vector.Floats{{1}} },
				func(s *submission) { s.Embedder.Backend, s.Probes = "other", []vector.Floats{{1, 1, 0}} },
			},
			"wrong_runtime": {
				func(s *submission) { s.Runtime.Kind = "" },
				func(s *submission) { s.Runtime.Image = image },
				func(s *submission) { s.Runtime = protocol.Runtime{Kind: protocol.Podman, Image: image + "1"} },
			},
			"wrong_tree": {
				func(s *submission) { s.Before.Leaves = s.After.Leaves },
				func(s *submission) { s.After.Leaves = s.After.Leaves[1:] },
				func(s *submission) { s.After = protocol.NewTree(append(s.After.Leaves, s.After.Leaves[0])) },
				func(s *submission) { s.After = protocol.NewTree([]protocol.Leaf{{ID: "SKILL.md", Digest: "text"}}) },
				func(s *submission) { s.After = s.Before },
				func(s *submission) { s.Changes = nil },
				func(s *submission) { s.Changes = append(s.Changes, s.Changes...) },
				func(s *submission) { s.Changes[0].Status, s.Changes[0].Parts = protocol.New, nil },
				func(s *submission) { s.Changes[0].Status = protocol.Unreadable },
			},
		} {
			for _, spoil := range spoilers {
				s := a.Sign(edit(a, 1), binary, false)
				spoil(s)
				f.refused(422, code, submit(a.ID, a.Sign(s.Evaluation, s.Runtime, false)))
			}
		}
		for _, alter := range []func(*submission){values(0, 1, 0), func(s *submission) { s.Restart = true }, func(s *submission) { s.MAC = "" }} {
			s := a.Sign(edit(a, 1), binary, false)
			alter(s)
			f.refused(403, "bad_mac", submit(a.ID, s))
		}
		extended := *a
		extended.Expires = a.Expires.Add(time.Hour)
		f.refused(409, "replay", submit(a.ID, extended.Sign(edit(a, 1), binary, false)))
		f.refused(409, "replay", submit(a.ID, earlier.Sign(edit(a, 0), binary, false)))
		f.refused(409, "closed", submit(earlier.ID, earlier.Sign(edit(a, 1), binary, false)))
		f.complete(a, edit(a, 1), false)
	})
}

func TestLimits(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		ctx, a := f.Context(), f.assign()
		upload := func(body io.Reader, length int64) error {
			r := httptest.NewRequest(http.MethodPost, "/v1/tasks/"+a.ID+"/submit", body)
			r.ContentLength = length
			return f.send("b", r)
		}
		f.refused(413, "too_large", func() error { return upload(nil, protocol.MaxSubmissionBytes+1) })
		f.refused(413, "too_large", func() error { return upload(strings.NewReader(`{"mac":"`+strings.Repeat("m", 2*maxPieceBytes)), -1) })
		heavy := `{"mac":"` + strings.Repeat(",", maxValues) + strings.Repeat(" ", 2*chunkBytes)
		for range shareBytes / footprint(int64(len(heavy)), maxValues, int64(len(heavy))) {
			body, writer := io.Pipe()
			done := make(chan error)
			go func() { done <- upload(body, -1) }()
			must(io.WriteString(writer, heavy)) // returns once the server has read it
			defer func() { _, _ = writer.Close(), <-done }()
		}
		f.refused(429, "busy", func() error { return upload(strings.NewReader(heavy), -1) })
		f.complete(a, edit(a, 0), false)

		for range store.MaxOpen {
			f.request()
		}
		request := func(c *protocol.Client, executor string) func() error {
			return func() error {
				return errorOf(c.Request(ctx, protocol.Request{Executor: executor, Traits: []string{"one"}}))
			}
		}
		f.refused(409, "queue_full", request(f.a, "b"))

		for range 2 * testRate {
			must(f.c.Me(ctx))
		}
		f.refused(429, "rate_limited", request(f.c, "c"))
		must(f.b.Me(ctx))
		f.pass(time.Second)
		must(0, request(f.c, "c")())
	})
}
