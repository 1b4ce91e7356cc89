package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// No request is answered until every server has as many as it may.
func TestServersShareBoundedLoad(t *testing.T) {
	const servers, limit = 3, 2
	var arrived atomic.Int64
	full := make(chan struct{})
	var urls []string
	for range servers {
		var busy atomic.Int64
		f := &fake{before: func(_ http.ResponseWriter, r *http.Request, inputs []string) bool {
			if inputs[0] == probeText {
				return false
			}
			defer busy.Add(-1)
			if n := busy.Add(1); n > limit {
				t.Errorf("%d requests at once", n)
			}
			if arrived.Add(1) == servers*limit {
				close(full)
			}
			select {
			case <-full:
			case <-t.Context().Done():
			}
			return false
		}}
		urls = append(urls, f.start(t, "tei"))
	}
	e := open(t, Options{URLs: urls, API: "tei", Concurrency: limit, Timeout: 20 * time.Second})
	var calls sync.WaitGroup
	for range 3 { // the bound holds over all calls
		calls.Go(func() {
			if _, err := e.Embed(t.Context(), numbered(30)); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if arrived.Load() != 90 {
		t.Errorf("%d requests for 90 texts", arrived.Load())
	}
}

func failsWhile(down *atomic.Bool) *fake {
	return &fake{before: func(http.ResponseWriter, *http.Request, []string) bool {
		if down.Load() {
			panic(http.ErrAbortHandler) // drops the connection
		}
		return false
	}}
}

func TestFailover(t *testing.T) {
	var firstDown, secondDown atomic.Bool
	var warnings []error
	urls := []string{failsWhile(&firstDown).start(t, ""), failsWhile(&secondDown).start(t, "")}
	e := open(t, Options{URLs: urls, Warn: func(err error) { warnings = append(warnings, err) }})
	firstDown.Store(true)
	wantVectors(t, e, numbered(100)...)
	if len(warnings) != 1 {
		t.Fatalf("warnings: %v", warnings)
	}
	wantError(t, warnings[0], urls[0], "goes to the other servers")

	secondDown.Store(true)
	_, err := e.Embed(t.Context(), numbered(1))
	wantError(t, err, urls...)

	firstDown.Store(false)
	wantVectors(t, e, numbered(20)...)
}

func TestServersMustAgree(t *testing.T) {
	var goodDown, otherDown atomic.Bool
	other := failsWhile(&otherDown)
	other.vectors = func(_ []string, v [][]any) [][]any {
		slices.Reverse(v[0])
		return v
	}
	o := Options{URLs: []string{failsWhile(&goodDown).start(t, ""), other.start(t, "")}, Model: tiny}
	_, err := Open(t.Context(), o)
	wantError(t, err, "disagrees on a probe text", o.URLs[1])

	// One that was down at first is compared before it gets work.
	otherDown.Store(true)
	e := open(t, o)
	otherDown.Store(false)
	goodDown.Store(true)
	_, err = e.Embed(t.Context(), numbered(1))
	wantError(t, err, "disagrees on a probe text")
}

func TestServerThatNeverAnswers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := &fake{before: func(_ http.ResponseWriter, r *http.Request, inputs []string) bool {
		if inputs[0] == "interrupt" {
			cancel()
		}
		<-r.Context().Done()
		return true
	}}
	_, err := f.open(t, Options{Timeout: 20 * time.Millisecond}).Embed(ctx, []string{"text"})
	wantError(t, err, "no reply in time", "--timeout")
	if _, err := f.open(t, Options{}).Embed(ctx, []string{"interrupt"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after an interrupt", err)
	}
}
