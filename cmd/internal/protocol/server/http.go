package server

import (
	"bytes"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/internal/plain"
)

var refuse = protocol.Refuse

// A call is one request, and what is known of its answer.
type call struct {
	*http.Request
	agent  string
	status int
}

// An action returns the reply, which is sent as JSON unless it is a document.
type action func(*call) (any, error)

type document struct {
	contentType string
	body        []byte
}

func (s *server) handler() http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for pattern, act := range s.routes() {
		method, path, _ := strings.Cut(pattern, " ")
		methods[path] = append(methods[path], method)
		if strings.HasPrefix(path, "/v1/") {
			act = s.authenticated(act)
		}
		mux.Handle(pattern, s.answer(act))
	}
	for path, allowed := range methods {
		allow := strings.Join(allowed, ", ")
		refusal := s.answer(func(*call) (any, error) {
			return nil, refuse(http.StatusMethodNotAllowed, "wrong_method", "%s takes %s", path, allow)
		})
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", allow)
			refusal(w, r)
		})
	}
	mux.Handle("/", s.answer(func(*call) (any, error) {
		return nil, refuse(http.StatusNotFound, "not_found", "there is no such route; see /openapi.yaml")
	}))
	return mux
}

func (s *server) authenticated(act action) action {
	return func(c *call) (_ any, err error) {
		scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return nil, refuse(http.StatusUnauthorized, "unauthorized", `send a token, as "Authorization: Bearer TOKEN"; traitvec admin issue makes one`)
		}
		if c.agent, err = s.store.Authenticate(c.Context(), strings.TrimSpace(token)); err != nil {
			return nil, err
		}
		limiter, _ := s.limiters.LoadOrStore(c.agent, rate.NewLimiter(rate.Limit(s.Rate), int(min(math.Ceil(2*s.Rate), math.MaxInt32))))
		if !limiter.(*rate.Limiter).AllowN(s.store.Now(), 1) {
			return nil, refuse(http.StatusTooManyRequests, "rate_limited", "%s may make %g requests a second", c.agent, s.Rate)
		}
		return act(c)
	}
}

// answer runs an action, sends its reply or refusal, and logs the request without its content.
func (s *server) answer(act action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start, c, level := time.Now(), &call{Request: r, status: http.StatusOK}, slog.LevelInfo
		reply, err := act(c)
		fields := []any{"route", r.Pattern, "agent", c.agent, "task", r.PathValue("id"), "remote", r.RemoteAddr}
		if err != nil {
			refusal, ok := errors.AsType[*protocol.Error](err)
			if !ok {
				refusal = &protocol.Error{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: "the server's database failed; try again"}
				if r.Context().Err() == nil {
					level = slog.LevelError
				}
				fields = append(fields, "error", err.Error())
			}
			reply, c.status, fields = refusal, refusal.Status, append(fields, "code", refusal.Code)
		} else if r.Method == http.MethodGet {
			level = slog.LevelDebug // polls would drown the rest
		}
		switch c.status {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer")
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "1")
		}
		d, ok := reply.(document)
		if !ok {
			var encoded bytes.Buffer
			_ = plain.JSON(&encoded).Encode(reply) // every reply's numbers are finite
			d = document{"application/json", encoded.Bytes()}
		}
		w.Header().Set("Content-Type", d.contentType)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(c.status)
		_, _ = w.Write(d.body) // a client that has gone will ask again
		s.Log.Log(r.Context(), level, "request", append(fields, "status", c.status, "ms", float64(time.Since(start).Microseconds())/1000)...)
	}
}
