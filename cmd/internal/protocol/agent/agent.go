// Package agent is the agents' side of the protocol, as docs/agents.md describes it.
//
// An [Executor] evaluates [Files] for the tasks that [Pending] finds. A requester
// needs only a [protocol.Client], and [Format] and [NeedsReview] for the result.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
	"github.com/traitvec/traitvec/cmd/internal/protocol/evaluator"
)

// An Executor evaluates its files for others.
type Executor struct {
	Client *protocol.Client
	State  *State
	// Run is the evaluator, of which Runtime gives the kind and the version.
	Run     func(ctx context.Context, image string, j evaluator.Job) (evaluator.Output, error)
	Runtime protocol.Runtime
	// Restart allows an evaluation that does not begin where the last one ended.
	Restart bool
	// RevealPaths sends the changed files' paths beside their IDs.
	RevealPaths bool
	Warn        func(string)
}

// An Outcome is what an executor knows of an evaluation. It holds no score.
type Outcome struct {
	protocol.Receipt
	Requester string `json:"requester"`
	Restarted bool   `json:"restarted"`
	// Files are those that changed, with their paths.
	Files []protocol.File `json:"files"`
}

// Pending returns the tasks in the inbox, and asks again for up to patience while there is none.
func Pending(ctx context.Context, c *protocol.Client, patience time.Duration) ([]protocol.Task, error) {
	for end := time.Now().Add(patience); ; {
		tasks, err := c.Inbox(ctx)
		if err != nil || len(tasks) > 0 || time.Now().After(end) {
			return tasks, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(PollInterval):
		}
	}
}

// PollInterval is how often a waiting agent asks the server.
const PollInterval = time.Second

// Evaluate accepts a task and submits what changed. A nil before means the files
// of the last evaluation for that requester, or none if this is the first.
func (x *Executor) Evaluate(ctx context.Context, task string, before, after Files) (*Outcome, error) {
	claim := x.State.Claim(task)
	a, err := x.Client.Accept(ctx, task, claim)
	if err != nil {
		return nil, err
	}
	runtime := x.Runtime
	if runtime.Kind != protocol.Binary {
		if runtime.Image = a.Evaluator; a.Evaluator == "" {
			return nil, fmt.Errorf("the server pins no evaluator; ask its operator to, or choose --runtime %s", protocol.Binary)
		}
	}
	leased, release := x.keepLease(ctx, a, claim)
	defer release()

	c := x.State.chain(a.Executor, a.Requester)
	before, restart, err := x.start(c, a, before)
	if err != nil {
		return nil, err
	}
	after = after.withOrigins(before)
	p := x.plan(a.Task, before, after)
	if a.Origins {
		x.addOrigins(&p, before, after)
	}
	e, err := x.evaluation(leased, runtime.Image, p, before, after)
	if err != nil {
		return nil, cmp.Or(context.Cause(leased), err)
	}
	if err := save(c.files(e.After.Root), after); err != nil {
		return nil, err
	}
	// The key is another if the lease lapsed meanwhile.
	if a, err = x.Client.Accept(ctx, task, claim); err != nil {
		return nil, err
	}
	receipt, err := x.Client.Submit(ctx, task, a.Sign(e, runtime, restart))
	if err != nil {
		return nil, err
	}
	c.keepOnly(e.After.Root)
	return &Outcome{*receipt, a.Requester, restart, append([]protocol.File{}, p.files...)}, nil
}

// start returns the files to compare with, and whether that restarts the chain.
func (x *Executor) start(c chain, a *protocol.Assignment, before Files) (_ Files, restart bool, err error) {
	if a.Previous == "" {
		return before, false, nil
	}
	var kept Files // with their origins
	if err = load(c.files(a.Previous), &kept); err != nil {
		kept = nil
	}
	isPrevious := func(files Files) bool { return files.tree(x.State.salt).Root == a.Previous }
	switch {
	case err == nil && isPrevious(kept) && (before == nil || isPrevious(before)):
		return kept, false, nil
	case before != nil && isPrevious(before):
		return before, false, nil
	case x.Restart:
		return before, true, nil
	}
	problem := "BEFORE is not what was last evaluated for " + a.Requester + ", or the state folder is another; leave BEFORE out"
	if err != nil && before == nil {
		problem = fmt.Sprintf("the files last evaluated for %s are missing (%v); use the same --state and --url as then", a.Requester, err)
	}
	return nil, false, fmt.Errorf("%s, or give --restart, which %s will see", problem, a.Requester)
}

// evaluation runs the evaluator, and takes from its output only what passes the job's check.
func (x *Executor) evaluation(ctx context.Context, image string, p plan, before, after Files) (e protocol.Evaluation, err error) {
	out, err := x.Run(ctx, image, p.job)
	if err != nil {
		return e, err
	}
	if err := p.job.Check(out); err != nil {
		return e, fmt.Errorf("the evaluator's output was not sent: %w", err)
	}
	e = protocol.Evaluation{Method: p.job.Method, Rule: p.job.Rule, Embedder: p.job.Embedder, Probes: out.Probes, Before: before.tree(x.State.salt), After: after.tree(x.State.salt)}
	e.Embedder.Digest, e.Embedder.Backend = out.Digest, out.Backend
	e.Changes = make([]protocol.Change, len(p.files))
	for i, f := range p.files {
		if e.Changes[i].ID, e.Changes[i].Status = f.ID, f.Status; x.RevealPaths {
			e.Changes[i].Path = strings.ToValidUTF8(f.Path, "\uFFFD")
		}
	}
	for edit, i := range p.scored {
		e.Changes[i].Parts, e.Changes[i].Windowed = out.Diffs[edit].Parts, out.Diffs[edit].Windowed
	}
	for i, digest := range p.origins {
		e.Changes[i].Origin = &protocol.Origin{Digest: digest}
	}
	for edit, i := range p.direct {
		e.Changes[i].Origin.Parts = out.Diffs[len(p.scored)+edit].Parts
	}
	// The order of the paths would say something of them.
	slices.SortFunc(e.Changes, func(a, b protocol.Change) int { return cmp.Compare(a.ID, b.ID) })
	return e, e.Check()
}

// keepLease renews a lease until release is called. The context ends if the task is lost.
func (x *Executor) keepLease(ctx context.Context, a *protocol.Assignment, claim string) (leased context.Context, release func()) {
	leased, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for interval := max(10*time.Millisecond, time.Duration(a.LeaseSeconds/3*float64(time.Second))); ; {
			select {
			case <-leased.Done():
				return
			case <-time.After(interval):
			}
			if _, err := x.Client.Accept(leased, a.ID, claim); Lost(err) {
				cancel(err)
			}
		}
	}()
	return leased, func() {
		cancel(errors.New("the lease was released"))
		<-done
	}
}

// Lost reports whether err says that a task is another attempt's, or closed.
func Lost(err error) bool {
	return protocol.HasCode(err, protocol.CodeTaken) || protocol.HasCode(err, protocol.CodeClosed)
}
