// Package server gets embeddings from servers: any that speaks OpenAI's API,
// Ollama, Text Embeddings Inference (TEI), or a Vertex AI endpoint.
//
// [Open] takes the URLs of one or more servers of the same model. It checks
// their replies, and never lets one cut a text.
package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/traitvec/traitvec/embed"
	"github.com/traitvec/traitvec/embed/internal/model"
	"github.com/traitvec/traitvec/internal/httpjson"
	"github.com/traitvec/traitvec/internal/hub"
	"github.com/traitvec/traitvec/internal/retry"
)

// version changes whenever what is sent for a text, or done with its vector, does.
const version = 1

// The defaults of [Options].
const (
	DefaultConcurrency = 4
	DefaultTimeout     = 10 * time.Minute
)

// retryWait is the pause before a first retry.
var retryWait = retry.First

// Options says which servers to ask, and for what. URLs and Model are required.
type Options struct {
	// URLs are servers of the same model, which share the load.
	URLs []string
	// API is "openai" (the default), "ollama", "tei" or "vertex".
	API string
	// Model is a hub name or a folder. It names the vectors, and is the source
	// of the tokenizer. Its weights are not read.
	Model string
	// Revision is a hub commit, branch or tag. The default is main.
	Revision string
	// ServedAs is the name sent to the server. The default is Model.
	ServedAs string
	// Instruction is put before each text, in the model's own template.
	Instruction string
	// Dimensions, unless 0, keeps only the first so many, normalized again.
	Dimensions int
	// Key, if set, is sent to each URL as a bearer token.
	Key string
	// Concurrency bounds the requests in flight at each URL.
	Concurrency int
	// Timeout bounds each attempt at a request.
	Timeout time.Duration
	// Warn is told that the model's files cannot be had, that one of
	// several servers has failed, or of a long pause. Its calls do not overlap.
	Warn func(error)
}

// An Embedder is a model on one or more servers.
type Embedder struct {
	api      api
	servedAs string
	pool     *pool
	splitter splitter
	identity embed.Identity
	width    int          // of the servers' vectors
	probe    []float32    // the vector that all servers must give for probeText, if Open asked
	context  atomic.Int64 // the most room that a request has asked for
}

// Open reads the model's small files, if it can. It asks the servers only if
// there are several, to see that they agree, or to learn the vectors' width.
func Open(ctx context.Context, o Options) (*Embedder, error) {
	o.API = cmp.Or(o.API, "openai")
	a, known := apis[o.API]
	switch {
	case !known:
		return nil, fmt.Errorf("unknown API %q; use openai, ollama, tei or vertex", o.API)
	case len(o.URLs) == 0:
		return nil, errors.New("no server URL is given")
	case o.Model == "":
		return nil, errors.New("name the model that the server runs")
	case o.Dimensions < 0 || o.Concurrency < 0 || o.Timeout < 0:
		return nil, fmt.Errorf("dimensions %d, concurrency %d and time-out %s must not be negative", o.Dimensions, o.Concurrency, o.Timeout)
	}
	if o.Warn == nil {
		o.Warn = func(error) {}
	}
	e := &Embedder{api: a, servedAs: cmp.Or(o.ServedAs, o.Model)}
	if err := e.connect(o); err != nil {
		return nil, err
	}
	if err := e.describe(ctx, o); err != nil {
		return nil, err
	}
	if e.width == 0 || len(e.pool.endpoints) > 1 {
		if err := e.compareServers(ctx); err != nil {
			return nil, err
		}
	}
	if o.Dimensions > e.width {
		return nil, fmt.Errorf("%s has %d dimensions, so it cannot give %d", o.Model, e.width, o.Dimensions)
	}
	e.identity.Dimensions = cmp.Or(o.Dimensions, e.width)
	return e, nil
}

