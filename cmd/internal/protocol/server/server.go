// Package server is the trusted server of docs/protocol.md. It hands out tasks,
// applies the trait vectors to what executors submit, and keeps the record.
//
// [New] returns the handler, and [Serve] runs it.
package server

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/vector"
)

// Options configure [New]. All but Evaluator are needed.
type Options struct {
	// Vectors are the traits that may be requested.
	Vectors []*vector.Vector
	// Evaluator is the image that executors run, as REF@sha256:….
	Evaluator string
	// Expiry is how long a task stays open, and Lease how long an acceptance holds it.
	Expiry, Lease time.Duration
	// Rate is the requests a second that each agent may make, in bursts of twice as many.
	Rate float64
	Log  *slog.Logger
}

type trait struct {
	*vector.Vector
	digest string
}

// laterRule is the trait's rule as messages name it: the first rule goes without saying.
func (t trait) laterRule() vector.Rule {
	if t.Rule == vector.RuleFor(t.Method) {
		return vector.Rule{}
	}
	return t.Rule
}

type server struct {
	Options
	store  *store.Store
	traits map[string]trait
	// limiters holds a *rate.Limiter for each agent.
	limiters sync.Map
	memory   budget
}

var pinned = regexp.MustCompile(`^[^@\s-][^@\s]*@sha256:[0-9a-f]{64}$`)

// New returns the server's handler.
func New(db *store.Store, o Options) (http.Handler, error) {
	switch {
	case o.Evaluator != "" && !pinned.MatchString(o.Evaluator):
		return nil, fmt.Errorf("the evaluator %q is not pinned; give it as REF@sha256: and 64 hexadecimal digits", o.Evaluator)
	case o.Lease < time.Second || o.Expiry < time.Second:
		return nil, errors.New("the lease and the expiry must each be at least 1s")
	case !(o.Rate > 0):
		return nil, errors.New("the rate must be above 0")
	}
	s := &server{Options: o, store: db, traits: map[string]trait{}, memory: budget{byAgent: map[string]int64{}}}
	for _, v := range o.Vectors {
		encoded, err := v.Encode()
		if err != nil {
			return nil, err
		}
		if _, taken := s.traits[v.Trait.Name]; taken {
			return nil, fmt.Errorf("two vectors are named %s; serve one of them", v.Trait.Name)
		}
		s.traits[v.Trait.Name] = trait{v, fmt.Sprintf("sha256:%x", sha256.Sum256(encoded))}
	}
	return s.handler(), nil
}

// Serve answers at an address, with TLS if given the PEM files, until ctx ends.
// Then it lets the requests under way finish, for up to 30 seconds.
func Serve(ctx context.Context, h http.Handler, log *slog.Logger, address, certFile, keyFile string) error {
	s := &http.Server{
		Handler: h, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), MaxHeaderBytes: 16 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 5 * time.Minute, WriteTimeout: 6 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	scheme, serve := "http", s.Serve
	if certFile != "" || keyFile != "" {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return fmt.Errorf("TLS needs a certificate and its key, both as PEM files: %w", err)
		}
		s.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
		scheme, serve = "https", func(l net.Listener) error { return s.ServeTLS(l, "", "") }
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Info("listening", "url", scheme+"://"+listener.Addr().String())
	if scheme == "http" && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		log.Warn("tokens and vectors will cross the network in clear; give --tls-cert and --tls-key, or put a TLS proxy in front")
	}
	failed := make(chan error, 1)
	go func() { failed <- serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	if err := s.Shutdown(grace); err != nil {
		log.Warn("some requests did not finish; their agents can retry", "error", err)
		return s.Close()
	}
	return nil
}
