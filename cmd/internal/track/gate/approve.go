package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/traitvec/traitvec/cmd/internal/track/project"
)

// Placeholder stands for the reason in the commands that a report gives.
const Placeholder = "WHY"

// Terms are what one command says of all the approvals that it records.
type Terms struct {
	Reason, By string
	// Expires is a day, a number of days such as 90d, or empty.
	Expires string
	Levels  map[string]float64
}

// Resolve checks the terms, and turns Expires into a day.
func (t *Terms) Resolve(today string) error {
	switch reason := strings.TrimSpace(t.Reason); {
	case reason == "":
		return errors.New(`an approval needs a reason; add --reason "why this is accepted"`)
	case strings.EqualFold(reason, Placeholder):
		return fmt.Errorf("%s only marks the place of the reason; replace it with why this is accepted, in quotes", reason)
	case t.Expires == "":
		return nil
	}
	start, _ := time.Parse(time.DateOnly, today)
	if count, inDays := strings.CutSuffix(t.Expires, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			t.Expires = start.AddDate(0, 0, int(days)).Format(time.DateOnly)
		}
	}
	if last, err := time.Parse(time.DateOnly, t.Expires); err != nil || last.Before(start) {
		return fmt.Errorf("--expires %s: write a day from %s on, or a number of days such as 90d", t.Expires, today)
	}
	return nil
}

// Lasting scores the edits within paths, and returns by path the findings that their approvals should go on covering.
// If the traits cannot be scored it warns, and returns the other findings.
func (s *Comparison) Lasting(ctx context.Context, p *project.Project, paths []string, open Opener) (map[string][]string, error) {
	quiet := *s
	quiet.Warn = func(string) {}
	changes, _, err := quiet.changes(p.Config, p.Approvals, paths)
	if err != nil {
		return nil, err
	}
	changes, never := slices.DeleteFunc(changes, Change.isNew), func(Change) bool { return false }
	files, _, err := judge(ctx, p, changes, open, never)
	if err != nil && ctx.Err() == nil {
		s.Warn(fmt.Sprintf("flagged lines are approved only in this very content, since they could not be scored: %v", err))
		files, _, err = judge(ctx, &project.Project{Config: p.Config}, changes, open, never)
	}
	ids := map[string][]string{}
	for _, f := range files {
		ids[f.Wanted().Path] = f.lasting()
	}
	return ids, err
}

// Approvals returns, without terms, what accepts the agent files within
// paths as they are now: an approval of each change, and a baseline for each
// unchanged file that has none. With no paths, an edited file that has none gets
// one too, and with rebase every file does. A loosened policy is accepted likewise.
//
// An unchanged file that is named by itself is also approved as an edit, since
// the edit may be committed already.
func (s *Comparison) Approvals(p *project.Project, paths []string, lasting map[string][]string, rebase bool) (approvals []project.Approval, err error) {
	changes, current, errChanges := s.changes(p.Config, p.Approvals, paths)
	policy, err := s.judgePolicy(p)
	if err := errors.Join(errChanges, err); err != nil {
		return nil, err
	}
	for _, f := range policy.files {
		if within(f.Path, paths) && slices.ContainsFunc(f.Findings, f.approvable) {
			changes = append(changes, f.Change)
		}
	}
	changed := map[string]project.Kind{}
	for _, c := range changes {
		a := c.Wanted()
		a.Findings = lasting[a.Path]
		changed[c.Path], approvals = a.Kind, append(approvals, a)
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		_, reviewed := p.Approvals.Baseline(name)
		var kinds []project.Kind
		if changed[name] != project.Baseline && (rebase || !reviewed && (changed[name] == "" || len(paths) == 0)) {
			kinds = append(kinds, project.Baseline)
		}
		if changed[name] == "" && slices.Contains(paths, name) {
			kinds = append(kinds, project.Edit)
		}
		if len(kinds) == 0 || !within(name, paths) {
			continue
		}
		content, err := s.After.Read(name)
		if err != nil {
			return nil, err
		}
		for _, kind := range kinds {
			approvals = append(approvals, project.Approval{Path: name, Kind: kind, Digest: content.Digest})
		}
	}
	return approvals, nil
}

// Record completes the approvals, and adds them to the project's. One whose content is approved
// again keeps its findings, and the levels that are not given. Those of the path that have expired
// are withdrawn, but for a baseline, which is kept for its levels and takes the new terms.
func (s *Comparison) Record(p *project.Project, approvals []project.Approval, t Terms) error {
	for _, trait := range slices.Sorted(maps.Keys(t.Levels)) {
		if p.Vector(trait) == nil {
			return fmt.Errorf("a level is given for %s, which is not among the traits; correct the name, or list it under traits in %s", trait, project.ConfigFile)
		}
	}
	if len(t.Levels) > 0 && !slices.ContainsFunc(approvals, func(a project.Approval) bool { return a.Kind == project.Baseline }) {
		return errors.New("only a baseline has levels, and none is being approved; leave them out")
	}
	sign := func(a *project.Approval) { a.Reason, a.By, a.On, a.Expires = t.Reason, t.By, s.Today, t.Expires }
	for i := range approvals {
		a := &approvals[i]
		old, _ := p.Approvals.Find(a.Path, a.Kind, a.Digest)
		a.Findings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(old.Findings, a.Findings))))
		if sign(a); a.Kind == project.Baseline {
			a.Levels = map[string]float64{}
			maps.Copy(a.Levels, old.Levels)
			maps.Copy(a.Levels, t.Levels)
		}
		if err := p.Approvals.Add(*a); err != nil {
			return err
		}
		kept := slices.DeleteFunc(p.Approvals[a.Path], func(b project.Approval) bool { return b.Expired(s.Today) && b.Kind != project.Baseline })
		if j := slices.IndexFunc(kept, func(b project.Approval) bool { return b.Expired(s.Today) }); j >= 0 {
			sign(&kept[j])
		}
		p.Approvals[a.Path] = kept
	}
	return nil
}

// User names whoever runs the command: git's author, or else the account.
func (s *Comparison) User() string {
	name := ""
	if s.repo != nil {
		name = s.repo.User()
	}
	return cmp.Or(name, os.Getenv("USER"), os.Getenv("USERNAME"))
}
