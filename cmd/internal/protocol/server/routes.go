package server

import (
	"cmp"
	_ "embed" // for openapi.yaml
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/vector"
)

//go:embed openapi.yaml
var openAPI []byte

func (s *server) routes() map[string]action {
	return map[string]action{
		"GET /healthz":                    s.health,
		"GET /openapi.yaml":               func(*call) (any, error) { return document{"application/yaml", openAPI}, nil },
		"GET /v1/me":                      s.me,
		"PUT /v1/me/allowed/{agent}":      s.allow,
		"DELETE /v1/me/allowed/{agent}":   s.disallow,
		"POST /v1/tasks":                  s.request,
		"GET /v1/tasks/{id}":              s.task,
		"GET /v1/trajectories/{executor}": s.trajectory,
		"GET /v1/inbox":                   func(c *call) (any, error) { return s.store.Inbox(c.Context(), c.agent) },
		"POST /v1/tasks/{id}/accept":      s.accept,
		"POST /v1/tasks/{id}/decline":     s.decline,
		"POST /v1/tasks/{id}/submit":      s.submit,
	}
}

func (s *server) health(c *call) (any, error) {
	return map[string]string{"status": "ok"}, s.store.Ping(c.Context())
}

func (s *server) me(c *call) (any, error) { return s.store.Me(c.Context(), c.agent) }

func (s *server) allow(c *call) (any, error) {
	if err := s.store.Allow(c.Context(), c.agent, c.PathValue("agent")); err != nil {
		return nil, err
	}
	return s.me(c)
}

func (s *server) disallow(c *call) (any, error) {
	if err := s.store.Disallow(c.Context(), c.agent, c.PathValue("agent")); err != nil {
		return nil, err
	}
	return s.me(c)
}

func (s *server) request(c *call) (any, error) {
	var r protocol.Request
	if err := c.decode(&r); err != nil {
		return nil, err
	}
	if len(r.Traits) == 0 {
		r.Traits = slices.Collect(maps.Keys(s.traits))
	}
	slices.Sort(r.Traits)
	r.Traits = slices.Compact(r.Traits)
	traits, err := s.lookUp(r.Traits)
	if err != nil {
		return nil, err
	}
	task, created, err := s.store.Create(c.Context(), protocol.Task{
		Requester: c.agent, Executor: r.Executor, Traits: r.Traits,
		Evaluator: s.Evaluator, Method: traits[0].Method, Rule: traits[0].laterRule(), Embedder: traits[0].Embedder,
	}, r.Key, s.Expiry)
	if created {
		c.status = http.StatusCreated
	}
	return task, err
}

// lookUp returns traits that one embedding pass can serve.
func (s *server) lookUp(names []string) (traits []trait, err error) {
	for _, name := range names {
		t, ok := s.traits[name]
		if !ok {
			return nil, refuse(http.StatusUnprocessableEntity, "wrong_traits", "the server has no trait %.64q; it has %s", name, strings.Join(slices.Sorted(maps.Keys(s.traits)), ", "))
		}
		if traits = append(traits, t); t.Method != traits[0].Method || t.Rule != traits[0].Rule || t.Embedder != traits[0].Embedder {
			return nil, refuse(http.StatusUnprocessableEntity, "wrong_traits", "%s and %s differ in method, rule or embedder; request them separately", names[0], name)
		}
	}
	return traits, nil
}

func (s *server) task(c *call) (any, error) {
	return s.store.Task(c.Context(), c.agent, c.PathValue("id"))
}

func (s *server) trajectory(c *call) (any, error) {
	after, err := strconv.ParseInt(cmp.Or(c.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "malformed", "after must be a sequence number")
	}
	return s.store.Trajectory(c.Context(), c.agent, c.PathValue("executor"), after)
}

func (s *server) accept(c *call) (any, error) {
	var r protocol.Claim
	if err := c.decode(&r); err != nil {
		return nil, err
	}
	a, err := s.store.Accept(c.Context(), c.agent, c.PathValue("id"), r.Claim, s.Lease)
	a.Origins = a.Method != vector.Paper
	return a, err
}

func (s *server) decline(c *call) (any, error) {
	var r protocol.Refusal
	if err := c.decode(&r); err != nil {
		return nil, err
	}
	if err := s.store.Decline(c.Context(), c.agent, c.PathValue("id"), r); err != nil {
		return nil, err
	}
	return s.task(c)
}