// connect makes the pool, and names the backend. The name has a hash of the
// URLs, less their keys, because two servers may give one name to different weights.
func (e *Embedder) connect(o Options) error {
	e.pool = &pool{limit: cmp.Or(o.Concurrency, DefaultConcurrency), warn: o.Warn, freed: make(chan struct{})}
	var places []string
	for i, raw := range o.URLs {
		u, err := e.api.endpointURL(raw)
		if err != nil {
			return fmt.Errorf("server %d: %w", i+1, err)
		}
		client := httpjson.New(u, httpjson.Options{Key: o.Key, Timeout: cmp.Or(o.Timeout, DefaultTimeout), Wait: retryWait, Final: refusesLength, Warn: e.pool.tell})
		e.pool.endpoints = append(e.pool.endpoints, &endpoint{client: client})
		places = append(places, u.Scheme+"://"+u.Host+u.EscapedPath())
	}
	slices.Sort(places)
	hash := sha256.Sum256([]byte(strings.Join(places, "\n")))
	e.identity.Backend = strings.TrimSpace(fmt.Sprintf("%s/%d %x %s", o.API, version, hash[:6], o.ServedAs))
	return nil
}

// describe takes what it can from the model's files.
func (e *Embedder) describe(ctx context.Context, o Options) error {
	id := &e.identity
	id.Model, id.Pooling, id.Instruction = o.Model, "server", o.Instruction
	if hub.IsFolder(o.Model, o.Revision) {
		dir, err := filepath.Abs(o.Model)
		if err != nil {
			return err
		}
		id.Model = filepath.Base(dir)
	}
	e.splitter = splitter{prompt: model.Prompt(o.Model, o.Instruction), compose: strings.Contains(strings.ToLower(id.Model), "qwen")}

	m, err := model.Open(ctx, o.Model, hub.Options{Revision: o.Revision, Warn: o.Warn})
	var r *model.Reader
	if err == nil {
		id.Revision, id.Pooling, e.width = m.Repo.Revision, m.PoolingName(), m.Config.Width
		r, err = m.Reader(ctx, o.Instruction)
	}
	var empty [][]int32
	if err == nil && r.Prompt == "" {
		if empty, err = r.Windows(""); err == nil {
			e.splitter.empty = empty[0]
		}
	}
	if err == nil {
		e.splitter.prompt, e.splitter.count, e.splitter.context = r.Prompt, r.Count, m.Context
	} else if ctx.Err() == nil {
		o.Warn(fmt.Errorf("no tokenizer, so the server's token counts cannot be compared, and a text over its context is an error: %w", err))
	}
	return ctx.Err()
}

// Identity implements [embed.Embedder].
func (e *Embedder) Identity() embed.Identity { return e.identity }

// Embed implements [embed.Embedder]. A text longer than the model's context is
// read in windows, whose vectors are averaged. If a request fails on every
// server, Embed waits for those in flight, and returns the error along with an
// embedding for each text, whose Vector is nil where there is none.
//
// Without a tokenizer, Tokens is the server's count for a text of over 256
// bytes, if it gives one, and otherwise 0.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([]embed.Embedding, error) {
	windows := make([][]*window, len(texts))
	for i, text := range texts {
		err := ctx.Err()
		if err == nil {
			windows[i], err = e.splitter.split(text)
		}
		if err != nil {
			return nil, fmt.Errorf("text %d: %w", i+1, err)
		}
	}
	err := e.embedAll(ctx, e.batches(slices.Concat(windows...)))

	out := make([]embed.Embedding, len(texts))
	for i, parts := range windows {
		if slices.ContainsFunc(parts, func(w *window) bool { return w.vector == nil }) {
			continue
		}
		var weights []int
		var vectors [][]float32
		tokens := 0
		for _, w := range parts {
			weights, vectors, tokens = append(weights, max(w.tokens, 1)), append(vectors, w.vector), tokens+w.tokens
		}
		combined := model.Combine(weights, vectors, e.identity.Dimensions)
		if math.IsNaN(embed.Cosine(combined.Vector, combined.Vector)) {
			err = cmp.Or(err, fmt.Errorf("text %d: the first %d dimensions of its vector are zero", i+1, e.identity.Dimensions))
			continue
		}
		combined.Tokens = tokens
		out[i] = combined
	}
	return out, err
}

// embedAll fills in the windows' vectors. It starts no batch once one has failed.
func (e *Embedder) embedAll(ctx context.Context, batches [][]*window) error {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(batches), min(len(batches), e.pool.limit)*len(e.pool.endpoints)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(batches) && waiting.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := e.pool.run(waiting, func(s *endpoint) error { return e.embedBatch(ctx, s, batches[i]) }); err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(waiting)
}
