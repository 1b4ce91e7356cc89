package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	random "math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/servertest"
	"github.com/traitvec/traitvec/traits"
)

// BenchmarkServe offers b.N tasks at a fixed rate, whether or not the server keeps
// up, to agents that poll each second. Every task is for all the shipped traits.
// Each request goes to a random replica and is not retried, so any refusal fails it.
func BenchmarkServe(b *testing.B) {
	for name, d := range deployments {
		b.Run(name, func(b *testing.B) { benchmarkServe(b, d) })
	}
}

func benchmarkServe(b *testing.B, d deployment) {
	const agents, perSecond, files, passages = 200, 100, 50, 4
	v, err := traits.Load(defaultTrait + "@1") // the widest vectors
	if err != nil {
		b.Fatal(err)
	}
	location, parts := d.database(b), servertest.Parts(passages, v.Embedder.Dimensions)
	db, tokens := issueTokens(b, location, agents)
	clients := make([][]*protocol.Client, agents)
	for range d.replicas {
		url := startServer(b, location).url
		for i, token := range tokens {
			clients[i] = append(clients[i], connect(b, url, token))
		}
	}
	client := func(agent int) *protocol.Client { return clients[agent%agents][random.N(d.replicas)] }
	for i := range agents {
		if _, err := client(i).Allow(b.Context(), fmt.Sprint((i+1)%agents)); err != nil {
			b.Fatal(err)
		}
	}

	var mutex sync.Mutex
	var submitted atomic.Int64
	latencies, ends := map[string][]time.Duration{}, map[string][]time.Time{}
	record := func(step string, start time.Time) {
		mutex.Lock()
		defer mutex.Unlock()
		latencies[step], ends[step] = append(latencies[step], time.Since(start)), append(ends[step], time.Now())
	}
	execute := func(ctx context.Context, agent, version int, task protocol.Task) error {
		start := time.Now()
		a, err := client(agent).Accept(ctx, task.ID, rand.Text())
		if record("accept", start); err != nil {
			return err
		}
		submission := a.Sign(servertest.Edit(task, files, version, parts), ownBinary, false)
		start = time.Now()
		_, err = client(agent).Submit(ctx, task.ID, submission)
		record("submit", start)
		submitted.Add(1)
		start = time.Now()
		_, readErr := client(agent+1).Task(ctx, task.ID)
		record("result", start)
		return cmp.Or(err, readErr)
	}

	b.ResetTimer()
	group, ctx := errgroup.WithContext(b.Context())
	for i := range agents {
		group.Go(func() error {
			time.Sleep(random.N(time.Second))
			for version, tick := 0, time.Tick(time.Second); submitted.Load() < int64(b.N); <-tick {
				start := time.Now()
				inbox, err := client(i).Inbox(ctx)
				record("poll", start)
				for ; err == nil && len(inbox) > 0; inbox, version = inbox[1:], version+1 {
					err = execute(ctx, i, version, inbox[0])
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	for i, begin := 0, time.Now(); i < b.N && ctx.Err() == nil; i++ {
		due := begin.Add(time.Duration(i) * time.Second / perSecond)
		time.Sleep(time.Until(due))
		group.Go(func() error {
			defer record("request", due)
			_, err := client(i+1).Request(ctx, protocol.Request{Executor: fmt.Sprint(i % agents)})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	b.StopTimer()
	wantLogged(b, db, 2*agents+3*b.N, b.N) // so each task was accepted once

	b.ReportMetric(0, "ns/op")
	for step, all := range latencies {
		slices.Sort(all)
		b.ReportMetric(all[len(all)*99/100].Seconds()*1000, step+"-p99-ms")
	}
	b.ReportMetric(latencies["submit"][b.N/2].Seconds()*1000, "submit-p50-ms")
	for _, step := range []string{"poll", "submit"} {
		// Rates leave out the first and last tenth, when the load is rising or draining.
		all := ends[step]
		if steady := all[len(all)/10 : len(all)-len(all)/10]; len(steady) > 1 {
			b.ReportMetric(float64(len(steady)-1)/steady[len(steady)-1].Sub(steady[0]).Seconds(), step+"s/s")
		}
	}
}
