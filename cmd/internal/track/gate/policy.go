package gate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/track/finding"
	"github.com/traitvec/traitvec/cmd/internal/track/project"
)

// A policyVerdict is what a comparison does to the policy, and which approvals follow from that.
type policyVerdict struct {
	files   []File
	notices []finding.Finding
	// approvals count, and waiting would after an approver's review.
	approvals, waiting project.Approvals
	// grader grades the findings, and is never the changed policy. merged is the policy after the change.
	grader, merged  project.Config
	mergedApprovals project.Approvals

	found map[string][]finding.Finding
}

func (v *policyVerdict) add(file string, rule finding.Rule, severity finding.Severity, message string) {
	v.found[file] = append(v.found[file], finding.Finding{Rule: rule, Severity: severity, Message: message})
}

func (s *Comparison) judgePolicy(p *project.Project) (*policyVerdict, error) {
	v := &policyVerdict{approvals: p.Approvals, grader: p.Config, merged: p.Config, mergedApprovals: p.Approvals, found: map[string][]finding.Finding{}}
	changed, err := s.changedPolicy(p.Config)
	if err == nil && len(changed) > 0 && !s.Before.Empty() && !s.bareFolder() {
		err = v.judgeChange(s, p, changed)
	}
	if err != nil {
		return nil, err
	}
	v.judgeState(s)
	for _, name := range changed {
		notice := finding.Finding{
			Rule: finding.PolicyChanged, Severity: finding.Warning, Path: name,
			Message: fmt.Sprintf("%s is changed, which loosens or tightens later checks; this one used what %s has", name, s.Base),
		}
		if v.grader.Severity.Of(notice) == finding.Error {
			v.add(name, notice.Rule, finding.Error, "it is changed")
		} else if s.Base != "" {
			v.notices = append(v.notices, v.grader.Severity.Apply([]finding.Finding{notice})...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.found)) {
		c, err := s.policyChange(name)
		if err != nil {
			return nil, err
		}
		if findings := v.grader.Severity.Apply(v.found[name]); len(findings) > 0 {
			v.files = append(v.files, File{Change: c, Findings: findings})
		}
	}
	return v, nil
}

// judgeChange compares the policies of the two trees.
func (v *policyVerdict) judgeChange(s *Comparison, p *project.Project, changed []string) error {
	before, err := p.Reload(s.Before)
	if err != nil { // it has been mended since
		if before, err = p.Reload(s.Policy); err != nil {
			return err
		}
	}
	if s.Base == "" {
		v.grader = before.Config
	}
	after, errAfter := p.Reload(s.After)
	if errAfter != nil {
		v.add(changed[0], finding.PolicyInvalid, finding.Error, fmt.Sprint("every later check would stop at ", errAfter))
	} else {
		for _, l := range before.Loosened(after, s.After) {
			v.add(l.File, finding.PolicyLoosened, finding.Error, l.What)
		}
		v.admit(s, p, after.Approvals.Without(before.Approvals, p.Approvals))
		if slices.Contains(changed, project.ConfigFile) {
			v.merged = after.Config
		}
		if slices.Contains(changed, project.ApprovalsFile) {
			v.mergedApprovals = after.Approvals
		}
	}
	return nil
}

// judgeState finds what will be wrong with the policy after the change, whoever made it so.
func (v *policyVerdict) judgeState(s *Comparison) {
	// What the base has gained since the branch left it will be there after the merge.
	ahead := s.Policy != s.Before && s.Policy != s.After || s.bareFolder()
	for _, glob := range v.merged.Include {
		if !s.After.Matches(glob) && (!ahead || !s.Policy.Matches(glob)) {
			v.add(project.ConfigFile, finding.PolicyInvalid, finding.Error, unmatched(glob))
		}
	}
	for _, name := range s.misnamed() {
		v.add(name, finding.PolicyInvalid, finding.Error, "it is not read; rename it to "+project.ConfigFile)
	}
	for _, a := range s.expired(v.mergedApprovals) {
		v.add(project.ApprovalsFile, finding.Expired, finding.Warning, fmt.Sprintf("that of %s has expired: %s; review the file, and approve it again or delete the line", a.Path, a))
	}
}

// bareFolder reports whether the second of two folders has only agent files, and leaves the policy to the first.
func (s *Comparison) bareFolder() bool {
	return s.repo == nil && !s.After.Has(project.ConfigFile) && !s.After.Has(project.ApprovalsFile)
}

func (s *Comparison) misnamed() []string {
	if s.bareFolder() {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Before.Misnamed(), s.After.Misnamed()))))
	}
	return slices.DeleteFunc(s.After.Misnamed(), func(name string) bool { return s.Before.Has(name) && !s.Policy.Has(name) })
}

