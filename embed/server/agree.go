package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/traitvec/traitvec/embed"
)

const (
	probeText = "Check the result before you report that the work is done."
	// sameModel is the least cosine between two servers on probeText.
	sameModel = 0.999
)

// compareServers asks every server for probeText. One that fails is left to
// rest, unless all do; one that differs from the first is an error.
func (e *Embedder) compareServers(ctx context.Context) error {
	servers := e.pool.endpoints
	answers, errs := make([]answer, len(servers)), make([]error, len(servers))
	var group sync.WaitGroup
	for i, s := range servers {
		group.Go(func() { answers[i], errs[i] = e.ask(ctx, s, e.splitter.window(probeText, 0)) })
	}
	group.Wait()
	first := slices.Index(errs, nil)
	if ctx.Err() != nil || first < 0 {
		return cmp.Or(ctx.Err(), errors.Join(errs...))
	}
	e.probe = answers[first].vectors[0]
	e.width = len(e.probe)
	for i, s := range servers {
		if errs[i] != nil {
			e.pool.fail(s, errs[i])
		} else if err := e.compare(s, answers[i].vectors[0]); err != nil {
			return fmt.Errorf("compared with %s, %w", servers[first].client, err)
		}
	}
	return nil
}

// compare checks a server's vector for probeText.
func (e *Embedder) compare(s *endpoint, v []float32) error {
	const remedy = "every URL must serve the same weights at the same precision"
	if len(v) != len(e.probe) {
		return fmt.Errorf("%s disagrees on a probe text (%d dimensions, not %d); %s", s.client, len(v), len(e.probe), remedy)
	}
	if cosine := embed.Cosine(v, e.probe); cosine < sameModel {
		return fmt.Errorf("%s disagrees on a probe text (cosine %.4f, under %g); %s", s.client, cosine, sameModel, remedy)
	}
	s.agrees.Store(true)
	return nil
}
