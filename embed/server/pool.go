package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/traitvec/traitvec/internal/httpjson"
)

// rest is how long a server that failed gets no work that another can take.
const rest = time.Minute

// An endpoint is one server, and what is known of it.
type endpoint struct {
	client *httpjson.Client
	// agrees is set once it has matched the others on the probe, and ordered
	// once a text from a batch has matched the same text alone.
	agrees, ordered atomic.Bool
	// whole is the length in tokens up to which it is known to cut nothing.
	whole atomic.Int64

	busy   int       // requests in flight; the pool guards it
	failed time.Time // likewise
}

// A pool shares work among endpoints, over all calls of Embed.
type pool struct {
	endpoints []*endpoint
	limit     int // of requests in flight at each endpoint
	warn      func(error)

	mu    sync.Mutex
	freed chan struct{} // closed, and replaced, when a request ends
	turn  int           // the endpoint that wins the next tie
}

// run calls work with one endpoint after another until it succeeds.
func (p *pool) run(ctx context.Context, work func(*endpoint) error) error {
	var tried []*endpoint
	var errs []error
	for len(tried) < len(p.endpoints) {
		s, err := p.acquire(ctx, tried)
		if err != nil {
			return err
		}
		err = work(s)
		tried, errs = append(tried, s), append(errs, err)
		if err != nil && ctx.Err() == nil && !errors.Is(err, errTooLong) {
			p.fail(s, err)
		}
		p.release(s)
		if err == nil {
			return nil
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return errors.Join(errs...)
}

// acquire waits for room at an endpoint that has not been tried.
func (p *pool) acquire(ctx context.Context, tried []*endpoint) (*endpoint, error) {
	for ctx.Err() == nil {
		p.mu.Lock()
		s, freed := p.best(tried), p.freed
		if s.busy < p.limit {
			s.busy++
			p.turn = slices.Index(p.endpoints, s) + 1
			p.mu.Unlock()
			return s, nil
		}
		p.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// best returns the least busy endpoint. It is a resting one only if no other is left.
func (p *pool) best(tried []*endpoint) *endpoint {
	left := slices.Concat(p.endpoints[p.turn:], p.endpoints[:p.turn])
	left = slices.DeleteFunc(left, func(s *endpoint) bool { return slices.Contains(tried, s) })
	if awake := slices.DeleteFunc(slices.Clone(left), (*endpoint).resting); len(awake) > 0 {
		left = awake
	}
	return slices.MinFunc(left, func(a, b *endpoint) int { return a.busy - b.busy })
}

func (s *endpoint) resting() bool { return time.Since(s.failed) < rest }

func (p *pool) release(s *endpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.busy--
	close(p.freed)
	p.freed = make(chan struct{})
}

// fail rests an endpoint. Its first failure is a warning if another can go on.
func (p *pool) fail(s *endpoint, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := s.failed.IsZero()
	s.failed = time.Now()
	if first && slices.ContainsFunc(p.endpoints, func(s *endpoint) bool { return !s.resting() }) {
		p.warn(fmt.Errorf("%w; its work goes to the other servers", err))
	}
}

// tell passes on a warning, one at a time.
func (p *pool) tell(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warn(err)
}

// raise sets a to n if that is more, and returns its value.
func raise(a *atomic.Int64, n int) int {
	for {
		if old := a.Load(); old >= int64(n) || a.CompareAndSwap(old, int64(n)) {
			return max(int(old), n)
		}
	}
}
