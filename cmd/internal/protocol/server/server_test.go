package server

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/servertest"
	"github.com/traitvec/traitvec/cmd/internal/protocol/server/store"
	"github.com/traitvec/traitvec/vector"
)

func TestFourSteps(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		ctx := f.Context()
		task := f.request("two")
		if inbox := must(f.b.Inbox(ctx)); len(inbox) != 1 || !reflect.DeepEqual(&inbox[0], task) || task.Evaluator != image {
			f.Fatalf("the inbox is %+v, and the task %+v", inbox, task)
		}
		a := must(f.b.Accept(ctx, task.ID, "claim"))
		leaf := servertest.Leaf
		e := edit(a, 0)
		e.Before = protocol.NewTree([]protocol.Leaf{leaf(0, 0), leaf(1, 0), leaf(2, 0), leaf(4, 0)})
		e.After = protocol.NewTree([]protocol.Leaf{leaf(0, 1), leaf(2, 1), leaf(3, 0), leaf(4, 0)})
		for i, status := range []protocol.Status{protocol.Deleted, protocol.Unreadable, protocol.New} {
			e.Changes = append(e.Changes, protocol.Change{File: protocol.File{ID: leaf(i+1, 0).ID, Status: status}})
		}
		e.Embedder.Backend, e.Probes = "another that agrees", []vector.Floats{{1, 0.01, 0}}
		runtime := protocol.Runtime{Kind: protocol.Bubblewrap, Image: image}
		receipt := must(f.b.Submit(ctx, task.ID, a.Sign(e, runtime, false)))

		r := must(f.a.Task(ctx, task.ID)).Result
		if r.Receipt != *receipt || r.Sequence != 1 || r.AfterRoot != e.After.Root || r.Runtime != runtime || !r.Flagged || r.FileCount != 4 {
			f.Errorf("got %+v", r)
		}
		if s := r.Files[0].Scores; len(s) != 2 || s[1].Trait != "two" || s[1].Score != 1 || s[1].Peak != 1 || !*s[1].Flagged {
			f.Errorf("the scores are %+v", s)
		}
		if file := r.Files[3]; file.Status != protocol.New || file.Scores != nil {
			f.Errorf("the new file is %+v", file)
		}
		if seen := must(f.b.Task(ctx, task.ID)); seen.State != protocol.Done || seen.Result != nil {
			f.Errorf("the executor sees %+v", seen)
		}
		for _, other := range []*protocol.Client{f.b, f.c} {
			if seen := must(other.Trajectory(ctx, "b")); len(seen) != 0 {
				f.Errorf("another agent sees %+v", seen)
			}
		}
		for _, secret := range []string{f.tokens["a"], string(a.Key), string(must(e.Changes[0].Parts[0].Vector.MarshalText()))} {
			if strings.Contains(f.dump(), secret) {
				f.Errorf("the database holds %s", secret)
			}
		}
	})
}

func TestRetriesChangeNothing(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		ctx := f.Context()
		twice := func(call func() any) any {
			f.Helper()
			first := call()
			before := f.dump()
			if second := call(); !reflect.DeepEqual(first, second) || f.dump() != before {
				f.Errorf("got %+v, then %+v, or the database changed", first, second)
			}
			return first
		}
		twice(func() any { return must(f.b.Allow(ctx, "c")) })
		twice(func() any { return must(f.b.Disallow(ctx, "c")) })
		task := twice(func() any {
			return must(f.a.Request(ctx, protocol.Request{Executor: "b", Traits: []string{"one"}, Key: "k"}))
		}).(*protocol.Task)
		a := twice(func() any { return must(f.b.Accept(ctx, task.ID, "claim")) }).(*protocol.Assignment)
		twice(func() any {
			defer f.pass(2 * time.Hour) // past the lease and the expiry
			return must(f.b.Submit(ctx, a.ID, a.Sign(edit(a, 0), binary, false)))
		})
		task = f.request()
		twice(func() any { return must(f.b.Decline(ctx, task.ID, protocol.Refusal{Reason: "not\x00now"})) })
		if seen := must(f.a.Task(ctx, task.ID)); seen.State != protocol.Declined || seen.Reason != `not\x00now` {
			f.Errorf("got %+v", seen)
		}
	})
}

func TestLeases(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		ctx := f.Context()
		first := f.assign()
		f.pass(50 * time.Second)
		must(f.b.Accept(ctx, first.ID, "claim"))
		f.pass(50 * time.Second)
		if inbox := must(f.b.Inbox(ctx)); len(inbox) != 0 {
			f.Fatalf("a renewed lease lapsed: %+v", inbox)
		}
		f.pass(10 * time.Second)
		if inbox := must(f.b.Inbox(ctx)); len(inbox) != 1 || inbox[0].State != protocol.Pending {
			f.Fatalf("a silent executor kept its lease: %+v", inbox)
		}
		late := func() error { return errorOf(f.b.Submit(ctx, first.ID, first.Sign(edit(first, 0), binary, false))) }
		f.refused(409, protocol.CodeLeaseLost, late)
		second := must(f.b.Accept(ctx, first.ID, "another"))
		f.refused(409, protocol.CodeLeaseLost, late)
		first.Nonce = second.Nonce
		f.refused(403, "bad_mac", late)
		f.complete(second, edit(second, 0), false)

		first = f.assign()
		f.pass(time.Hour)
		f.refused(409, protocol.CodeClosed, late)
		if seen := must(f.a.Task(ctx, first.ID)); seen.State != protocol.Expired || len(must(f.b.Inbox(ctx))) != 0 {
			f.Errorf("got %+v", seen)
		}
	})
}