func unmatched(glob string) string {
	if strings.Contains(glob, `\`) {
		return fmt.Sprintf("include: %s matches no file; separate names with /, also on Windows", glob)
	}
	return fmt.Sprintf("include: %s matches no file; correct it or remove it. Globs start at the top, and case counts", glob)
}

// admit lets the approvals that a change adds count, if an approver has reviewed it.
func (v *policyVerdict) admit(s *Comparison, p *project.Project, added []project.Approval) {
	if s.Base == "" || len(added) == 0 || len(p.Approvers) == 0 {
		return
	}
	merged := project.Approvals{}
	for path, approvals := range p.Approvals {
		merged[path] = slices.Clone(approvals)
	}
	for _, a := range added {
		_ = merged.Add(a) // it was checked when it was read
	}
	i := slices.IndexFunc(s.Reviewers, func(account string) bool { return p.IsApprover(account) && !project.SameAccount(account, s.Author) })
	if i < 0 {
		v.waiting = merged
		v.add(project.ApprovalsFile, finding.PolicyLoosened, finding.Error,
			fmt.Sprintf("its new approvals count once the last commit has an approving review from one of %s, other than its author; then check again", strings.Join(p.Approvers, ", ")))
		return
	}
	v.approvals = merged
	v.notices = append(v.notices, finding.Finding{
		Rule: finding.PolicyChanged, Severity: finding.Note, Path: project.ApprovalsFile, Message: fmt.Sprintf("the change's own approvals count, since %s has reviewed it", s.Reviewers[i]),
	})
}

// expired lists the approvals that have run out, and whose files are still there.
func (s *Comparison) expired(approvals project.Approvals) (all []project.Approval) {
	for _, each := range approvals {
		for _, a := range each {
			if a.Expired(s.Today) && s.After.Has(a.Path) {
				all = append(all, a)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b project.Approval) int { return cmp.Compare(a.Path, b.Path) })
	return all
}

// policyChange reads one of the policy's files on both sides.
func (s *Comparison) policyChange(name string) (c Change, err error) {
	var errBefore error
	if s.Before.Has(name) {
		c.before, errBefore = s.Before.Read(name)
	}
	if s.After.Has(name) {
		c.after, err = s.After.Read(name)
	}
	switch c.Path, c.Status, c.policy = name, Modified, true; {
	case c.before.Digest == c.after.Digest || s.bareFolder() && c.after.Digest == "":
		c.Status, c.after = Unchanged, c.before
	case c.before.Digest == "":
		c.Status = Added
	case c.after.Digest == "":
		c.Status = Deleted
	}
	return c, errors.Join(errBefore, err)
}

// changedPolicy lists the policy files that differ between the two trees.
func (s *Comparison) changedPolicy(config project.Config) (changed []string, err error) {
	for _, name := range config.PolicyFiles() {
		if s.Before.Same(s.After, name) {
			continue
		}
		c, err := s.policyChange(name)
		if err != nil {
			return nil, err
		}
		if c.Status != Unchanged || s.Before.Has(name) != s.After.Has(name) {
			changed = append(changed, name)
		}
	}
	return changed, nil
}
