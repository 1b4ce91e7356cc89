package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/traitvec/traitvec/cmd/internal/protocol"
)

// progress is how far Sync has come.
type progress struct {
	// Reported counts the results that were handed to report.
	Reported int
	// Request is the last one. Repeating it finds the task of a run that died.
	Request protocol.Request
}

// Sync is the loop of the paper's §4.2, in which an agent is both requester and
// executor. It evaluates the files if they changed since the last success, and
// calls report for each result that no run has reported, so a crash loses none.
func (x *Executor) Sync(ctx context.Context, files Files, traits []string, report func(protocol.Result) error) error {
	me, err := x.Client.Me(ctx)
	if err != nil {
		return err
	}
	var p progress
	path := filepath.Join(string(x.State.chain(me.Name, me.Name)), "sync")
	if err := load(path, &p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	results, err := x.Client.Trajectory(ctx, me.Name)
	if err != nil {
		return err
	}
	paths := map[string]string{}
	for name := range files {
		paths[files.leaf(x.State.salt, name).ID] = name
	}
	reportNew := func() error {
		for p.Reported = min(p.Reported, len(results)); p.Reported < len(results); p.Reported++ {
			r := results[p.Reported]
			for i, f := range r.Files {
				if name, known := paths[f.ID]; known {
					r.Files[i].Path = name
				}
			}
			if err := report(r); err != nil {
				return err
			}
		}
		return save(path, p)
	}
	if err := reportNew(); err != nil || len(results) > 0 && results[len(results)-1].AfterRoot == files.tree(x.State.salt).Root {
		return err
	}

	var task *protocol.Task
	if p.Request.Key != "" && slices.Equal(p.Request.Traits, traits) {
		task, err = x.Client.Request(ctx, p.Request)
	}
	if err == nil && (task == nil || !task.State.Open()) {
		p.Request = protocol.Request{Executor: me.Name, Traits: traits, Key: rand.Text()}
		if err = save(path, p); err == nil {
			task, err = x.Client.Request(ctx, p.Request)
		}
	}
	if err != nil {
		return err
	}
	outcome, err := x.Evaluate(ctx, task.ID, nil, files)
	if err != nil {
		return err
	}
	for _, f := range outcome.Files {
		paths[f.ID] = f.Path
	}
	if results, err = x.Client.Trajectory(ctx, me.Name); err != nil {
		return err
	}
	return reportNew()
}