func TestChain(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		ctx := f.Context()
		step := func(version int, restart bool, traits ...string) *protocol.Result {
			a := f.assign(traits...)
			return f.complete(a, edit(a, version), restart)
		}
		last := step(0, false, "two")
		a := f.assign()
		if a.Previous != last.AfterRoot {
			f.Errorf("told to start from %s, not %s", a.Previous, last.AfterRoot)
		}
		for _, forkOrGap := range []int{0, 2} {
			f.refused(409, protocol.CodeBrokenChain, func() error {
				return errorOf(f.b.Submit(ctx, a.ID, a.Sign(edit(a, forkOrGap), binary, false)))
			})
		}
		step(1, false)
		step(2, false, "two")
		step(7, true)
		step(8, false)
		e := edit(a, 9)
		e.After = protocol.NewTree([]protocol.Leaf{servertest.Leaf(1, 0), servertest.Leaf(2, 0)})
		e.Changes[0].Status, e.Changes[0].Parts = protocol.Deleted, nil
		f.complete(a, e, false)

		var got []string
		for _, r := range must(f.a.Trajectory(ctx, "b")) {
			line := fmt.Sprint(r.Sequence, r.Restarted, r.Restarts)
			for _, trait := range r.Traits {
				line += fmt.Sprintf(", %s %g since %d", trait.Trait, trait.Level, trait.Since)
			}
			got = append(got, line)
		}
		if want := []string{
			"1 false 0, one 1 since 1, two 1 since 1",
			"2 false 0, one 2 since 1",
			"3 false 0, one 3 since 1, two 1 since 3",
			"4 true 1, one 1 since 4",
			"5 false 1, one 2 since 4",
			"6 false 1, one 0 since 4",
		}; !reflect.DeepEqual(got, want) {
			f.Errorf("got %q", got)
		}
	})
}

func TestPermissionEnds(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		ctx := f.Context()
		a := f.assign()
		if me := must(f.b.Disallow(ctx, "a")); len(me.Allowed) != 0 || must(f.a.Task(ctx, a.ID)).State != protocol.Declined {
			f.Errorf("got %+v, or the task is still open", me)
		}
		request := protocol.Request{Executor: "b", Traits: []string{"one"}}
		f.refused(403, "forbidden", func() error { return errorOf(f.a.Request(ctx, request)) })
		must(f.b.Request(ctx, request))

		must(0, f.store.Revoke(ctx, "a"))
		must(f.agent("a").Task(ctx, a.ID))
		f.refused(401, "unauthorized", func() error { return errorOf(f.a.Task(ctx, a.ID)) })
	})
}

func TestVerifyFindsTampering(t *testing.T) {
	for statement, want := range map[string]string{
		`UPDATE log SET agent = 'c' WHERE number = 4`:                         "entry 4 does not match",
		`DELETE FROM log WHERE number = 2`:                                    "entry 2 is missing",
		`UPDATE tasks SET result = replace(result, '"score":1', '"score":0')`: "is not the one that entry 7 records",
		`DELETE FROM tasks WHERE state = 'done'`:                              "is not the one that entry 7 records",
		`DELETE FROM log WHERE number >= 7`:                                   "is not in the log",
		`DELETE FROM log WHERE number = 8`:                                    "cut short",
	} {
		onEachDatabase(t, func(f *fixture) {
			a := f.assign()
			f.complete(a, edit(a, 0), false)
			f.request()
			sound := must(f.store.Verify(f.Context(), ""))
			if !sound.Verified || sound.Entries != 8 || sound.Results != 1 || must(f.store.Verify(f.Context(), sound.Head)) != sound {
				f.Fatalf("got %+v", sound)
			}
			must(f.sql.Exec(statement))
			if got := must(f.store.Verify(f.Context(), sound.Head)); got.Verified || !strings.Contains(got.Problem, want) {
				f.Errorf("%s: got %+v", statement, got)
			}
		})
	}
}

func TestSchemaVersions(t *testing.T) {
	onEachDatabase(t, func(f *fixture) {
		before := f.dump()
		must(0, must(store.Open(f.Context(), f.location, false)).Close())
		if f.dump() != before {
			f.Error("opening again changed the database")
		}
		must(f.sql.Exec(`INSERT INTO migrations SELECT max(version) + 1 FROM migrations`))
		if _, err := store.Open(f.Context(), f.location, false); err == nil || !strings.Contains(err.Error(), "upgrade traitvec") {
			f.Errorf("a later schema gives %v", err)
		}
	})
}

func TestBadOptions(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"not pinned":  func(o *Options) { o.Evaluator = "example.test/evaluator:latest" },
		"at least 1s": func(o *Options) { o.Lease = 0 },
		"above 0":     func(o *Options) { o.Rate = math.NaN() },
		"two vectors": func(o *Options) { o.Vectors = []*vector.Vector{sample("one"), sample("one")} },
	} {
		o := Options{Expiry: time.Hour, Lease: time.Minute, Rate: 1}
		spoil(&o)
		if _, err := New(nil, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
