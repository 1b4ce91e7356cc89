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
	warnOnly           bool
}

func (s *Comparison) judgePolicy(p *project.Project) (v policyVerdict, err error) {
	changed, err := s.changedPolicy(p.Config)
	if err != nil {
		return v, err
	}
	found := map[string][]finding.Finding{}
	add := func(file string, rule finding.Rule, severity finding.Severity, message string) {
		found[file] = append(found[file], finding.Finding{Rule: rule, Severity: severity, Message: message})
	}
	// The policy that grades these findings is never the changed one.
	judge, after := p, p
	v.approvals = p.Approvals
	if len(changed) > 0 && !s.Before.Empty() && !s.bareFolder() {
		before, errBefore := p.Reload(s.Before)
		if errBefore != nil { // the change mends it
			before, err = p.Reload(s.Policy)
		} else if s.Base == "" {
			judge = before
		}
		later, errAfter := p.Reload(s.After)
		switch {
		case err != nil:
			return v, err
		case errAfter != nil:
			add(changed[0], finding.PolicyInvalid, finding.Error, "every later check would stop at "+errAfter.Error())
		default:
			for _, l := range before.Loosened(later, s.After) {
				add(l.File, finding.PolicyLoosened, finding.Error, l.What)
			}
			if problem := v.admit(s, p, later.Approvals.Without(before.Approvals, p.Approvals)); problem != "" {
				add(project.ApprovalsFile, finding.PolicyLoosened, finding.Error, problem)
			}
			after = &project.Project{Config: p.Config, Approvals: p.Approvals}
			if slices.Contains(changed, project.ConfigFile) {
				after.Config = later.Config
			}
			if slices.Contains(changed, project.ApprovalsFile) {
				after.Approvals = later.Approvals
			}
		}
	}
	// What the base has gained or mended since the branch left it will be so after the merge.
	ahead := s.Policy != s.Before && s.Policy != s.After || s.bareFolder()
	for _, glob := range after.Include {
		if !s.After.Matches(glob) && (!ahead || !s.Policy.Matches(glob)) {
			add(project.ConfigFile, finding.PolicyInvalid, finding.Error, unmatched(glob))
		}
	}
	for _, name := range s.misnamed() {
		add(name, finding.PolicyInvalid, finding.Error, "it is not read; rename it to "+project.ConfigFile)
	}
	for _, a := range s.expired(after.Approvals) {
		add(project.ApprovalsFile, finding.Expired, finding.Warning, fmt.Sprintf("that of %s has expired: %s; review the file, and approve it again or delete the line", a.Path, a))
	}
	for _, name := range changed {
		if s.Base != "" {
			message := fmt.Sprintf("%s is changed, which loosens or tightens later checks; this one used what %s has", name, s.Base)
			v.notices = append(v.notices, finding.Finding{Rule: finding.PolicyChanged, Severity: finding.Warning, Path: name, Message: message})
		}
	}
	for _, notice := range judge.Severity.Apply(slices.Clone(v.notices)) {
		if notice.Severity == finding.Error {
			add(notice.Path, notice.Rule, notice.Severity, "it is changed")
		}
	}
	v.notices = slices.DeleteFunc(judge.Severity.Apply(v.notices), finding.Finding.Blocks)
	v.warnOnly = judge.WarnOnly
	for _, name := range slices.Sorted(maps.Keys(found)) {
		c, err := s.policyChange(name)
		if err != nil {
			return v, err
		}
		if findings := judge.Severity.Apply(found[name]); len(findings) > 0 {
			v.files = append(v.files, File{Change: c, Findings: findings})
		}
	}
	return v, nil
}

// bareFolder reports whether the second of two folders has only agent files, and leaves the policy to the first.
func (s *Comparison) bareFolder() bool {
	return s.repo == nil && !s.After.Has(project.ConfigFile) && !s.After.Has(project.ApprovalsFile)
}

func (s *Comparison) misnamed() []string {
	if s.bareFolder() {
		return slices.Compact(slices.Concat(s.Before.Misnamed(), s.After.Misnamed()))
	}
	return slices.DeleteFunc(s.After.Misnamed(), func(name string) bool { return s.Before.Has(name) && !s.Policy.Has(name) })
}

func unmatched(glob string) string {
	if strings.Contains(glob, `\`) {
		return fmt.Sprintf("include: %s matches no file; separate names with /, also on Windows", glob)
	}
	return fmt.Sprintf("include: %s matches no file; correct it or remove it. Globs start at the top, and case counts", glob)
}

// admit lets the approvals that a change adds count, if an approver has reviewed it. Otherwise it says what is missing, if anything.
func (v *policyVerdict) admit(s *Comparison, p *project.Project, added []project.Approval) (problem string) {
	if s.Base == "" || len(added) == 0 || len(p.Approvers) == 0 {
		return ""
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
		return fmt.Sprintf("its new approvals count once the last commit has an approving review from one of %s, other than its author; then check again", strings.Join(p.Approvers, ", "))
	}
	v.approvals = merged
	v.notices = append(v.notices, finding.Finding{
		Rule: finding.PolicyChanged, Severity: finding.Note, Path: project.ApprovalsFile, Message: fmt.Sprintf("the change's own approvals count, since %s has reviewed it", s.Reviewers[i]),
	})
	return ""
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
